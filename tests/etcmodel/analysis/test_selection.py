import numpy as np
import pandas as pd
import pytest

from etcmodel.analysis.selection import select

R2 = pd.Series([*np.linspace(0, 0.99, 100), np.nan], index=np.arange(101) + 1000)
POPULATION = np.array([1050, 1003])


def test_takes_every_particle_ever_above_the_threshold():
    chosen = select(R2, POPULATION, 0.705)
    assert chosen.ids.tolist() == list(range(1071, 1100))
    assert not chosen.below_threshold


@pytest.mark.parametrize(("threshold", "words"), [(0.995, "none has"), (0.965, "only 3 have")])
def test_falls_back_on_the_best_and_says_so(threshold, words):
    chosen = select(R2, POPULATION, threshold)
    assert chosen.ids.tolist() == list(range(1080, 1100))
    assert chosen.below_threshold
    assert f"{words} R² > {threshold}" in chosen.description


def test_a_failed_particle_is_never_among_the_best():
    assert select(R2.tail(3), POPULATION, 2).ids.tolist() == [1098, 1099]


def test_an_ensemble_is_not_cut():
    assert select(R2, POPULATION, None).ids.tolist() == [1003, 1050]


def test_samples_are_repeatable_and_nested():
    chosen = select(R2, POPULATION, 0.1)
    assert len(set(chosen.sample())) == 20
    assert set(chosen.sample(5)) < set(chosen.sample(20)) < set(chosen.sample(999))
