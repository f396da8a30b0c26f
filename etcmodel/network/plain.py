"""A model solved as its file states it: the whole network, with the pool as a row."""

import numpy as np
import scipy.sparse as sp

from etcmodel.network.cone import FluxModel, make_cone
from solvers import EtcflowError, LinearProgram, Solver, Verdict
from solvers.program import Floats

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


def max_growth(network: FluxModel, burden: Floats | None = None) -> float:
    return float(fastest_fluxes(network, burden)[network.column(network.growth)])


def fastest_fluxes(network: FluxModel, burden: Floats | None = None) -> Floats:
    """Of every reaction, at the highest growth rate."""
    solution = Solver(growth_program(network, burden)).solve()
    if solution.verdict is Verdict.INFEASIBLE:
        raise EtcflowError("the model is infeasible: it cannot meet its forced fluxes")
    if solution.verdict is Verdict.UNBOUNDED:
        raise EtcflowError("the model is unbounded: neither protein nor any flux limits its growth")
    return make_cone(network, {}).directions @ solution.primal
