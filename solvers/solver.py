"""A program under change, on a back end whose answers are checked."""

from collections import Counter
from dataclasses import replace

import numpy as np

from solvers.backend import Tuning
from solvers.backends import make_backend
from solvers.optimality import Optimality
from solvers.program import Basis, Floats, Indices, LinearProgram, Solution, SolverFailure, Verdict


class Solver:
    """Solves warm from one call to the next. `counts` gains the recovery steps that it takes."""

    def __init__(
        self,
        program: LinearProgram,
        backend: str = "highs",
        tuning: Tuning | None = None,
        recovery: bool = True,
        counts: Counter[str] | None = None,
    ) -> None:
        self.name, self.tuning, self.recovery = backend, tuning or Tuning(), recovery
        self.counts = Counter[str]() if counts is None else counts
        self.backend = make_backend(backend, self.tuning)
        self._original = program
        self._optimality = self._original_optimality = Optimality(program.matrix, program.curvature)
        self._columns = len(program.cost)
        self.reset()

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
        self._cost = cost.copy()
        self.backend.set_costs(cost)

    def set_bounds(self, columns: Indices, lower: Floats, upper: Floats) -> None:
        self._lower[columns], self._upper[columns] = lower, upper
        self.backend.set_bounds(columns, lower, upper)

    def set_row_bounds(self, rows: Indices, lower: Floats, upper: Floats) -> None:
        at = rows + self._columns
        self._lower[at], self._upper[at] = lower, upper
        self.backend.set_row_bounds(rows, lower, upper)

    def set_coefficients(self, rows: Indices, columns: Indices, values: Floats) -> None:
        self._matrix = self._matrix.copy()
        self._matrix[rows, columns] = values
        self._optimality = Optimality(self._matrix, self._original.curvature)
        self.backend.set_coefficients(rows, columns, values)

    def solve(self) -> Solution:
        """An optimal, infeasible or unbounded answer, or SolverFailure."""
        solution = self.backend.solve()
        fault = self._fault(solution)
        if fault and self.recovery:
            self.counts["recovery_cold"] += 1
            cold = make_backend(self.name, replace(self.tuning, algorithm="dual", presolve=True))
            cold.load(self.program)
            solution = cold.solve()
            self.backend.load(self.program, cold.basis())
            solution.warm = False
            fault = self._fault(solution)
        if fault:
            raise SolverFailure(fault, self.program)
        return solution

    def slide(self, solution: Solution, row: int, value: float) -> Solution | None:
        """The last optimum with `row` fixed at another value, if its basis stays feasible there.

        Its duals then still prove it optimal, so no solve is needed. The program does not change.
        """
        direction = self.backend.direction(row) if solution.warm else None
        if direction is None or solution.activity is None:
            return None
        primal = solution.primal + (value - solution.activity[row]) * direction
        lower, upper = self._lower.copy(), self._upper.copy()
        lower[self._columns + row] = upper[self._columns + row] = value
        moved = Solution(Verdict.OPTIMAL, primal, solution.duals)
        return None if self._optimality.fault(moved, self._cost, lower, upper) else moved

    def _fault(self, solution: Solution) -> str | None:
        if solution.verdict is Verdict.OPTIMAL:
            return self._optimality.fault(solution, self._cost, self._lower, self._upper)
        return "the solver reached no verdict" if solution.verdict is Verdict.UNKNOWN else None
