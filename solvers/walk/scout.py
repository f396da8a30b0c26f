"""What bounds allow, whatever the particle: how far a row reaches, and where to start for it."""

import math
from contextlib import suppress
from functools import lru_cache

import numpy as np

from solvers.program import Basis, Floats, SolverFailure
from solvers.solver import Solver
from solvers.walk.pieces import CLOSE, Pieces

LIMIT = 1000.0  # what a row reaches if nothing limits it
MEMORY = 4096  # answers


class Scout:
    """`repeats` says that the same bounds come again, so that answers are worth remembering.

    Those are solved from the restart's basis, and so do not depend on which particle asked first.
    """

    def __init__(
        self, solver: Solver, gauges: Floats, pace: int, usual: Floats, repeats: bool
    ) -> None:
        self._solver, self._gauges, self._pace = solver, gauges, pace
        self._usual, self._repeats = usual, repeats
        self._reaches = lru_cache(MEMORY)(self._first_reach)
        self._bases = lru_cache(MEMORY // 16)(self._first_basis)

    def restart(self, basis: Basis | None) -> None:
        self._basis = basis
        if not self._repeats:
            self._solver.reset()

    def reach(self, row: int, sign: float, lower: Floats, upper: Floats) -> float:
        """The highest `sign` × row with any amount of protein; −inf if the bounds conflict."""
        if self._repeats:
            return self._reaches(row, sign, lower.tobytes(), upper.tobytes())
        return self._reach(row, sign, lower.copy(), upper.copy())

    def basis(self, lower: Floats, upper: Floats) -> Basis | None:
        """Of the least protein at the `usual` costs, if that is worth finding."""
        return self._bases(lower.tobytes(), upper.tobytes()) if self._repeats else None

    def _first_reach(self, row: int, sign: float, *bounds: bytes) -> float:
        self._solver.reset(self._basis)
        return self._reach(row, sign, *(np.frombuffer(side).copy() for side in bounds))

    def _reach(self, row: int, sign: float, lower: Floats, upper: Floats) -> float:
        solver, rows = self._solver, np.arange(len(lower), dtype=np.int32)
        lower[row], upper[row] = -LIMIT, LIMIT
        solver.set_costs(-sign * self._gauges[row])
        for scale in (1.0, 1024.0):  # a slow cell is solved again, enlarged
            solver.set_row_bounds(rows, lower * scale, upper * scale)
            solution = solver.solve()
            if solution.activity is None:
                return -math.inf
            reach = sign * solution.activity[row] / scale
            if abs(reach) > 10 or not (row == self._pace or 0 < lower[self._pace] < 0.01):
                break
        return float(reach - CLOSE * abs(reach))

    def _first_basis(self, *bounds: bytes) -> Basis | None:
        lower, upper = map(np.frombuffer, bounds)
        with suppress(SolverFailure):  # a walk needs no basis
            pieces = Pieces(self._solver, len(lower), self._pace)
            pieces.restart(self._basis)
            if pieces.solve(self._usual, lower, upper, 1.0):
                return self._solver.backend.basis()
        return None
