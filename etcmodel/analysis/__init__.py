"""Analyses of particles, one in each file or folder. Each returns a table."""
