"""Ordered objectives: each is optimised among the states that are best by those before it."""

from collections.abc import Sequence

import numpy as np

from solvers.backend import Priority
from solvers.program import Solution, SolverFailure, Verdict
from solvers.solver import Solver


def solve_staged(solver: Solver, priorities: Sequence[Priority]) -> Solution:
    """The last stage's checked answer. Only the first stage can find the program infeasible.

    The solver is left at the last stage, with the rows of the earlier objectives held.
    """
    solution = None
    for stage, priority in enumerate(priorities):
        if solution is not None:
            held = priorities[stage - 1]
            _hold(solver, held, float(held.cost @ solution.primal))
        solver.set_costs(priority.minimised)
        solution = solver.solve()
        if solution.verdict is Verdict.INFEASIBLE and stage:
            raise SolverFailure("a later objective lost feasibility", solver.program)
        if solution.verdict is not Verdict.OPTIMAL:
            break
    assert solution is not None
    return solution


def _hold(solver: Solver, priority: Priority, best: float) -> None:
    assert priority.row is not None
    lower, upper = solver.row_bounds(priority.row)
    best = min(max(best, lower), upper)
    if priority.maximise:
        lower = max(lower, best - priority.allowance(best))
    else:
        upper = min(upper, best + priority.allowance(best))
    solver.set_row_bounds(np.array([priority.row]), np.array([lower]), np.array([upper]))
