from dataclasses import replace

import numpy as np
import pytest

from etcmodel import Evaluator
from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.enzymes.causes import drop_causes
from tests.ensembles import ensemble, near_truth, predict
from tests.particles import thermal_of


def test_the_causes_sum_to_the_drop(demo):
    members, celsius = ensemble(demo, 4), [14.0, 33.0, 42.0]
    means = drop_causes(members, "aerobic", celsius, 33.0).pivot(
        index="temperature", columns="cause", values="mean"
    )
    growth = predict(demo, members.particles, celsius).mean(axis=0)
    np.testing.assert_allclose(means["total"], growth[1] - growth, atol=1e-9)
    np.testing.assert_allclose(means.drop(columns="total").sum(axis=1), means["total"], atol=1e-12)
    assert means.loc[14, "rate"] > 0.95 * means.loc[14, "total"]
    assert means.loc[14, "maintenance"] < 0 < means.loc[42, "maintenance"]
    assert means.loc[42, "unfolding"] > means.loc[42, "rate"] > 0


def test_two_causes_split_their_joint_effect_evenly(demo):
    """With nothing melting, the four corners can be evaluated by holding maintenance constant."""
    particle, data = near_truth(demo, 1), demo.dataset("aerobic")
    thermal_of(demo.prior, particle)[..., 0] = 340
    corner = {}
    for upkeep in (33, 42):
        held = replace(data.maintenance, base=data.maintenance.flux(upkeep), step=0)
        study = replace(demo, datasets=(replace(data, maintenance=held),))
        corner[upkeep] = predict(study, particle, [33, 42])[0]
    table = drop_causes(Ensemble(Evaluator(demo), particle), "aerobic", [42], 33).set_index("cause")
    assert table["mean"]["maintenance"] == pytest.approx(np.mean(corner[33] - corner[42]), abs=1e-5)
    assert table["mean"]["unfolding"] == pytest.approx(0, abs=1e-5)
    assert table["alone"]["rate"] == pytest.approx(corner[33][1], abs=1e-5)
