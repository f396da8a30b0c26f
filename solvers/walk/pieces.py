"""One piece of the least protein: a solve, in units that suit the solver's tolerances."""

import math
from dataclasses import dataclass

import numpy as np

from solvers.program import Basis, Floats, Solution, SolverFailure, Verdict
from solvers.solver import Solver

BUDGET = 10.0  # the expected protein, in the units of the solver's costs
COST_CAP = 1e7  # a capped cost is a lower bound: exact as long as its column carries no flux
NOISE = 1e-11  # in the solver's units, a flux this small is none
CLOSE = 1e-9
FAR = 4096  # a factor in pace past which a basis has to be found again


@dataclass(slots=True, eq=False)
class Point:
    """A least-protein state. `duals` are d protein / d bound."""

    primal: Floats
    activity: Floats
    protein: float
    duals: Floats
    capped: float  # the part of `protein` at capped costs; with any, it is only a lower bound
    per_protein: Floats | None = None  # d primal / d pool, where the pool binds and it is known


class Pieces:
    """Fluxes are scaled so that the `pace` row is near 1, since tolerances are absolute and a slow
    cell would otherwise get its trace components for nothing."""

    def __init__(self, solver: Solver, gauges: int, pace: int) -> None:
        self.solver, self._gauges, self._pace = solver, np.arange(gauges, dtype=np.int32), pace
        self.restart(None)

    def restart(self, basis: Basis | None) -> None:
        self.solver.reset(basis)
        self._loaded: tuple[Floats | None, float] = (None, 0.0)

    def solve(self, cost: Floats, lower: Floats, upper: Floats, level: float) -> Point | None:
        """`level` is the amount of protein that is expected."""
        solver, pace = self.solver, lower.item(self._pace)
        self._scale = scale = 2.0 ** -math.floor(math.log2(min(max(pace, 2**-13), 1.0)))
        if self._loaded[0] is not cost or self._loaded[1] != level:
            self._loaded, self._weight = (cost, level), BUDGET / level
            self._cost = np.minimum(cost * self._weight, COST_CAP)
            (self._capped,) = (self._cost == COST_CAP).nonzero()
            solver.set_costs(self._cost)
        solver.set_row_bounds(self._gauges, lower * scale, upper * scale)
        self._solution = solution = solver.solve()
        if solution.verdict is Verdict.UNBOUNDED:
            raise SolverFailure("protein is negative", solver.program)
        if solution.verdict is not Verdict.OPTIMAL:
            return None
        assert solution.duals is not None
        return self._point(solution, solution.duals[: len(self._gauges)] / self._weight)

    @property
    def cost(self) -> Floats:
        """What the last solve paid: its costs, capped."""
        return self._cost / self._weight

    def per_protein(self, point: Point, row: int) -> Floats | None:
        """d primal / d protein as the row moves from the last solve's point."""
        direction = self.solver.backend.direction(row) if self._solution.warm else None
        return None if direction is None else direction / point.duals[row]

    def slide(self, point: Point, row: int, to: float, pool: float) -> Point | None:
        """The answer without another solve, if the last basis holds as far as the pool's edge."""
        at = point.activity.item(row)
        if row == self._pace and to < at / FAR:
            return None
        if (solution := self.solver.slide(self._solution, row, to * self._scale)) is None:
            return None
        slid = self._point(solution, point.duals)
        if slid.capped or abs(slid.protein - pool) > 10 * CLOSE * pool:
            return None
        if abs(to - at) > 1e-6 * abs(to):
            slid.per_protein = (slid.primal - point.primal) / ((to - at) * point.duals.item(row))
        return slid

    def _point(self, solution: Solution, duals: Floats) -> Point:
        assert solution.activity is not None
        primal = np.where(solution.primal > NOISE, solution.primal / self._scale, 0.0)
        protein = float(self._cost.dot(primal)) / self._weight
        capped = float(primal[self._capped].sum()) if len(self._capped) else 0.0
        activity = solution.activity[: len(duals)] / self._scale
        return Point(primal, activity, protein, duals, capped * COST_CAP / self._weight)
