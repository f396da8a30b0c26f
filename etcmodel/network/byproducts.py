"""By-products that nobody measured.

With every secretion open, a model saves protein by spilling carbon in forms that no culture makes,
and no measurement of the usual products can stop it.
"""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from etcmodel.cache import Arrays, Cache, no_cache
from etcmodel.network.exchanges import Exchange, exchanges, find_exchange
from etcmodel.network.medium import find_maintenance
from etcmodel.network.network import Network
from etcmodel.network.plain import fastest_fluxes
from etcmodel.network.stoichiometry import SteadyStates
from solvers.errors import EtcflowError
from solvers.program import Floats

SMALL = 0.1  # mmol/gDW/h: what is allowed of a by-product that growth makes in traces
TRACE = 0.05  # mmol/gDW: below this, a by-product is a trace
BULK = 2.0  # mmol/gDW: above this, it is a product of fermentation
GROWTH_RATES = (0.1, 0.01, 0.001)  # 1/h: by-products are sought at the first that a medium allows
RELUCTANCE = 3.0  # the cost of carbon in an unnamed by-product, where that in a nutrient costs 1


def byproduct_limits(
    media: Sequence[Network], allowed: Collection[str] = (), cache: Cache = no_cache
) -> dict[str, float]:
    """Limits on the secretion of organic compounds and hydrogen, by exchange, but for `allowed`.

    `media` are one network with different bounds. A limit is 0 unless growth on one of them cannot
    do without the product. Then it is `SMALL` for a trace, and infinite for fermentation.
    """
    named = {find_exchange(media[0], name).id for name in allowed}
    others = [e for e in _products(media[0]) if e.id not in named]
    needed = np.max([_needed(medium, others, cache) for medium in distinct_media(media)], axis=0)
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


def fermentation_products(media: Sequence[Network], cache: Cache = no_cache) -> list[Exchange]:
    """What growth at the best yield secretes, on those of the media that cannot be respired."""
    products, made = _products(media[0]), set[str]()
    for medium in distinct_media(media):
        if _needed(medium, products, cache).max(initial=0.0) > BULK:
            needed = _needed(medium, products, cache, reluctance=0.01)
            made |= {e.id for e, amount in zip(products, needed, strict=True) if amount > BULK}
    return [exchange for exchange in products if exchange.id in made]


def overflow_products(network: Network) -> list[Exchange]:
    """What the network secretes in bulk at its fastest growth, the most carbon first."""
    try:
        flux = fastest_fluxes(network)
    except EtcflowError:  # The study's check says why nothing grows.
        return []
    least = BULK * max(flux[network.column(network.growth)], GROWTH_RATES[-1])
    rates = [(-network.rate(e.uptake, flux), e) for e in _products(network)]
    ranked = sorted(rates, key=lambda pair: -pair[0] * (pair[1].carbons or 1))
    return [exchange for rate, exchange in ranked if rate > least]


def distinct_media(media: Sequence[Network]) -> list[Network]:
    """Media that differ only in amounts have the same needs."""
    return list({((n.lower < 0).tobytes(), (n.upper > 0).tobytes()): n for n in media}.values())


def _products(network: Network) -> list[Exchange]:
    upkeep = find_maintenance(network)  # A small model may write it as an exchange of ATP.
    known = [
        e for e in exchanges(network).values() if not upkeep or upkeep.reaction not in e.uptake
    ]
    return [e for e in known if e.organic or e.formula == "H2" or "h2" in e.words]


def _needed(
    network: Network, others: Sequence[Exchange], cache: Cache, reluctance: float = RELUCTANCE
) -> Floats:
    """The mmol/gDW of each that slow growth secretes, if it wastes as little carbon as it can."""

    def solve() -> Arrays:
        organic = [e for e in exchanges(network).values() if e.organic]
        for growth in GROWTH_RATES:
            states = SteadyStates(network, growth)
            secretion = states.secretions(others)
            waste = reluctance * _carbons(others) @ secretion
            flux = states.cheapest(_carbons(organic) @ states.uptakes(organic) + waste)
            if flux is not None:
                return {"needed": secretion @ flux / growth}
        return {"needed": np.zeros(len(others))}  # The study's check says why nothing grows.

    key = f"byproducts-{network.checksum}-{reluctance}-{[e.id for e in others]}"
    return cache(key, solve)["needed"]


def _carbons(chosen: Sequence[Exchange]) -> Floats:
    return np.array([exchange.carbons or 1.0 for exchange in chosen])
