"""Ordered objectives under a protein budget that is a row, as the papers write it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from solvers.backend import Priority
from solvers.problem import GROWTH, PROTEIN, Bounds, Objective
from solvers.program import Floats, LinearProgram, SolverFailure, Verdict
from solvers.solver import Solver
from solvers.staged import solve_staged
from solvers.units import BUDGET, LIMIT, NOISE, SLOWEST, magnification

STEEPEST = 1e3  # a column that costs more than this counts in smaller units
DEAD = 1e13  # a column that costs more than this is closed: the pool would buy a flux of 1e-12


@dataclass(frozen=True, eq=False)
class Prices:
    """Protein costs that a solver can take: column j counts in units of `units[j]`.

    Left as it is, a flux of −1e-9 through a melted enzyme would be within tolerance, and would
    refund more protein than the whole pool.
    """

    row: Floats
    units: Floats
    closed: np.ndarray
    budget: float

    @staticmethod
    def of(cost: Floats, pool: float) -> "Prices":
        row = cost * (BUDGET / (pool if 0 < pool < math.inf else 1.0))
        if pool == math.inf:  # nothing to refund, and nothing out of reach
            return Prices(np.minimum(row, STEEPEST**2), np.ones(len(row)), row < 0, math.inf)
        closed = row > DEAD
        units = np.where(closed, 1.0, STEEPEST / np.maximum(row, STEEPEST))
        return Prices(np.minimum(row, STEEPEST), units, closed, BUDGET * (pool > 0))


def optimise(
    solver: Solver,
    program: LinearProgram,
    rows: Mapping[str, int],
    objectives: Sequence[Objective],
    bounds: Bounds,
) -> Floats | None:
    """The best values of the columns. `rows` has each named flux's row, and PROTEIN's.

    Fluxes are magnified until growth is near 1, since tolerances are absolute and a slow cell would
    otherwise get its trace components for nothing.
    """
    lower, upper = program.row_lower.copy(), program.row_upper.copy()
    for row_name, pair in bounds.items():
        lower[rows[row_name]], upper[rows[row_name]] = pair
    for objective in objectives:
        if objective.row_name != PROTEIN:
            row = rows[objective.row_name]
            lower[row], upper[row] = max(lower[row], -LIMIT), min(upper[row], LIMIT)
    names = [GROWTH, *(objective.row_name for objective in objectives)]
    growth, *costs = program.matrix[[rows[row_name] for row_name in names]].toarray()
    first = -costs[0] if objectives[0].maximise else costs[0]
    rate = min(upper[rows[GROWTH]], max(lower[rows[GROWTH]], 0.1))
    while True:
        scale = magnification(rate)
        sides = (program.lower, program.upper, lower, upper)
        solver.update(LinearProgram(program.matrix, first, *(scale * s for s in sides)))
        priorities = [
            Priority(cost, rows[o.row_name], o.maximise, o.absolute * scale, o.relative)
            for cost, o in zip(costs, objectives, strict=True)
        ]
        solution = solve_staged(solver, priorities)
        if solution.verdict is Verdict.INFEASIBLE:
            return None
        if solution.verdict is Verdict.UNBOUNDED:
            raise SolverFailure("protein is negative", solver.program)
        rate = float(growth @ solution.primal) / scale
        if rate * scale > 1 / 16 or scale * SLOWEST >= 1:
            return np.where(np.abs(solution.primal) > NOISE, solution.primal / scale, 0.0)
