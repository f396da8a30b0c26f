"""Flux states of a plain model: sampled, fitted to measurements, and set against proteomes."""
