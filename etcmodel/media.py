"""Cultures on several media in one dataset."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

import numpy as np

from etcmodel.cache import Cache, no_cache
from etcmodel.network.byproducts import (
    byproduct_limits,
    distinct_media,
    fermentation_products,
    with_secretion_limits,
)
from etcmodel.network.exchanges import exchanges, find_exchange
from etcmodel.network.medium import with_medium
from etcmodel.network.network import Network, entries
from etcmodel.network.stoichiometry import SteadyStates, without_limits
from etcmodel.study import Abundance, Dataset, Medium, Observation

# A culture lacks something if it cannot reach either this rate (1/h) or this share of its own.
SLOW, SLOW_SHARE = 0.01, 0.1


def fastest_growth(seen: Iterable[Observation]) -> float:
    """The highest of the measured growth rates and dilution rates in 1/h, or 0 without any."""
    rates = [(o.condition.dilution, o.value if o.observable == "growth" else 0.0) for o in seen]
    return max((rate for pair in rates for rate in pair if rate > 0), default=0.0)  # not NaN


def make_medium(
    network: Network, limits: Mapping[str, float], carbon_source: str = "", group: str = ""
) -> Medium:
    """A medium from limits on uptake, as `with_medium` takes them. Close what it lacks with 0.

    The `group` is by default the name of the carbon source.
    """
    source = find_exchange(network, carbon_source) if carbon_source else None
    bounds = _differences(network, with_medium(network, limits))
    return Medium(bounds, source.id, group or source.name) if source else Medium(bounds, "", group)


def _differences(network: Network, changed: Network) -> dict[str, tuple[float, float]]:
    (lower, upper), (low, high) = network.real_bounds(), changed.real_bounds()
    columns = np.flatnonzero((low != lower) | (high != upper))
    return {network.reactions[j]: (float(low[j]), float(high[j])) for j in columns}


def measured_products(dataset: Dataset) -> set[str]:
    """The ids of the exchanges whose secretion the dataset has measured."""
    by_column = {r: e.id for e in exchanges(dataset.network).values() for r in e.uptake}
    measured = set()  # as products: to measure a nutrient says nothing of its secretion elsewhere
    for seen in (*dataset.observations, *dataset.held_out):
        flux = dataset.observables.get(seen.observable, {})
        medium = dataset.media.get(seen.condition.medium, Medium({}))
        if not isinstance(flux, Abundance):
            measured |= {by_column[r] for r in flux if r in by_column} - {medium.carbon_source}
    return measured


def with_small_byproducts(
    dataset: Dataset, allowed: Collection[str] = (), cache: Cache = no_cache
) -> Dataset:
    """Let the cultures secrete only what is `allowed`, what was measured, and what growth needs."""
    networks = {k: dataset.network.with_bounds(m.bounds) for k, m in dataset.media.items()}
    every = [*networks.values()] or [dataset.network]
    limits = byproduct_limits(every, [*allowed, *measured_products(dataset)], cache)
    base = with_secretion_limits(dataset.network, limits)
    media = {
        label: replace(
            dataset.media[label], bounds=_differences(base, with_secretion_limits(network, limits))
        )
        for label, network in networks.items()
    }
    was = _differences(base, dataset.network)
    return replace(dataset, network=base, media=media, open_bounds=was)


def with_needed_byproducts(dataset: Dataset, cache: Cache = no_cache) -> Dataset:
    """After a change of medium or genes, open the by-products without which nothing now grows.

    Without this, a culture that was fitted with oxygen could not ferment when it is taken away.
    """
    if not dataset.open_bounds:
        return dataset
    networks = {k: dataset.network.with_bounds(dataset.bounds_in(k)) for k in ("", *dataset.media)}
    slow = min(SLOW, SLOW_SHARE * fastest_growth(dataset.observations)) or SLOW
    stuck = [n for n in distinct_media([*networks.values()]) if not SteadyStates(n, slow).exist()]
    if not (free := [without_limits(_reopened(n, dataset.open_bounds)) for n in stuck]):
        return dataset
    limits = byproduct_limits(free, (), cache)
    limits |= {product.id: np.inf for product in fermentation_products(free, cache)}
    known = exchanges(dataset.network)
    needed = {
        e: limit
        for e, limit in limits.items()
        if limit and dataset.open_bounds.keys() & known[e].uptake.keys()
    }
    bounds = {
        r: b for r, b in dataset.open_bounds.items() if any(r in known[e].uptake for e in needed)
    }
    opened = {k: with_secretion_limits(_reopened(n, bounds), needed) for k, n in networks.items()}
    media = {
        label: replace(medium, bounds=_differences(opened[""], opened[label]))
        for label, medium in dataset.media.items()
    }
    return replace(dataset, network=opened[""], media=media)


def _reopened(network: Network, bounds: Mapping[str, tuple[float, float]]) -> Network:
    """With these bounds on exchanges, but only on the side of secretion."""
    changed = {}
    for reaction, (low, high) in bounds.items():
        j = network.column(reaction)
        secretes = entries(network.stoichiometry, j)[1][0] < 0
        changed[reaction] = (network.lower[j], high) if secretes else (low, network.upper[j])
    return network.with_bounds(changed)
