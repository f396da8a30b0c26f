"""A weak prior on biomass yield, for a study that measured no uptake.

Growth rates alone cannot tell an efficient metabolism from one that wastes its substrate, and
fitted kcats can give either. The prior enters the fit as assumed uptakes at a few temperatures.
"""

from collections import defaultdict
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from etcmodel.cache import Arrays, Cache, no_cache
from etcmodel.network.exchanges import Exchange, exchanges
from etcmodel.network.network import Flux, Network
from etcmodel.network.stoichiometry import SteadyStates
from etcmodel.study import ASSUMED_YIELD, Dataset, Observation
from solvers.errors import some


class BestYield(NamedTuple):
    """The least uptake that one measured growth rate needs, with protein at no cost."""

    growth: Observation
    sources: list[Exchange]  # the unlimited ones
    uptake: Flux  # of them all, in mmol of the first or as much carbon
    least: float  # mmol/gDW/h


def best_yields(dataset: Dataset, cache: Cache = no_cache) -> list[BestYield]:
    """At a few temperatures on each medium whose carbon is unlimited."""
    rates = [o for o in dataset.observations if o.observable == "growth" and o.relation == "="]
    by_medium = defaultdict(list)
    for seen in (o for o in rates if o.value > 0):
        by_medium[seen.condition.medium].append(seen)
    found = []
    for seen in chain.from_iterable(map(_healthy, by_medium.values())):
        network = dataset.network.with_bounds(dataset.bounds_in(seen.condition.medium))
        if upkeep := dataset.maintenance:
            flux = upkeep.flux(seen.condition.celsius)
            network = network.with_bounds({upkeep.reaction: (flux, flux)})
        sources = [e for e in exchanges(network).values() if e.organic and e.limit == np.inf]
        weights = np.array([e.carbons or 1.0 for e in sources])
        if sources and (least := _least(network, sources, weights, seen.value, cache)) > 0:
            pairs = zip(sources, (weights / weights[0]).tolist(), strict=True)
            uptake = {r: share * w for e, share in pairs for r, w in e.uptake.items()}
            found.append(BestYield(seen, sources, uptake, least / float(weights[0])))
    return found


def _healthy(curve: list[Observation]) -> list[Observation]:
    """The fastest growth and two cooler ones, since the cheapest route changes with temperature.

    Yields fall in the heat and at slow growth, so nothing is assumed there.
    """
    fastest = max(curve, key=lambda o: o.value)
    cooler = [o for o in curve if o.condition <= fastest.condition and o.value > fastest.value / 2]
    cooler.sort(key=lambda o: o.condition)
    return list(dict.fromkeys([cooler[0], cooler[len(cooler) // 2], fastest]))


def _least(
    network: Network, sources: list[Exchange], weights: np.ndarray, growth: float, cache: Cache
) -> float:
    """0 if the network cannot grow so fast, which the study's check explains."""

    def solve() -> Arrays:
        states = SteadyStates(network, growth)
        flux = states.cheapest(cost := weights @ states.uptakes(sources))
        return {"least": np.array(0.0 if flux is None else cost @ flux)}

    key = f"least-uptake-{network.checksum}-{growth}-{[e.id for e in sources]}-{weights}"
    return float(cache(key, solve)["least"])


def with_yield_prior(
    dataset: Dataset, mean: float, sd: float, notes: list[str], cache: Cache = no_cache
) -> Dataset:
    """`mean` and `sd` are of the yield, as a share of the highest that the network allows."""
    assumed, observables, told = [], dict(dataset.observables), {}
    for best in best_yields(dataset, cache):
        source = some([e.common_name for e in best.sources], 2, " + ")
        name, value = f"assumed {source} uptake", best.least / mean
        observables[name] = best.uptake
        at = best.growth.condition
        assumed.append(Observation(at, name, value, value * sd / mean, ASSUMED_YIELD))
        told[at.medium] = f"{value:.3g} ± {value * sd / mean:.2g} of {source} at {at.celsius:g} °C"
    if uptakes := some(told.values(), 4, "; "):
        notes.append(
            f"The biomass yield is assumed, not measured: {mean:.0%} ± {sd:.0%} of the highest "
            f"that the model allows. That is an uptake (mmol/gDW/h) of {uptakes}."
        )
    observations = sorted([*dataset.observations, *assumed], key=lambda o: o.condition)
    return replace(dataset, observations=tuple(observations), observables=observables)
