"""The original formulation (Li et al. 2021, as Pettersen and Almaas 2023 run it)."""

from math import inf

from solvers.formulations.targets import locked
from solvers.problem import PROTEIN, SUBSTRATE, FluxState, Objective, ProteinProblem
from solvers.program import SolverFailure


def three_stage(
    problem: ProteinProblem, dilution: float, maintenance: float | None, slack: float = 0.0
) -> FluxState | None:
    """Lock growth, minimise uptake, make that a hard bound, and minimise protein.

    With no slack the last stage has no interior, so rounding can leave it with no state at all.
    """
    bounds = locked(dilution, maintenance)
    least_uptake = problem.optimise([Objective(SUBSTRATE)], bounds)
    if least_uptake is None:
        return None
    cap = least_uptake[SUBSTRATE] + slack * abs(least_uptake[SUBSTRATE])
    state = problem.optimise([Objective(PROTEIN)], {**bounds, SUBSTRATE: (-inf, cap)})
    if state is not None:
        return state
    # This is no washout, since `least_uptake` is within these very bounds. At the edge of washout
    # it is also the answer, since no amount of substrate would save protein.
    program, least = problem.program, problem.least_protein(bounds)
    if least is not None and least_uptake[PROTEIN] <= least[PROTEIN] * (1 + 1e-8):
        return least_uptake
    raise SolverFailure("the last of the three stages lost feasibility", program)
