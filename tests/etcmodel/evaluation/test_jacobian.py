"""Derivatives against finite differences."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from etcmodel import Evaluator
from etcmodel.evaluation.outcomes import Wants
from etcmodel.study import Abundance
from solvers import EtcflowError
from tests.particles import with_saturation
from tests.random_networks import random_network, study_of


def slopes(evaluator, particle, value, wants, targets=None, step=1e-6):
    """Along a random direction: from the Jacobian, and by central differences."""
    direction = np.random.default_rng(0).normal(0, evaluator.prior.sd)
    points = particle + np.outer([0, step, -step], direction)
    tiled = None if targets is None else np.tile(targets, (3, 1))
    outcomes = evaluator.run(points, wants | Wants.DERIVATIVES, tiled)
    jacobian = outcomes.jacobian if value == "predicted" else outcomes.protein_jacobian
    _, up, down = getattr(outcomes, value)
    return jacobian[0] @ direction, (up - down) / (2 * step)


@pytest.mark.parametrize("dilution", [0.0, 0.05])
@pytest.mark.parametrize("seed", range(20))
def test_random_networks_with_caps_and_limits(seed, dilution):
    network = random_network(seed, seed % 3 > 0)
    uses = {f"use{e}": Abundance(f"E{e}") for e in np.flatnonzero(network.pooled)}
    study = study_of(network, (20, 30, 40), dilution, {"uptake": {"R0": 1.0}} | uses)
    evaluator = Evaluator(with_saturation(study, 0.8, 0.1))
    (particle,) = evaluator.prior.draw(np.random.default_rng(seed), 1)
    exact, numeric = slopes(evaluator, particle, "predicted", Wants.SCORES, step=1e-4)
    assert exact == pytest.approx(numeric, rel=2e-3, abs=3e-5)


def test_an_abundance_outside_the_pool_is_refused():
    """E3's use is 0.0017 or its cap of 0.0042, at the same growth and the same protein."""
    study = study_of(random_network(19), observables={"use": Abundance("E3")})
    with pytest.raises(EtcflowError, match="abundance of E3 cannot be scored"):
        Evaluator(study)


@pytest.mark.parametrize("sd", [0.2, 1.0, 3.0])
def test_protein_needed_has_a_gradient_even_where_nothing_grows(demo, sd):
    evaluator = Evaluator(demo)
    (particle,) = replace(demo.prior, sd=sd * demo.prior.sd).draw(np.random.default_rng(1), 1)
    seen = demo.observations
    targets = np.where(seen["driver"], np.maximum(seen["observed"], 0.01), np.nan)
    exact, numeric = slopes(evaluator, particle, "protein", Wants.PROTEIN, targets, step=1e-5)
    first = ~seen.duplicated(["dataset", "temperature"])
    assert exact[first] == pytest.approx(numeric[first], rel=1e-3, abs=1e-3)
    assert (exact[first] != 0).all()


def test_protein_needed_for_the_predictions_is_the_pool(demo):
    evaluator = Evaluator(demo.select(["aerobic"]))
    particle = demo.prior.mean[None]
    predicted = evaluator.run(particle).predicted
    protein = evaluator.run(particle, Wants.PROTEIN, predicted).protein
    assert (predicted > 0).any()
    assert protein[predicted > 0] == pytest.approx(0, abs=1e-7)


def test_yeast_through_the_python_interface(yeast, shared_dir):
    fitted = pd.read_parquet(shared_dir / "reference/particles.parquet").loc[["fitted0"]]
    evaluator = Evaluator(yeast)
    result = evaluator.evaluate(fitted, derivatives=True)
    for name in result.derivatives.abs().sum().nlargest(3).index:
        up, down = (
            evaluator.evaluate(fitted.assign(**{name: fitted[name] + step})).predictions[
                "predicted"
            ]
            for step in (1e-4, -1e-4)
        )
        numeric = ((up - down) / 2e-4).to_numpy()
        assert result.derivatives[name].to_numpy() == pytest.approx(numeric, rel=1e-3, abs=1e-3)
        assert np.abs(numeric).max() > 0.1
