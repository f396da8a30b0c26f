"""Particles to predictions to scores, and their derivatives."""
