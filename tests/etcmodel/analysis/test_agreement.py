import numpy as np
import pytest

from etcmodel.analysis.agreement import separation
from etcmodel.prior import Prior
from solvers.errors import EtcflowError

PRIOR = Prior(tuple(f"p{k}" for k in range(600)), np.full(600, 300.0), np.full(600, 5.0))


def ensemble(seed, shift=0.0, count=100):
    """Only three of the parameters are constrained."""
    particles = PRIOR.draw(np.random.default_rng(seed), count)
    particles[:, :3] = 290 + shift + (particles[:, :3] - 300) / 10
    return particles


def test_samples_of_one_distribution_cannot_be_told_apart():
    areas = [separation(ensemble(seed), ensemble(seed + 10), PRIOR) for seed in range(5)]
    assert max(areas) < 0.65 and np.mean(areas) == pytest.approx(0.5, abs=0.06)


def test_a_shift_in_a_few_constrained_parameters_is_seen():
    assert separation(ensemble(0), ensemble(1, shift=1.0, count=40), PRIOR) > 0.9


def test_collapsed_ensembles():
    one, other = (np.repeat(ensemble(seed, count=1), 10, axis=0) for seed in (0, 1))
    assert separation(one, other, PRIOR) == 1
    assert separation(one, one, PRIOR) == pytest.approx(0.5)


def test_too_few_particles():
    with pytest.raises(EtcflowError, match="needs 5 particles in each, not 3 and 100"):
        separation(ensemble(0, count=3), ensemble(1), PRIOR)


def test_twins_from_one_seed_neither_hide_a_difference_nor_make_one():
    rng = np.random.default_rng(0)
    prior = Prior(tuple(map(str, range(30))), np.zeros(30), np.ones(30))
    first = rng.normal(size=(40, 30))
    twins = rng.permutation(first + rng.normal(0, 0.01, first.shape))
    assert separation(first, twins, prior) < 0.2
    assert abs(separation(first, twins, prior, paired=True) - 0.5) < 0.1
    twins[:, 0] += 1.5
    assert separation(first, twins, prior, paired=True) > 0.65
