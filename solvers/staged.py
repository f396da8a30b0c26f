"""Ordered objectives: each is optimised among the states that are best by those before it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from solvers.backend import Priority
from solvers.program import Floats, Solution, SolverFailure, Verdict
from solvers.recovery import answer
from solvers.solver import Solver

AGREEMENT = 1e-6  # between a multi-objective answer and the plain solves that check it


def solve_staged(solver: Solver, priorities: Sequence[Priority]) -> Solution:
    """The last stage's checked answer. Only the first stage can find the program infeasible.

    A back end's own multi-objective interface sets the levels at which objectives are held. It
    gives no duals, so each level is then proved by a plain solve, which overrules a wrong one.
    The solver is left at the last stage, with the rows of the earlier objectives held.
    """
    first, *later = priorities
    native = answer(lambda: solver.backend.solve_ordered(priorities)) if later else None
    solver.set_costs(first.minimised)
    solution = solver.solve()
    allowances = np.zeros(solver.rows)
    for done, priority in zip(priorities, [*later, None], strict=True):
        if native is not None and not _agree(native, solution, done, allowances):
            if not solver.recovery:
                raise SolverFailure("the multi-objective answer is not the best", solver.program)
            solver.counts["recovery_stages"] += 1
            native = None
        if priority is None or solution.verdict is not Verdict.OPTIMAL:
            break
        # The worse of the two levels, so that the checked state stays within bounds.
        states = [solution] if native is None else [solution, native]
        level = max(float(done.minimised @ state.primal) for state in states)
        allowances[done.row] = _hold(solver, done, -level if done.maximise else level)
        solver.set_costs(priority.minimised)
        solution = _continue_from(solver, solution.primal)
    return solution


def _agree(native: Solution, plain: Solution, priority: Priority, allowances: Floats) -> bool:
    if native.verdict is not Verdict.OPTIMAL or plain.duals is None:
        return native.verdict is plain.verdict or plain.verdict is not Verdict.OPTIMAL
    best = priority.cost @ plain.primal
    bought = np.abs(plain.duals) @ allowances  # what the earlier tolerances are worth here
    gap = abs(priority.cost @ native.primal - best)
    return bool(gap <= AGREEMENT * (1 + abs(best)) + 2 * bought)


def _hold(solver: Solver, priority: Priority, level: float) -> float:
    assert priority.row is not None
    lower, upper = solver.row_bounds(priority.row)
    level, allowance = min(max(level, lower), upper), priority.allowance(level)
    if priority.maximise:
        lower = max(lower, level - allowance)
    else:
        upper = min(upper, level + allowance)
    solver.set_row_bounds(np.array([priority.row]), np.array([lower]), np.array([upper]))
    return allowance


def _continue_from(solver: Solver, state: Floats) -> Solution:
    """Solve a stage that has `state` as a feasible point, to within the checks' tolerance."""
    solution = solver.solve()
    if solution.verdict is not Verdict.INFEASIBLE:
        return solution
    # The stage before owed its level to a residual. Grant this one the same, and no more.
    program = solver.program
    activity = program.matrix @ state
    widened = replace(
        program,
        lower=np.minimum(program.lower, state),
        upper=np.maximum(program.upper, state),
        row_lower=np.minimum(program.row_lower, activity),
        row_upper=np.maximum(program.row_upper, activity),
    )
    solution = Solver(widened, solver.name, solver.tuning, solver.recovery, solver.counts).solve()
    if solution.verdict is Verdict.INFEASIBLE:
        raise SolverFailure("a later objective lost feasibility", widened)
    return solution
