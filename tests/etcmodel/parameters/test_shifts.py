import numpy as np
import pytest

from etcmodel import Evaluator
from etcmodel.evaluation.outcomes import Wants
from etcmodel.parameters.shifts import ShiftSettings


@pytest.fixture(scope="module")
def near(demo):
    """A study with a least gap, and a particle in which every other Topt is near its Tm."""
    study = demo.select(["aerobic"])
    study = study.with_block(ShiftSettings(least_gap=5).block(study.enzymes, study.datasets))
    prior, particle = study.prior, study.prior.mean.copy()
    tm, topt = (prior.where(kind)[::2] for kind in ("Tm", "Topt"))
    particle[topt] = particle[tm] - np.linspace(0.1, 8, len(tm))
    particle[prior.names.index("shift_Topt")] = 2.0
    return study, particle


def test_the_least_gap_opens_narrow_gaps_and_leaves_wide_ones(near):
    study, particle = near
    before = particle[study.prior.where("Tm")] - particle[study.prior.where("Topt")]
    curves = study.space.traits(particle).curves
    gaps, wide = curves.tm - curves.topt, before > 14
    assert gaps.min() == pytest.approx(5) and wide.any()
    np.testing.assert_allclose(gaps[wide], before[wide] * np.exp(-2 / 15), rtol=0.01)


def test_derivatives_pass_through_the_least_gap(near):
    study, particle = near
    direction = np.random.default_rng(0).normal(0, study.prior.sd)
    points = particle + np.outer([0, 1e-6, -1e-6], direction)
    found = Evaluator(study).run(points, Wants.SCORES | Wants.DERIVATIVES)
    numeric = (found.predicted[1] - found.predicted[2]) / 2e-6
    assert np.abs(numeric).max() > 0.01
    assert found.jacobian[0] @ direction == pytest.approx(numeric, rel=1e-3, abs=1e-5)
