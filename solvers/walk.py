"""Optimising a row under a protein budget, with protein in the objective instead of in a row.

The least protein P(t) for which a row reaches t is convex and piecewise linear, and one solve gives
a whole piece. Newton's steps along the row's dual therefore end at P(t) = pool, exactly. The matrix
never changes, and "out of reach" is a comparison of two numbers instead of a solver's verdict.
"""

import math
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
import scipy.sparse as sp

from solvers.backend import Tuning
from solvers.program import Basis, Floats, LinearProgram, Solution, SolverFailure, Verdict
from solvers.solver import Solver

LIMIT = 1000.0  # what a row reaches if nothing limits it
BUDGET = 10.0  # the pool, in the units of the solver's costs
COST_CAP = 1e7  # a capped cost is a lower bound: exact as long as its column carries no flux
NOISE = 1e-11  # in the solver's units, a flux this small is none
CLOSE = 1e-9
NEGLIGIBLE = 1e-7  # relative, in the row that is walked
WALL = 1.0  # a share of a row's reach; it affects only speed
FAR = 4096
MAX_STEPS = 200


@dataclass(slots=True, eq=False)
class Point:
    """A least-protein state. `duals` are d protein / d bound."""

    primal: Floats
    activity: Floats
    protein: float
    duals: Floats
    exact: bool  # false if a capped cost is in use, and `protein` only a lower bound
    per_protein: Floats | None = None  # d primal / d pool, where the pool binds and it is known


def _unit(pool: float) -> float:
    """The amount of protein that costs are scaled by. A pool may be endless, or empty."""
    return min(pool, 1.0) or 1.0


