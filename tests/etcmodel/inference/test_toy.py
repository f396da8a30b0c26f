"""Figure 3 of Pettersen and Almaas 2023."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from etcmodel.evaluation.outcomes import Wants
from etcmodel.inference.search import infer
from etcmodel.inference.toy import GENERATIONS, OPTIMA, OPTIONS, Toy


def final(name, seed):
    return infer(Toy(), name, seed, GENERATIONS, **OPTIONS[name]).particles.to_numpy()


def test_the_score_is_equation_1_and_the_jacobian_its_own():
    points = np.random.default_rng(0).normal(size=(20, 2))
    outcomes = Toy().run(points, Wants.SCORES | Wants.DERIVATIVES)
    expected = 1 / (1 + cdist(points, OPTIMA, "sqeuclidean").prod(axis=1))
    np.testing.assert_allclose(outcomes.r2, expected)
    step = np.array([1e-7, -2e-7])
    change = Toy().run(points + step).predicted - outcomes.predicted
    np.testing.assert_allclose([j @ step for j in outcomes.jacobian], change, atol=1e-12)


def test_each_smc_abc_seed_collapses_to_a_point_of_its_own():
    populations = [final("smc-abc", seed) for seed in range(4)]
    assert max(pdist(population).max() for population in populations) < 1e-3
    points = np.array([population[0] for population in populations])
    assert pdist(points).min() > 0.05
    missed = cdist(points, OPTIMA).min(axis=1)
    assert missed.min() < 0.02 and missed.max() > 0.1


@pytest.mark.parametrize("name", ["crowding-de", "adaptive-de", "gauss-newton"])
@pytest.mark.parametrize("seed", range(4))
def test_the_other_methods_hold_both_optima(name, seed):
    distances = cdist(final(name, seed), OPTIMA)
    assert (distances.min(axis=0) < 0.1).all()
    assert np.bincount(distances.argmin(axis=1)).min() >= 8
