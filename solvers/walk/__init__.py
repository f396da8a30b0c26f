"""Optimising a row under a protein budget, with protein in the objective instead of in a row.

The least protein P(t) for which a row reaches t is convex and piecewise linear, and one solve gives
a whole piece. Newton's steps along the row's dual therefore end at P(t) = pool, exactly. The matrix
never changes, and "out of reach" is a comparison of two numbers instead of a solver's verdict.
"""

from solvers.walk.pieces import Point
from solvers.walk.walk import Walk

__all__ = ["Point", "Walk"]
