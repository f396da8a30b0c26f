"""Turnover numbers: features, learning, and the proteomes that they predict."""
