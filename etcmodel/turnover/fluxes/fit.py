"""Whole flux states from a few measured fluxes, by the three steps of Heckmann et al. 2018."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from etcmodel.network.exchanges import exchanges
from etcmodel.network.medium import find_maintenance
from etcmodel.network.network import NO_LIMIT, Flux, Network
from etcmodel.turnover.fluxes.nearest import nearest_to_zero
from etcmodel.turnover.fluxes.programs import NO_FLUX, balances, open_bounds, optimum
from solvers.backend import Tuning
from solvers.program import Floats, LinearProgram
from solvers.solver import Solver

GROWTH_WEIGHT = 40.0  # mmol C/gDW, so that a misfit in growth weighs as much as its carbon
SUPPLEMENT_LIMIT = 0.5  # mmol/gDW/h: an uptake limited to this is a supplement, not a carbon source
SLACK = 1e-7  # a step may worsen the last one's optimum by this, or rounding leaves no solution


class Measurement(NamedTuple):
    flux: Flux
    value: float  # mmol/gDW/h, or 1/h for growth


class FluxFit(NamedTuple):
    fluxes: Floats
    fitted: Floats  # for each measurement


def _in_culture(network: Network, measurements: Sequence[Measurement]) -> Network:
    """Where any organic uptake was measured, the cell feeds on those alone."""
    measured = {r: value * weight for flux, value in measurements for r, weight in flux.items()}
    known = exchanges(network).values()
    bounds = {network.growth: (0.0, np.inf)}
    taken = {r for e in known for r, weight in e.uptake.items() if measured.get(r, 0) * weight > 0}
    fed = any(e.organic and not taken.isdisjoint(e.uptake) for e in known)
    for exchange in known:
        for reaction, weight in exchange.uptake.items():
            if reaction in taken:
                bounds[reaction] = -np.inf, np.inf
            elif exchange.organic and (
                reaction in measured or (fed and exchange.limit > SUPPLEMENT_LIMIT)
            ):
                bounds[reaction] = (0.0, np.inf) if weight < 0 else (-np.inf, 0.0)
    return network.with_bounds(bounds)


def _least_sum(program: LinearProgram, counted: NDArray[np.bool_], what: str) -> Floats:
    """The feasible point with the least sum of absolute values over the `counted` columns."""
    low, high = program.lower, program.upper
    split = replace(
        program,
        matrix=sp.hstack((program.matrix, -program.matrix), format="csc"),
        cost=np.tile(1.0 * counted, 2),
        lower=np.maximum(np.append(low, -high), 0),
        upper=np.maximum(np.append(high, -low), 0),
    )
    return np.subtract(*np.split(optimum(Solver(split), what), 2))


def fit_fluxes(
    network: Network, measurements: Sequence[Measurement], norm: Literal[1, 2] = 2
) -> FluxFit:
    """Least squares to the measurements, then the most ATP to spare, then the least flux.

    The paper's last step takes the Euclidean norm. The 1-norm leaves unneeded routes empty.
    """
    network = _in_culture(network, measurements)
    lower, upper = open_bounds(network)
    live = np.flatnonzero((lower < upper) | (lower != 0))
    entries = [
        (i, network.column(r), w) for i, m in enumerate(measurements) for r, w in m.flux.items()
    ]
    i, j, weights = zip(*entries, strict=True)
    measured_rows = sp.csc_array((weights, (i, j)), (len(measurements), len(lower)))
    data = np.array([measurement.value for measurement in measurements])
    scale = np.array([GROWTH_WEIGHT if network.growth in m.flux else 1.0 for m in measurements])
    balance = balances(network, live)
    matrix = sp.block_array(
        [[balance, None], [measured_rows[:, live], -sp.diags_array(1 / scale)]], format="csc"
    )
    sides = np.append(np.zeros(balance.shape[0]), data)
    residual = np.arange(matrix.shape[1]) >= len(live)
    low = np.append(np.maximum(lower[live], -NO_LIMIT), np.full(len(data), -np.inf))
    high = np.append(np.minimum(upper[live], NO_LIMIT), np.full(len(data), np.inf))

    what = "fitting the measured fluxes"
    program = LinearProgram(matrix, np.zeros(len(low)), low, high, sides, sides)
    solver = Solver(program, tuning=Tuning("primal"))
    misfit = nearest_to_zero(solver, residual, what)[residual]
    low[residual], high[residual] = misfit - SLACK, misfit + SLACK
    maintenance = find_maintenance(network)
    if maintenance and network.column(maintenance.reaction) in live:
        spare = np.append(live == network.column(maintenance.reaction), np.zeros(len(data), bool))
        high[spare] = NO_LIMIT
        most = optimum(Solver(replace(program, cost=-1.0 * spare)), what)[spare]
        low[spare] = np.maximum(low[spare], most - SLACK)
    if norm == 2:
        primal = nearest_to_zero(Solver(program, tuning=Tuning("primal")), ~residual, what)
    else:
        primal = _least_sum(program, ~residual, what)
    fluxes = np.zeros(len(lower))
    fluxes[live] = np.where(abs(primal) > NO_FLUX, primal, 0.0)[~residual]
    return FluxFit(fluxes, measured_rows @ fluxes)
