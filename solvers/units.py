"""The units in which protein problems are solved, so that absolute tolerances suit them."""

import math

BUDGET = 10.0  # Costs are scaled so that the pool is this much.
NOISE = 1e-11  # A magnified flux this small is none.
SLOWEST = 2.0**-13  # Fluxes are not magnified past this growth rate, in 1/h.
MIN_GROWTH = 1e-7  # Anything slower is no growth, in 1/h.
LIMIT = 1000.0  # An objective reaches this if nothing limits it.


def magnification(growth: float) -> float:
    """The power of two that brings growth near 1. Without this factor on its fluxes, a slow cell
    would get its trace components for nothing."""
    return 2.0 ** -math.floor(math.log2(min(max(growth, SLOWEST), 1.0)))
