"""Networks that strain the elimination's arithmetic and its searches."""

import numpy as np
import pytest

from tests.random_networks import network_of, optimum, simulated_growth


@pytest.mark.parametrize("seed", range(60))
def test_rounding_in_a_conserved_pool_forbids_nothing(seed):
    """Growth turns over much of two carriers and a trace of a third, which cancel in decimals."""
    rng = np.random.default_rng(seed)
    carriers = list(range(1, rng.integers(4, 9)))
    much, trace = round(rng.uniform(20, 80), 2), rng.integers(1, 999) / 10 ** rng.integers(5, 8)
    a, b, c = rng.permutation(carriers)[:3].tolist()
    columns = [{0: 1}, {0: -1, a: -round(much + trace, 7), b: much, c: trace}]
    steps = [{i: -1, i % len(carriers) + 1: 1} for i in carriers]
    for _ in range(rng.integers(0, 3 * len(carriers))):
        x, y, z = rng.permutation(carriers)[:3].tolist()
        steps.append([{x: -1, y: 1}, {x: -1, y: -1, z: 2}, {x: -2, y: 1, z: 1}][rng.integers(3)])
    columns += [{0: -0.01 * rng.integers(1, 9), **step} for step in steps]
    network = network_of(columns, np.arange(len(columns)) % 5)
    assert simulated_growth(network) == pytest.approx(optimum(network, np.ones(5), "R1", 1))


def test_a_trace_that_was_never_a_difference_is_kept():
    columns = [{0: 1}, {0: -60, 1: -1e-11}, {0: -1, 1: 1}]
    slowed = simulated_growth(network_of(columns, [0, 0, 1]), np.log([1, 61e11]))
    assert slowed == pytest.approx(0.1 / 0.122)


def test_hundreds_of_isozymes():
    network = network_of([{0: 1}, {1: -1}, *[{0: -1, 1: 1}] * 500], range(502))
    log_burden = np.random.default_rng(0).normal(2, 1, 502)
    costs = 1e-3 * np.exp([*log_burden[:2], log_burden[2:].min()])
    assert simulated_growth(network, log_burden) == pytest.approx(0.1 / costs.sum())
