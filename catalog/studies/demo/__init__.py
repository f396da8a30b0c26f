"""The embedded study, which needs no download."""
