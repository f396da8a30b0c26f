"""Every task and Python entry point in a fresh process, at the usual size and ten times it."""
