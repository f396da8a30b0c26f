from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import linprog

from etcmodel.network.cone import make_cone
from etcmodel.network.reduction import reduce_cone, unreduced
from tests.random_networks import random_network, with_family

NAMED_FLUXES = {"growth": {"R1": 1.0}, "mix": {"R2": 1.0, "R3": -2.0}}


def steady_state(reduction, cost, readings=None):
    """The cheapest fluxes up to 10, with the constraints at `readings` if there are any."""
    matrix, constraints = reduction.matrix.toarray(), len(reduction.cone.lower)
    if readings is None:
        return linprog(
            cost, A_eq=matrix[constraints:], b_eq=0 * matrix[constraints:, 0], bounds=(0, 10)
        ).x
    return linprog(cost, A_eq=matrix, b_eq=np.append(readings, 0 * matrix[constraints:, 0])).x


def check(cone, reduction, rng):
    """A random steady state expands to one of the whole cone, and the least protein is the same."""
    burden = np.exp(rng.normal(0, 2, len(cone.pooled)))
    (cost,), (choices,) = reduction.costs(burden[None])
    flux = np.maximum(steady_state(reduction, rng.normal(-0.5, 1, len(cost))), 0)
    full = reduction.expand(flux, choices)

    assert full.min() >= 0
    assert cone.balances @ full == pytest.approx(0, abs=1e-7)
    assert reduction.constraints @ flux == pytest.approx(cone.constraints @ full, abs=1e-7)
    assert reduction.enzymes(flux, choices) == pytest.approx(cone.demand @ full, abs=1e-9)
    assert cost @ flux == pytest.approx((burden * cone.pooled) @ (cone.demand @ full), abs=1e-9)
    assert full.max() <= reduction.reach @ flux * (1 + 1e-9)
    whole, readings = unreduced(cone), cone.constraints @ full
    (plain,), _ = whole.costs(burden[None])
    least = plain @ steady_state(whole, plain, readings=readings)
    assert cost @ steady_state(reduction, cost, readings=readings) == pytest.approx(least, abs=1e-6)


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("seed", range(25))
def test_a_random_network_keeps_its_steady_states_and_least_protein(seed, exact):
    cone = make_cone(random_network(seed), NAMED_FLUXES)
    reduction = reduce_cone(cone, exact)
    check(cone, reduction.shuffled(seed % 2), np.random.default_rng(seed))
    assert not exact or reduction.recipes.first.shape[0] == 0


def test_families_are_factored_and_expand_to_their_members():
    factored = 0
    for seed in range(20):
        cone = make_cone(with_family(random_network(seed, limits=seed % 2), seed), NAMED_FLUXES)
        reduction = reduce_cone(cone)
        check(cone, reduction.shuffled(seed % 4), np.random.default_rng(seed))
        factored += reduction.members.size > 0
        assert reduce_cone(cone, linear=True).members.size == 0
    assert factored >= 10


def test_yeast_becomes_small_and_its_states_expand(yeast):
    network = yeast.datasets[0].network
    cone = make_cone(network, {"growth": {network.growth: 1.0}})
    reduction = reduce_cone(cone, cache=yeast.cache)
    assert np.less(reduction.matrix.shape, (140, 750)).all()
    burden = np.exp(np.random.default_rng(0).normal(0, 1, len(cone.pooled)))
    (cost,), (choices,) = reduction.costs(burden[None])
    flux = np.maximum(steady_state(reduction, -np.ones(len(cost))), 0)  # all that can run, does
    full = reduction.expand(flux, choices)
    assert full.min() >= 0
    assert cone.balances @ full == pytest.approx(0, abs=1e-6)
    assert reduction.enzymes(flux, choices) == pytest.approx(cone.demand @ full, abs=1e-9)


def test_the_cache_is_keyed_by_what_the_reduction_depends_on():
    stored = {}

    def cache(key, compute):
        return stored.get(key) or stored.setdefault(key, compute())

    network = random_network(1, limits=False)
    named_fluxes = {"growth": {"R1": 1.0}}
    for limit in (1.0, 2.0):
        reduce_cone(make_cone(network.with_bounds({"R0": (0, limit)}), named_fluxes), cache=cache)
    assert len(stored) == 1
    reduce_cone(make_cone(network.with_bounds({"R2": (0, 0)}), named_fluxes), cache=cache)
    reduce_cone(make_cone(network, {"growth": {"R1": 2.0}}), cache=cache)
    assert len(stored) == 3
    reduce_cone(make_cone(replace(network, demand=network.demand[::-1]), named_fluxes), cache=cache)
    assert len(stored) == 4
