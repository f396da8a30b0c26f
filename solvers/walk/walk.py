"""The walk itself, and what it keeps from one condition to the next."""

import math
from collections import Counter
from dataclasses import replace
from operator import truediv

import numpy as np
import scipy.sparse as sp

from solvers.backend import Tuning
from solvers.program import Basis, Floats, LinearProgram, SolverFailure
from solvers.solver import Solver
from solvers.walk.pieces import CLOSE, Edge, Pieces, Point, root_of
from solvers.walk.scout import LIMIT, Scout
from solvers.walk.steps import Steps

MAX_STEPS = 200
PROOF = 1.001  # a bound on protein has to pass the pool by this factor to spare a solve
# These two affect only speed.
USUAL_PACE = 0.1
WALL = 1.0  # over this share of a row's reach, P rises to the summit in many short pieces


def _unit(pool: float) -> float:
    """The amount of protein that costs are scaled by. A pool may be endless, or empty."""
    return min(pool, 1.0) or 1.0


class Walk:
    """Non-negative columns. The first `gauges` rows take bounds, and the others are balances.

    `pace` is the gauge that sets the scale of all fluxes. `usual` and `repeats` are as for Scout.
    """

    def __init__(
        self,
        matrix: sp.csc_array,
        gauges: int,
        pace: int,
        usual: Floats,
        repeats: bool,
        backend: str,
        tuning: Tuning,
        recovery: bool,
        counts: Counter[str],
    ) -> None:
        height, width = matrix.shape
        free, zeros = np.where(np.arange(height) < gauges, np.inf, 0.0), np.zeros(width)
        program = LinearProgram(matrix, zeros, zeros, np.full(width, np.inf), -free, free)
        self.solver = Solver(program, backend, tuning, recovery, counts)
        self._pieces = Pieces(self.solver, gauges, pace)
        # A remembered solve is no one particle's, so its recoveries are not counted as one's.
        ranging = (replace(tuning, algorithm="dual"), recovery, Counter() if repeats else counts)
        rows = matrix[:gauges].toarray()
        self._scout = Scout(Solver(program, backend, *ranging), rows, pace, usual, repeats)
        self._pace, self._pacers = pace, np.flatnonzero(rows[pace] > 0)
        self._paces = rows[pace, self._pacers].tolist()
        self.restart(None)

    def restart(self, basis: Basis | None) -> None:
        """Forget all that could make an answer depend on what was asked before."""
        self._pieces.restart(basis)
        self._scout.restart(basis)
        self._warm = basis is not None
        self._last: dict[tuple[int, float], float] = {}
        self._refusal: tuple[Floats, Floats] | None = None  # the costs and duals of the last one

    def least(self, cost: Floats, lower: Floats, upper: Floats, pool: float) -> Point | None:
        """The least protein, expected near `pool`, however far it is from that."""
        floor = level = _unit(pool)
        for _ in range(MAX_STEPS):
            point = self._pieces.solve(cost, lower, upper, level)
            if point is None:
                return None
            if point.capped:
                level = max(level * 32, float(cost @ point.primal))
            elif level > floor and point.protein < level * 1e-6:
                level = max(floor, point.protein)
            else:
                return point
        raise SolverFailure("the scale of the costs did not settle", self.solver.program)

    def best(
        self, row: int, sign: float, cost: Floats, lower: Floats, upper: Floats, pool: float
    ) -> Point | None:
        """The least-protein state among those with the highest `sign` × row under the pool."""
        bottom, top = sorted((sign * lower.item(row), sign * upper.item(row)))
        summit = min(top, self._scout.reach(row, sign, lower, upper))
        fastest = self._pace_limit(cost, pool)
        if summit < bottom or summit == -math.inf or lower[self._pace] > fastest:
            return None
        if self._hopeless(cost, lower, upper, pool):
            return None
        lower, upper = lower.copy(), upper.copy()
        # Start where the last condition ended. At first, try the summit, which is a long climb.
        if row == self._pace:
            t = max(bottom, self._last.get((row, sign), USUAL_PACE))
            steps = Steps(min(t, summit, fastest if sign > 0 else t), bottom, summit, math.inf)
        else:
            t = self._last.get((row, sign), -LIMIT)
            if self._warm and not self._last:
                (lower if sign > 0 else upper)[row] = sign * summit
                if basis := self._scout.basis(lower, upper):
                    self._pieces.restart(basis)
                    t = summit
            steps = Steps(min(max(bottom, t), summit), bottom, summit, summit - WALL * abs(summit))
        point = self._climb(steps, row, sign, cost, lower, upper, pool)
        t = steps.t if point else max(bottom, -LIMIT)
        self._last[row, sign] = t if t < summit else math.inf
        return point

    def _pace_limit(self, cost: Floats, pool: float) -> float:
        """The columns that set the pace carry every step that has no way round: often that alone
        costs more than the pool."""
        toll = min(map(truediv, cost[self._pacers].tolist(), self._paces), default=math.inf)
        return PROOF * pool / toll if 0 < toll < math.inf else math.inf

    def _hopeless(self, cost: Floats, lower: Floats, upper: Floats, pool: float) -> bool:
        """Whether earlier duals prove that the pool is too small: scaled by the most that any cost
        has fallen, they are still feasible, so they bound the protein from below."""
        if self._refusal is None:
            return False
        before, duals = self._refusal
        priced, paid = np.flatnonzero(duals), before > 0
        bounds = np.where(duals > 0, lower, upper)[priced]
        least = duals[priced] @ bounds * np.min(cost[paid] / before[paid], initial=1.0)
        return bool(least > PROOF * pool)

    def _climb(
        self,
        steps: Steps,
        row: int,
        sign: float,
        cost: Floats,
        lower: Floats,
        upper: Floats,
        pool: float,
    ) -> Point | None:
        pieces, held = self._pieces, lower if sign > 0 else upper
        unit, margin = _unit(pool), CLOSE * pool if pool < math.inf else 0.0
        for _ in range(MAX_STEPS):
            if steps.t < steps.bottom:
                return None
            held[row] = sign * steps.t
            edge = Edge(row, sign, steps.t, steps.bottom, steps.top, pool)
            if (point := pieces.solve(cost, lower, upper, unit * steps.lift, edge)) is None:
                if steps.retreat():
                    continue
                break
            spare, slope = pool - point.protein, sign * point.duals.item(row)
            fits, binds = spare >= -margin, slope > 0 and spare <= margin
            if fits and point.capped:
                steps.uncap(point.capped, slope)
            elif fits and (binds or steps.t >= steps.top):
                if binds:
                    steps.t = sign * point.activity.item(row)
                return point
            elif (root := root_of(steps.t, spare, slope)) < steps.bottom or root == -math.inf:
                self._refusal = (pieces.cost, point.duals)
                return None
            else:
                steps.advance(root, spare, sign * point.activity.item(row))
        raise SolverFailure("the walk along the dual did not end", self.solver.program)
