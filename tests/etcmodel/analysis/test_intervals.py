import numpy as np
import pytest

from etcmodel.analysis.intervals import interval


def test_a_small_ensembles_interval_covers_ninety_percent():
    draws = np.random.default_rng(0).normal(size=(21, 20_000))
    ends = interval(draws[1:])
    assert np.mean((ends["low"] < draws[0]) & (draws[0] < ends["high"])) == pytest.approx(
        0.9, abs=0.01
    )


def test_a_measurements_interval_adds_its_noise():
    ends = interval(np.random.default_rng(0).normal(0, 3, (4000, 1)), sd=4.0)
    assert ends["high"][0] == pytest.approx(1.645 * 5, rel=0.02)
