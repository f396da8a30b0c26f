"""By-products that nobody measured.

With every secretion open, a model saves protein by spilling carbon in forms that no culture makes,
and no measurement of the usual products can stop it.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from etcmodel.cache import Arrays, Cache, no_cache
from etcmodel.network.cone import make_cone
from etcmodel.network.exchanges import Exchange, exchanges, find_exchange
from etcmodel.network.network import Network
from solvers import LinearProgram, Solver, Verdict
from solvers.program import Floats

SMALL = 0.1  # mmol/gDW/h: what is allowed of a by-product that growth makes in traces
TRACE = 0.05  # mmol/gDW: below this, a by-product is a trace
GROWTH_PER_H = 0.1  # at which the by-products of growth are sought
RELUCTANCE = 3.0  # the cost of carbon in an unnamed by-product, where that in a nutrient costs 1


def byproduct_limits(
    media: Sequence[Network], allowed: Collection[str] = (), cache: Cache = no_cache
) -> dict[str, float]:
    """Limits on the secretion of organic compounds and hydrogen, by exchange, but for `allowed`.

    `media` are one network with different bounds. A limit is 0 unless growth on one of them cannot
    do without the product. Then it is `SMALL` for a trace, and infinite for fermentation.
    """
    named = {find_exchange(media[0], name).id for name in allowed}
    others = [
        e
        for e in exchanges(media[0]).values()
        if (e.organic or e.formula == "H2" or "h2" in e.words) and e.id not in named
    ]
    needed = np.max([_needed(medium, others, cache) for medium in media], axis=0)
    limits = np.select([needed > TRACE, needed > 1e-9], [np.inf, SMALL], 0.0)
    return {exchange.id: limit for exchange, limit in zip(others, limits.tolist(), strict=True)}


def with_secretion_limits(network: Network, limits: Mapping[str, float]) -> Network:
    """Limits are by the exchange's id. A secretion that the network forces is kept."""
    bounds, known = {}, exchanges(network)
    for exchange, limit in limits.items():
        for reaction, weight in known[exchange].uptake.items():
            j, most = network.column(reaction), limit / abs(weight)
            low, high = float(network.lower[j]), float(network.upper[j])
            if weight < 0:
                bounds[reaction] = low, min(high, max(most, low))
            else:
                bounds[reaction] = max(low, min(0.0 - most, high)), high
    return network.with_bounds(bounds)


def _needed(network: Network, others: Sequence[Exchange], cache: Cache) -> Floats:
    """The mmol/gDW of each that slow growth secretes, if it wastes as little carbon as it can."""

    def solve() -> Arrays:
        plain = replace(network, caps=np.full(len(network.caps), np.inf))
        cone = make_cone(plain, {"growth": {network.growth: 1.0}})
        organic = [e for e in exchanges(network).values() if e.organic]
        uptake = (_inflows(network, organic) @ cone.directions).maximum(0)
        secretion = (-_inflows(network, others) @ cone.directions).maximum(0)
        cost = _carbons(organic) @ uptake + RELUCTANCE * _carbons(others) @ secretion
        # Fluxes are scaled up, so that traces stand clear of the solver's tolerance.
        scale, balanced = 1e3, np.zeros(cone.balances.shape[0])
        program = LinearProgram(
            cone.matrix,
            cost=cost,
            lower=np.zeros(len(cost)),
            upper=np.full(len(cost), np.inf),
            row_lower=scale * np.concatenate(([GROWTH_PER_H], cone.lower[1:], balanced)),
            row_upper=scale * np.concatenate(([GROWTH_PER_H], cone.upper[1:], balanced)),
        )
        solution = Solver(program).solve()
        if solution.verdict is not Verdict.OPTIMAL:  # the study's check says why nothing grows
            return {"needed": np.zeros(len(others))}
        return {"needed": secretion @ solution.primal / (scale * GROWTH_PER_H)}

    return cache(f"byproducts-{network.checksum}-{[e.id for e in others]}", solve)["needed"]


def _inflows(network: Network, chosen: Sequence[Exchange]) -> sp.csr_array:
    """(exchange, reaction) weights of the net uptakes."""
    weights = sp.lil_array((len(chosen), len(network.reactions)))
    for k, exchange in enumerate(chosen):
        for reaction, weight in exchange.uptake.items():
            weights[k, network.column(reaction)] = weight
    return sp.csr_array(weights)


def _carbons(chosen: Sequence[Exchange]) -> Floats:
    return np.array([exchange.carbons or 1.0 for exchange in chosen])
