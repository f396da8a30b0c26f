"""Inference methods, one in each file."""
