"""A model solved as its file states it: the whole network, with the pool as a row."""

import numpy as np
import scipy.sparse as sp

from etcmodel.network.cone import FluxModel, make_cone
from solvers import EtcflowError, LinearProgram, Solver, Verdict
from solvers.backend import Tuning
from solvers.program import Floats, Solution
from solvers.units import magnification

POOL_SIZE = 1e3  # scaling the pool's row to this lifts its entries above the solver's floor


def growth_program(network: FluxModel, burden: Floats | None = None) -> LinearProgram:
    """Minimise minus growth. `burden` multiplies each enzyme's demand."""
    burden = np.ones(len(network.caps)) if burden is None else burden
    cone = make_cone(network, {"growth": {network.growth: 1.0}})
    upper = cone.upper.copy()
    upper[len(upper) - len(cone.capped) :] /= burden[cone.capped]
    scale = POOL_SIZE / network.pool if 0 < network.pool < np.inf else 1.0
    pool = sp.csr_array(scale * (cone.demand.T @ (burden * cone.pooled))[None])
    balanced = np.zeros(cone.balances.shape[0])
    reaction, forward = cone.directions.indices, cone.directions.data > 0
    return LinearProgram(
        matrix=sp.csc_array(sp.vstack((cone.matrix, pool))),
        cost=-cone.constraints[[0]].toarray().ravel(),
        lower=np.zeros(cone.directions.shape[1]),
        upper=np.where(forward, network.upper[reaction], -network.lower[reaction]),
        row_lower=np.concatenate((cone.lower, balanced, [-np.inf])),
        row_upper=np.concatenate((upper, balanced, [scale * network.pool])),
    )


def solve_growth(program: LinearProgram) -> Solution:
    """The verdict and fluxes of a `growth_program`, whose costs may have been changed.

    The pool's row joins every column, so a solver's presolve can remove few of them, and a cold
    solve is slow. The least protein for a unit of growth needs neither that row nor any limit.
    Presolve shrinks that program to a fraction, and its optimum is a few pivots from the answer.
    """
    growth, protein = program.matrix[[0, -1]].toarray()
    sides = program.lower, program.upper, program.row_lower, program.row_upper
    lower, upper, row_lower, row_upper = (
        np.where(side == 0, 0.0, end)
        for side, end in zip(sides, (-np.inf, np.inf) * 2, strict=True)
    )
    row_lower[0] = row_upper[0] = 1.0
    unit_growth = LinearProgram(program.matrix, protein, lower, upper, row_lower, row_upper)
    solver = Solver(unit_growth, tuning=Tuning("primal"))
    start = solver.claim()
    # Tolerances are absolute, so fluxes are magnified until growth is near 1.
    needed = protein @ start.primal if start.verdict is Verdict.OPTIMAL else 0.0
    scale = magnification(program.row_upper[-1] / needed if needed > 0 else 1.0)
    while True:
        solver.update(
            LinearProgram(program.matrix, scale * program.cost, *(scale * s for s in sides))
        )
        solution = solver.solve()
        if solution.verdict is not Verdict.OPTIMAL:
            return solution
        fluxes = solution.primal / scale
        if (enough := magnification(growth @ fluxes)) < 16 * scale:
            return Solution(solution.verdict, fluxes)
        scale = enough


def max_growth(network: FluxModel, burden: Floats | None = None) -> float:
    return float(fastest_fluxes(network, burden)[network.column(network.growth)])


def fastest_fluxes(network: FluxModel, burden: Floats | None = None) -> Floats:
    """Of every reaction, at the highest growth rate."""
    solution = solve_growth(growth_program(network, burden))
    if solution.verdict is Verdict.INFEASIBLE:
        raise EtcflowError("the model is infeasible: it cannot meet its forced fluxes")
    if solution.verdict is Verdict.UNBOUNDED:
        raise EtcflowError("the model is unbounded: neither protein nor any flux limits its growth")
    return make_cone(network, {}).directions @ solution.primal
