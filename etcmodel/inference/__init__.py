"""Inference methods, one in each file."""

from etcmodel.inference.choice import DEFAULT_METHOD, METHODS, make_method, method_options
from etcmodel.inference.permutation import permute_prior

__all__ = ["DEFAULT_METHOD", "METHODS", "make_method", "method_options", "permute_prior"]
