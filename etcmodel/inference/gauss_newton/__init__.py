"""The randomised maximum likelihood ensemble."""

from etcmodel.inference.gauss_newton.ensemble import GaussNewton

__all__ = ["GaussNewton"]
