"""A program under change, on a back end whose answers are checked."""

from collections import Counter
from math import inf, isfinite

import numpy as np

from solvers import proofs
from solvers.backend import Tuning
from solvers.backends import make_backend
from solvers.optimality import Optimality
from solvers.program import Basis, Floats, Indices, LinearProgram, Solution, SolverFailure, Verdict
from solvers.recovery import Attempt, answer, recover


class Solver:
    """Solves warm from one call to the next. `counts` gains the recovery steps that it takes."""

    def __init__(
        self,
        program: LinearProgram,
        backend: str = "highs",
        tuning: Tuning | None = None,
        recovery: bool = True,
        counts: Counter[str] | None = None,
        warm: bool = True,
    ) -> None:
        self.name, self.tuning, self.recovery = backend, tuning or Tuning(), recovery
        self.warm = warm
        self.counts = Counter[str]() if counts is None else counts
        self.backend = make_backend(backend, self.tuning)
        self.load(program)

    def load(self, program: LinearProgram, basis: Basis | None = None) -> None:
        """Take another program as the one given."""
        _require_finite("cost", program.cost)
        _require_finite("coefficient", program.matrix.data)
        if program.curvature is not None:
            _require_finite("curvature", program.curvature)
        _require_bounds(program.lower, program.upper)
        _require_bounds(program.row_lower, program.row_upper)
        self._original = program
        self._optimality = self._original_optimality = Optimality(program.matrix, program.curvature)
        self.rows, self._columns = program.matrix.shape
        self.reset(basis)

    def reset(self, basis: Basis | None = None) -> None:
        """Go back to the program as given, so that no earlier solve affects later ones."""
        program = self._original
        self._matrix, self._cost = program.matrix, program.cost
        self._optimality = self._original_optimality
        self._lower = np.concatenate((program.lower, program.row_lower))
        self._upper = np.concatenate((program.upper, program.row_upper))
        self.backend.load(program, basis)

    @property
    def program(self) -> LinearProgram:
        """A snapshot of the program as it now stands."""
        (lower, row_lower), (upper, row_upper) = (
            np.split(side.copy(), [self._columns]) for side in (self._lower, self._upper)
        )
        curvature = self._original.curvature
        return LinearProgram(
            self._matrix, self._cost, lower, upper, row_lower, row_upper, curvature
        )

    def row_bounds(self, row: int) -> tuple[float, float]:
        return self._lower[self._columns + row], self._upper[self._columns + row]

    def set_costs(self, cost: Floats) -> None:
        _require_finite("cost", cost)
        self._cost = cost.copy()
        self.backend.set_costs(cost)

    def set_bounds(self, columns: Indices, lower: Floats, upper: Floats) -> None:
        _require_bounds(lower, upper)
        self._lower[columns], self._upper[columns] = lower, upper
        self.backend.set_bounds(columns, lower, upper)

    def set_row_bounds(self, rows: Indices, lower: Floats, upper: Floats) -> None:
        _require_bounds(lower, upper)
        at = rows + self._columns
        self._lower[at], self._upper[at] = lower, upper
        self.backend.set_row_bounds(rows, lower, upper)

    def set_coefficients(self, rows: Indices, columns: Indices, values: Floats) -> None:
        _require_finite("coefficient", values)
        self._matrix = self._matrix.copy()
        self._matrix[rows, columns] = values
        self._optimality = Optimality(self._matrix, self._original.curvature)
        self.backend.set_coefficients(rows, columns, values)

    def update(self, program: LinearProgram) -> None:
        """Change in place what differs. `program` has its entries in the same places."""
        matrix, now = program.matrix, self.program
        if len(changed := np.flatnonzero(matrix.data != now.matrix.data)):
            _require_finite("coefficient", matrix.data)
            columns = np.searchsorted(matrix.indptr, changed, side="right") - 1
            self._matrix, self._optimality = matrix, Optimality(matrix, now.curvature)
            self.backend.set_coefficients(matrix.indices[changed], columns, matrix.data[changed])
        at = np.flatnonzero((program.lower != now.lower) | (program.upper != now.upper))
        self.set_bounds(at, program.lower[at], program.upper[at])
        lower, upper = program.row_lower, program.row_upper
        at = np.flatnonzero((lower != now.row_lower) | (upper != now.row_upper))
        self.set_row_bounds(at, lower[at], upper[at])
        if (program.cost != now.cost).any():
            self.set_costs(program.cost)

    def restart(self) -> None:
        """Keep the program as it now stands, and forget the basis."""
        self.backend.load(self.program)

    def solve(self) -> Solution:
        """A proved answer: optimal, infeasible or unbounded. Otherwise SolverFailure."""
        return self.prove(self.claim())

    def claim(self) -> Solution:
        """The back end's answer, which is no result until `prove` has checked it."""
        if not self.warm:
            self.restart()
        return answer(self.backend.solve)

    def prove(self, solution: Solution) -> Solution:
        if solution.verdict is Verdict.OPTIMAL:
            fault = self._optimality.fault(solution, self._cost, self._lower, self._upper)
        else:
            fault = proofs.fault(self.program, solution, Attempt(self.name, self.tuning).solve)
        return solution if fault is None else self._recover(fault)

    def _recover(self, fault: str) -> Solution:
        program, solution, basis = self.program, None, None
        if self.recovery:
            solution, basis = recover(program, self.name, self.tuning, self.counts)
        # Whatever state misled the back end must not reach the next solve.
        self.backend.load(program, basis)
        if solution is None:
            tried = ", and no recovery helped" if self.recovery else ""
            raise SolverFailure(f"{self.name}: {fault}{tried}", program)
        return solution


def _require_finite(kind: str, values: Floats) -> None:
    if not isfinite(values.sum()):
        raise SolverFailure(f"a {kind} of the linear program is NaN or infinite")


def _require_bounds(lower: Floats, upper: Floats) -> None:
    # Most calls bring one or two bounds, which Python sums ten times faster than NumPy.
    if not (sum(lower.tolist()) < inf and sum(upper.tolist()) > -inf):
        raise SolverFailure("a bound of the linear program is NaN, or infinite on the wrong side")
