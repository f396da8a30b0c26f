"""From features and labels to validated predictions."""
