"""Checks of a claimed optimum, from the program's own numbers."""

from functools import cached_property

import numpy as np
import scipy.sparse as sp

from solvers.program import Floats, Solution

TOLERANCE = 1e-7  # absolute, plus this share of the terms that make up each residual
_largest = np.maximum.reduce  # a method call costs as much again


class Optimality:
    """The Karush-Kuhn-Tucker conditions. `lower` and `upper` run over columns, then rows."""

    def __init__(self, matrix: sp.csc_array, curvature: Floats | None = None) -> None:
        self._by_row, self._by_column = matrix.tocsr(), matrix.T
        self._curvature = curvature

    @cached_property
    def _sizes(self) -> sp.csr_array:
        return abs(self._by_row)

    @cached_property
    def _harmless(self) -> float:
        """An excess that stays within the tolerance in any row, even if every column has it."""
        return TOLERANCE / (1 + self._sizes.sum(axis=1).max(initial=0))

    def feasible(self, primal: Floats, lower: Floats, upper: Floats) -> Floats | None:
        """Column values then row activities, if they are within their bounds."""
        values = np.concatenate((primal, self._by_row @ primal))
        if _largest(np.maximum(lower - values, values - upper)) <= self._harmless:  # not for NaN
            return values
        # Rows must hold without the columns' own excess, which a large entry would magnify.
        within = np.clip(primal, lower[: len(primal)], upper[: len(primal)])
        values = np.concatenate((primal, self._by_row @ within))
        excess = np.maximum(lower - values, values - upper)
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
        if _largest(np.minimum(np.abs(prices), room)) <= TOLERANCE:
            return None
        size = np.abs(duals)
        terms = np.concatenate((np.abs(gradient) + self._sizes.T @ size, np.zeros(len(size))))
        priced_out = np.abs(prices) <= TOLERANCE * (1 + terms)
        held = (room <= self._primal_tolerance(primal)) & np.isfinite(prices)
        return None if (priced_out | held).all() else "the duals do not prove the optimum"
