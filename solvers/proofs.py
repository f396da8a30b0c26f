"""Checks of a claim that a program has no optimum, from the program's own numbers."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from solvers.optimality import TOLERANCE, Optimality
from solvers.program import Floats, LinearProgram, Solution, Verdict

REACH = 1e6  # a ray may leave out points with a larger value than this in an unbounded column
ROUNDING = 1e-11  # a reduced network's own entries are good to about a tenth of this

Solve = Callable[[LinearProgram], Solution]


def fault(program: LinearProgram, solution: Solution, solve: Solve) -> str | None:
    """What is wrong with an answer, if anything. `solve` is for the programs that proofs need."""
    match solution.verdict:
        case Verdict.OPTIMAL:
            checks = Optimality(program.matrix, program.curvature)
            return checks.fault(solution, program.cost, *_sides(program))
        case Verdict.INFEASIBLE:
            proved = _infeasible(program, solution, solve)
            return None if proved else "the solver says infeasible, and nothing proves it"
        case Verdict.UNBOUNDED:
            proved = _unbounded(program, solve)
            return None if proved else "the solver says unbounded, and nothing proves it"
    return "the solver reached no verdict within its limits"


def separates(program: LinearProgram, ray: Floats | None) -> bool:
    """Farkas' lemma: the rows weighted by `ray` ask for more than any columns can give."""
    if ray is None or ray.shape != program.row_lower.shape or not np.isfinite(ray).all():
        return False
    asked = np.where(ray > 0, program.row_lower, program.row_upper)
    weights = np.where(np.isfinite(asked), ray, 0.0)
    prices = program.matrix.T @ weights
    given = np.where(prices > 0, program.upper, program.lower)
    # A price on an unbounded column has to be what rounding leaves of terms that cancel.
    cancelled = np.abs(prices) <= TOLERANCE * (abs(program.matrix).T @ np.abs(weights))
    given = np.where(np.isfinite(given), given, np.sign(prices) * REACH * ~cancelled)
    terms = np.concatenate((weights * np.where(weights != 0, asked, 0.0), -prices * given))
    return bool(terms.sum() > ROUNDING * np.abs(terms).sum())


def elastic(program: LinearProgram) -> LinearProgram:
    """Minimise the share of the rows' demands that goes unmet. This always has an optimum.

    Where that is above zero, its duals are a ray for `program`.
    """
    idle = program.matrix @ np.clip(0.0, program.lower, program.upper)
    unmet = np.clip(idle, program.row_lower, program.row_upper) - idle
    return LinearProgram(
        sp.hstack([program.matrix, sp.csc_array(unmet[:, None])], format="csc"),
        np.append(np.zeros(len(program.cost)), 1.0),
        np.append(program.lower, 0.0),
        np.append(program.upper, np.inf),
        program.row_lower,
        program.row_upper,
    )


def _sides(program: LinearProgram) -> tuple[Floats, Floats]:
    return np.append(program.lower, program.row_lower), np.append(program.upper, program.row_upper)


def _infeasible(program: LinearProgram, solution: Solution, solve: Solve) -> bool:
    lower, upper = _sides(program)
    if (lower > upper).any() or separates(program, solution.ray):
        return True
    solution.ray = solve(elastic(program)).duals
    return separates(program, solution.ray)


def _unbounded(program: LinearProgram, solve: Solve) -> bool:
    """There is a feasible point, and a direction that costs less and meets no bound."""
    straight = True if program.curvature is None else program.curvature == 0
    directions = LinearProgram(
        program.matrix,
        program.cost,
        np.where(np.isinf(program.lower) & straight, -1.0, 0.0),
        np.where(np.isinf(program.upper) & straight, 1.0, 0.0),
        np.where(np.isinf(program.row_lower), -np.inf, 0.0),
        np.where(np.isinf(program.row_upper), np.inf, 0.0),
    )
    points = replace(program, cost=np.zeros(len(program.cost)), curvature=None)
    direction = _feasible_point(directions, solve)
    if direction is None or _feasible_point(points, solve) is None:
        return False
    return bool(program.cost @ direction < -TOLERANCE * (1 + abs(program.cost) @ abs(direction)))


def _feasible_point(program: LinearProgram, solve: Solve) -> Floats | None:
    found = solve(program)
    if found.verdict is not Verdict.OPTIMAL or found.primal.shape != program.cost.shape:
        return None
    within = Optimality(program.matrix).feasible(found.primal, *_sides(program))
    return None if within is None else found.primal
