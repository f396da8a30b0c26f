import numpy as np
import pytest

from etcmodel.network.cone import make_cone
from etcmodel.network.reduction import reduce_cone
from tests.random_networks import random_network


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("seed", range(25))
def test_every_column_is_the_sum_that_it_stands_for(seed, exact):
    network = random_network(seed)
    cone = make_cone(network, {"growth": {"R1": 1.0}, "mix": {"R2": 1.0, "R3": -2.0}})
    reduction = reduce_cone(cone, exact)
    rng = np.random.default_rng(seed)
    burden = np.exp(rng.normal(0, 2, len(network.enzymes)))
    (cost,), (choices,) = reduction.costs(burden[None])
    flux = rng.random(len(cost))
    full = reduction.expand(flux, choices)

    assert full.min() >= 0
    assert cost @ flux == pytest.approx(burden @ (cone.pool_demand @ full))
    assert reduction.gauges @ flux == pytest.approx(cone.gauges @ full)
    assert full.max() <= reduction.reach @ flux * (1 + 1e-12)
    # What is left unbalanced is exactly what the remaining rows hold.
    left = (reduction.matrix @ flux)[len(cone.lower) :]
    assert np.abs(cone.balances @ full).sum() == pytest.approx(np.abs(left).sum())
    assert not exact or reduction.options.shape[0] == 0


def test_the_cache_is_keyed_by_what_the_reduction_depends_on():
    stored = {}

    def cache(key, compute):
        return stored.get(key) or stored.setdefault(key, compute())

    network = random_network(1, limits=False)
    meters = {"growth": {"R1": 1.0}}
    for limit in (1.0, 2.0):
        reduce_cone(make_cone(network.with_bounds({"R0": (0, limit)}), meters), cache=cache)
    assert len(stored) == 1
    reduce_cone(make_cone(network.with_bounds({"R2": (0, 0)}), meters), cache=cache)
    reduce_cone(make_cone(network, {"growth": {"R1": 2.0}}), cache=cache)
    assert len(stored) == 3