class Walk:
    """Non-negative columns. The first `gauges` rows take bounds, and the others are balances.

    Fluxes are scaled so that the `pace` row is near 1, since tolerances are absolute and a slow
    cell would otherwise get its trace components for nothing. `repeats` says that the same bounds
    come again with other costs, so that what they allow is worth remembering.
    """

    def __init__(
        self,
        matrix: sp.csc_array,
        gauges: int,
        pace: int,
        backend: str,
        tuning: Tuning,
        recovery: bool,
        counts: Counter[str],
        repeats: bool,
    ) -> None:
        height, width = matrix.shape
        free = np.where(np.arange(height) < gauges, np.inf, 0.0)
        zeros = np.zeros(width)
        self._program = LinearProgram(matrix, zeros, zeros, np.full(width, np.inf), -free, free)
        self._gauges, self._pace = np.arange(gauges, dtype=np.int32), pace
        self._pacers = np.flatnonzero(self._gauge_rows[pace] > 0)
        self._paces = self._gauge_rows[pace, self._pacers]
        self._options = (backend, tuning, recovery, counts)
        self.solver = Solver(self._program, *self._options)
        self._last: dict[tuple[int, float], float] = {}
        self._remembered_reach = lru_cache(4096)(self._fresh_reach)
        self._repeats = repeats

    def restart(self, basis: Basis | None) -> None:
        """Forget all that could make an answer depend on what was asked before."""
        self.solver.reset(basis)
        self._last.clear()
        self._excuse: tuple[Floats, Floats] | None = None  # the costs and duals of the last refusal
        self._loaded: tuple[Floats | None, float] = (None, 0.0)
        if not self._repeats:
            self._ranging.reset()

    def least(self, cost: Floats, lower: Floats, upper: Floats, pool: float) -> Point | None:
        """The least protein, expected near `pool`, however far it is from that."""
        floor = level = _unit(pool)
        for _ in range(MAX_STEPS):
            point = self._solve(cost, lower, upper, level)
            if point is None:
                return None
            if not point.exact:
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
        bottom, top = sorted((sign * lower[row], sign * upper[row]))
        top = summit = min(top, self._reach(row, sign, lower, upper))
        if top < bottom or top == -math.inf:
            return None
        # The columns that set the pace carry every step that has no way round: often that alone
        # costs more than the pool.
        toll = float(np.min(cost[self._pacers] / self._paces, initial=math.inf))
        fastest = 1.001 * pool / toll if 0 < toll < math.inf else math.inf
        if lower[self._pace] > fastest or self._hopeless(cost, lower, upper, pool):
            return None
        lower, upper = lower.copy(), upper.copy()
        held = lower if sign > 0 else upper
        # Start where the last condition ended; at first, on the side that needs least protein.
        t = min(top, max(bottom, self._last.get((row, sign), 0.1 if row == self._pace else -LIMIT)))
        if row == self._pace and sign > 0:
            t = min(t, fastest)
        foot = summit - WALL * abs(summit)
        unit, lift, retreat = _unit(pool), 1.0, CLOSE
        margin = CLOSE * pool if pool < math.inf else 0.0
        for _ in range(MAX_STEPS):
            held[row] = sign * t
            point = self._solve(cost, lower, upper, unit * lift)
            if point is None:  # the top of the range is known only to the solver's tolerance
                retreat *= 10
                if retreat > 1e-4:
                    break
                t = top = t - retreat * max(1.0, abs(t))
                if t < bottom:
                    return None
                continue
            spare, slope = pool - point.protein, sign * point.duals[row]
            if spare >= -margin and not point.exact:
                # On a piece so steep that a negligible step back is rid of the capped columns,
                # lifting would only push their flux, and all other costs, below the tolerances.
                theirs = point.primal[self._capped].sum() * COST_CAP * unit * lift / BUDGET
                if 0 < theirs < NEGLIGIBLE * abs(t) * slope:
                    t = top = t - max(2 * theirs / slope, CLOSE * abs(t))
                    if t < bottom:
                        return None
                else:
                    lift *= 1024
                continue
            binds = slope > 0 and spare <= margin
            if spare >= -margin and (t >= top or binds):
                self._last[row, sign] = t if t < summit else math.inf
                known = binds and self._solution.warm
                if known and (direction := self.solver.backend.direction(row)) is not None:
                    point.per_protein = direction / point.duals[row]
                return point
            # The piece is a lower bound on P, so its root is an upper bound on the answer.
            root = t + spare / slope if slope > 0 else math.copysign(math.inf, spare)
            if root < bottom or root == -math.inf:
                self._last[row, sign] = max(bottom, -LIMIT)
                self._excuse = (self._cost * (unit * lift / BUDGET), point.duals)
                return None
            if spare < 0:
                root = min(root, t - 0.1 * CLOSE * abs(t))
            # A long step magnifies the rounding in its piece, so leave room to step back.
            t, top = min(top, root), min(top, root + 1e-6 * abs(root - t))
            # P rises like a wall just below the summit, in many short pieces: look before climbing.
            if spare > 0 and sign * point.activity[row] < foot < t and row != self._pace:
                t, foot = foot, math.inf
            if t == root and (slid := self._slide(point, row, sign * t, cost, pool)):
                self._last[row, sign] = t
                return slid
        raise SolverFailure("the walk along the dual did not end", self.solver.program)

    def _hopeless(self, cost: Floats, lower: Floats, upper: Floats, pool: float) -> bool:
        """Whether earlier duals prove that the pool is too small: scaled by the most that any cost
        has fallen, they are still feasible, so they bound the protein from below."""
        if self._excuse is None:
            return False
        before, duals = self._excuse
        priced, paid = np.flatnonzero(duals), before > 0
        bounds = np.where(duals > 0, lower, upper)[priced]
        least = duals[priced] @ bounds * np.min(cost[paid] / before[paid], initial=1.0)
        return bool(least > 1.001 * pool)

    def _solve(self, cost: Floats, lower: Floats, upper: Floats, level: float) -> Point | None:
        solver, pace = self.solver, lower[self._pace]
        self._scale = scale = 2.0 ** -math.floor(math.log2(min(max(pace, 2**-13), 1.0)))
        weight = BUDGET / level
        if self._loaded[0] is not cost or self._loaded[1] != level:
            self._loaded, self._cost = (cost, level), np.minimum(cost * weight, COST_CAP)
            self._capped = np.flatnonzero(self._cost == COST_CAP)
            solver.set_costs(self._cost)
        solver.set_row_bounds(self._gauges, lower * scale, upper * scale)
        self._solution = solution = solver.solve()
        if solution.verdict is Verdict.UNBOUNDED:
            raise SolverFailure("protein is negative", solver.program)
        return self._point(solution, weight) if solution.verdict is Verdict.OPTIMAL else None

    def _point(self, solution: Solution, weight: float) -> Point:
        assert solution.activity is not None and solution.duals is not None
        primal = np.where(solution.primal > NOISE, solution.primal / self._scale, 0.0)
        exact = not (len(self._capped) and primal[self._capped].any())
        protein = float(self._cost @ primal) / weight
        gauges = len(self._gauges)
        activity, duals = solution.activity[:gauges] / self._scale, solution.duals[:gauges] / weight
        return Point(primal, activity, protein, duals, exact)

    def _slide(self, point: Point, row: int, to: float, cost: Floats, pool: float) -> Point | None:
        """The answer without another solve, if the basis holds as far as the pool's edge."""
        step = to - point.activity[row]
        if row == self._pace and to < point.activity[row] / FAR:
            return None  # too far from the scale at which the basis was found
        solution = self.solver.slide(self._solution, row, to * self._scale)
        if solution is None:
            return None
        slid = self._point(solution, BUDGET / self._loaded[1])
        if not slid.exact or abs(slid.protein - pool) > 10 * CLOSE * pool:
            return None
        if abs(step) > 1e-6 * abs(to):
            slid.per_protein = (slid.primal - point.primal) / (step * point.duals[row])
        return slid

    @cached_property
    def _ranging(self) -> Solver:
        backend, tuning, recovery, counts = self._options
        # A remembered solve is no one particle's, so its recoveries are not counted as one's.
        counts = Counter() if self._repeats else counts
        return Solver(self._program, backend, replace(tuning, algorithm="dual"), recovery, counts)

    def _reach(self, row: int, sign: float, lower: Floats, upper: Floats) -> float:
        """The highest `sign` × row with any amount of protein; −inf if the bounds conflict."""
        if self._repeats:
            return self._remembered_reach(row, sign, lower.tobytes(), upper.tobytes())
        return self._solve_reach(row, sign, lower, upper)

    def _fresh_reach(self, row: int, sign: float, lower: bytes, upper: bytes) -> float:
        self._ranging.reset()
        return self._solve_reach(row, sign, np.frombuffer(lower), np.frombuffer(upper))

    def _solve_reach(self, row: int, sign: float, lower: Floats, upper: Floats) -> float:
        solver, lower, upper = self._ranging, lower.copy(), upper.copy()
        lower[row], upper[row] = -LIMIT, LIMIT
        solver.set_costs(-sign * self._gauge_rows[row])
        for scale in (1.0, 1024.0):
            solver.set_row_bounds(self._gauges, lower * scale, upper * scale)
            solution = solver.solve()
            if solution.activity is None:
                return -math.inf
            reach = sign * solution.activity[row] / scale
            if abs(reach) > 10 or not (row == self._pace or 0 < lower[self._pace] < 0.01):
                break
        return float(reach - CLOSE * abs(reach))

    @cached_property
    def _gauge_rows(self) -> Floats:
        return self._program.matrix[: len(self._gauges)].toarray()
