"""One piece of the least protein: a solve, in units that suit the solver's tolerances."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from solvers.program import Basis, Floats, Solution, SolverFailure, Verdict
from solvers.solver import Solver

BUDGET = 10.0  # the expected protein, in the units of the solver's costs
COST_CAP = 1e7  # a capped cost is a lower bound: exact as long as its column carries no flux
NOISE = 1e-11  # in the solver's units, a flux this small is none
CLOSE = 1e-9
SLOWEST = 2.0**-13  # 1/h; fluxes are not magnified past this growth rate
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


class Edge(NamedTuple):
    """Where the protein equals the pool, as sign × row moves from `t` between its limits."""

    row: int
    sign: float
    t: float
    bottom: float
    top: float
    pool: float


def magnification(pace: float) -> float:
    """The factor on fluxes that brings growth near 1. Tolerances are absolute, so a slow cell would
    otherwise get its trace components for nothing."""
    return 2.0 ** -math.floor(math.log2(min(max(pace, SLOWEST), 1.0)))


def root_of(t: float, spare: float, slope: float) -> float:
    """Where the piece at `t` meets the pool. It is below P, so that is above the answer."""
    return t + spare / slope if slope > 0 else math.copysign(math.inf, spare)


class Pieces:
    """`pace` is the gauge that sets the scale of all fluxes. `restart` comes before any solve."""

    def __init__(self, solver: Solver, gauges: int, pace: int) -> None:
        self.solver, self._gauges, self._pace = solver, np.arange(gauges, dtype=np.int32), pace

    def restart(self, basis: Basis | None) -> None:
        self.solver.reset(basis)
        self._loaded: tuple[Floats | None, float] = (None, 0.0)

    def solve(
        self, cost: Floats, lower: Floats, upper: Floats, level: float, edge: Edge | None = None
    ) -> Point | None:
        """`level` is the amount of protein that is expected. The state is that at the bounds, or
        that at the `edge` if this piece reaches it."""
        solver, pace = self.solver, lower.item(self._pace)
        self._scale = scale = magnification(pace)
        if self._loaded[0] is not cost or self._loaded[1] != level:
            self._loaded, self._weight = (cost, level), BUDGET / level
            self._cost = np.minimum(cost * self._weight, COST_CAP)
            (self._capped,) = (self._cost == COST_CAP).nonzero()
            solver.set_costs(self._cost)
        solver.set_row_bounds(self._gauges, lower * scale, upper * scale)
        claim = solver.claim()
        if edge and claim.duals is not None and (slid := self._slide(claim, claim.duals, edge)):
            return slid
        solution = solver.prove(claim)
        if solution.verdict is Verdict.UNBOUNDED:
            raise SolverFailure("protein is negative", solver.program)
        return self._point(solution) if solution.verdict is Verdict.OPTIMAL else None

    @property
    def cost(self) -> Floats:
        """What the last solve paid: its costs, capped."""
        return self._cost / self._weight

    def _slide(self, claim: Solution, duals: Floats, edge: Edge) -> Point | None:
        row, sign, t, bottom, top, pool = edge
        slope = sign * duals.item(row) / self._weight
        if not slope > 0:
            return None
        protein = self._cost.dot(_denoised(claim.primal)) / (self._weight * self._scale)
        root = root_of(t, pool - protein, slope)
        if not bottom <= root <= top or (row == self._pace and sign * root < sign * t / FAR):
            return None
        if (solution := self.solver.slide(claim, row, sign * root * self._scale)) is None:
            return None
        point = self._point(solution)
        if point.capped or abs(point.protein - pool) > CLOSE * pool:
            return None
        assert solution.direction is not None
        # A very short slide has not put its direction to the test.
        per_protein = solution.direction / (sign * slope)
        if abs(self._cost.dot(per_protein) / self._weight - 1) < 1e-6:
            point.per_protein = per_protein
        return point

    def _point(self, solution: Solution) -> Point:
        assert solution.activity is not None and solution.duals is not None
        primal, gauges = _denoised(solution.primal) / self._scale, len(self._gauges)
        protein = float(self._cost.dot(primal)) / self._weight
        capped = float(primal[self._capped].sum()) if len(self._capped) else 0.0
        activity, duals = (
            solution.activity[:gauges] / self._scale,
            solution.duals[:gauges] / self._weight,
        )
        return Point(primal, activity, protein, duals, capped * COST_CAP / self._weight)


def _denoised(primal: Floats) -> Floats:
    return primal * (primal > NOISE)
