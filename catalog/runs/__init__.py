"""The run store. Its format is described in docs/runs.md."""
