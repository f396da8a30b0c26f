"""Checks of a claimed optimum, from the program's own numbers."""

from functools import cached_property

import numpy as np
import scipy.sparse as sp

from solvers.program import Floats, Solution

TOLERANCE = 1e-7  # absolute, plus this share of the terms that make up each residual


class Optimality:
    """The Karush-Kuhn-Tucker conditions. `lower` and `upper` run over columns, then rows."""

    def __init__(self, matrix: sp.csc_array, curvature: Floats | None = None) -> None:
        self._by_row, self._by_column = matrix.tocsr(), matrix.T
        self._curvature = curvature

    @cached_property
    def _sizes(self) -> sp.csr_array:
        return abs(self._by_row)

    def feasible(self, primal: Floats, lower: Floats, upper: Floats) -> Floats | None:
        """Column values then row activities, if they are within their bounds."""
        # Rows must hold without the columns' own excess, which a large entry would magnify.
        within = np.minimum(np.maximum(primal, lower[: len(primal)]), upper[: len(primal)])
        values = np.concatenate((primal, self._by_row @ within))
        excess = np.maximum(lower - values, values - upper)
        if excess.max() <= TOLERANCE:  # false for NaN
            return values
        # Strictly, since an infinite value would bring an infinite tolerance.
        return values if (excess < self._primal_tolerance(primal)).all() else None

    def _primal_tolerance(self, primal: Floats) -> Floats:
        size = np.abs(primal)
        return TOLERANCE * (1 + np.concatenate((size, self._sizes @ size)))

    def fault(self, solution: Solution, cost: Floats, lower: Floats, upper: Floats) -> str | None:
        """What is wrong with an optimum, if anything. Fills in its row activities."""
        primal, duals = solution.primal, solution.duals
        if len(primal) != len(cost) or (values := self.feasible(primal, lower, upper)) is None:
            return "the optimum breaks a bound or a balance"
        solution.activity = values[len(primal) :]
        if duals is None:
            return "the optimum has no duals to prove it"
        gradient = cost if self._curvature is None else cost + self._curvature * primal
        prices = np.concatenate((gradient - self._by_column @ duals, duals))
        # A price must push its variable against a bound.
        room = np.where(prices > 0, values - lower, upper - values)
        if np.minimum(np.abs(prices), room).max() <= TOLERANCE:
            return None
        size = np.abs(duals)
        terms = np.concatenate((np.abs(gradient) + self._sizes.T @ size, np.zeros(len(size))))
        priced_out = np.abs(prices) <= TOLERANCE * (1 + terms)
        held = (room <= self._primal_tolerance(primal)) & np.isfinite(prices)
        return None if (priced_out | held).all() else "the duals do not prove the optimum"
