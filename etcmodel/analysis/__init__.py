"""Analyses of particles, one in each file. Each returns a table."""
