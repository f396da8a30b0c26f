import numpy as np
import pandas as pd
import pytest

from etcmodel import Evaluator
from etcmodel.analysis.enzymes.rescue_search import (
    LEAST_GAIN,
    EnzymeChange,
    growth_with,
    leading_gains,
)


def assert_the_search_is_exact(trial, simulator, particle):
    every = np.arange(len(simulator.study.enzymes))
    growth = growth_with(trial, every, simulator, particle)
    gains, found = growth[1:] - growth[0], leading_gains(trial, every, simulator, particle)
    best = [e for e in np.argsort(-gains)[:5] if gains[e] > 2 * LEAST_GAIN]
    np.testing.assert_allclose(found[best], gains[best], atol=1e-8)
    assert (found <= np.maximum(gains, 0) + 1e-8).all()
    return len(best)


@pytest.mark.parametrize("change", ["tm", "tm-topt", "burden"])
def test_the_search_finds_the_best_five(demo, change):
    simulator, rng = Evaluator(demo).simulator, np.random.default_rng(0)
    checked = sum(
        assert_the_search_is_exact(
            EnzymeChange("aerobic", rng.uniform(15, 48), change, 10), simulator, p
        )
        for p in demo.prior.draw(rng, 30)
    )
    assert checked > 50


def test_the_search_is_exact_on_yeast(yeast, shared_dir):
    particles = pd.read_parquet(shared_dir / "reference" / "particles.parquet")
    particle = particles[list(yeast.prior.names)].to_numpy()[19]
    simulator = Evaluator(yeast.select(["aerobic"])).simulator
    assert (
        assert_the_search_is_exact(EnzymeChange("aerobic", 41, "tm", 10), simulator, particle) == 5
    )
