"""The built-in studies: a folder each."""
