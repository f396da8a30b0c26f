"""Enzyme-constrained networks: their readers and their reduction."""
