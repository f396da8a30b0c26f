from dataclasses import replace

import numpy as np
import pytest

from etcmodel import Evaluator
from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.enzymes.identifiability import constrained_directions, constrained_parameters
from etcmodel.study import Abundance, Condition, Observation
from tests.ensembles import ensemble, near_truth
from tests.particles import with_saturation


@pytest.fixture(scope="module")
def cut(demo):
    """A prior as wide as yeast's, which Tm > Topt cuts hard."""
    prior = replace(demo.prior, sd=np.tile([6.0, 13.0, 2000.0], len(demo.enzymes)))
    return Evaluator(demo.with_prior(prior.mean, prior.sd))


def test_the_prior_is_the_restricted_one(cut):
    draws = Ensemble(cut, cut.prior.draw(np.random.default_rng(0), 20_000), True)
    table = constrained_parameters(draws)
    assert table["shift"].abs().max() < 0.03
    np.testing.assert_allclose(table["sd_ratio"], 1, atol=0.02)
    assert not table["constrained"].any()


def test_small_ensembles_from_the_prior_rarely_show_a_constraint(cut):
    draws = (cut.prior.draw(np.random.default_rng(seed), 12) for seed in range(40))
    tables = [constrained_parameters(Ensemble(cut, d, True)) for d in draws]
    assert all(table["sd_ratio"].min() < 0.7 for table in tables)  # a plain cut would be fooled
    assert sum(table["constrained"].any() for table in tables) <= 5


@pytest.mark.parametrize("independent", [True, False])
def test_a_narrowed_and_a_moved_parameter_are_found(demo, independent):
    rng = np.random.default_rng(1)
    draws = demo.frame(demo.prior.draw(rng, 64))
    if not independent:  # descent from one ancestor shrinks every parameter alike
        draws = 0.5 * draws + 0.5 * draws.iloc[0]
    draws["ENO2_dCpt"] = rng.normal(-5000, 100, 64)
    draws["COX1_Tm"] += 12
    table = constrained_parameters(Ensemble(Evaluator(demo), draws, independent))
    assert set(table.loc[table["constrained"], "parameter"]) == {"ENO2_dCpt", "COX1_Tm"}


def test_a_fitted_saturation_factor_is_listed(demo):
    study = with_saturation(demo, 1.0, 1.0)
    draws = study.prior.draw(np.random.default_rng(0), 30)
    draws[:, -1] = np.linspace(0.99, 1.01, 30)
    first = constrained_parameters(Ensemble(Evaluator(study), draws, True)).iloc[0]
    assert (first["label"], first["constrained"]) == ("saturation", True)
    assert first["prior_mean"] == pytest.approx(1.2876, abs=0.01)  # of a normal cut at zero


def test_singular_values_match_finite_differences(demo):
    data = demo.dataset("aerobic")
    ceilings = {"ENO2": 1e-4, "FAS1": 1.0}  # the first is passed, and the second is not
    seen = tuple(Observation(Condition(20.0), name, v, 0.2) for name, v in ceilings.items())
    kinds = {name: Abundance(name) for name in ceilings}
    data = replace(data, observations=data.observations + seen, observables=kinds)
    study = replace(demo, datasets=(data,))
    members, steps = ensemble(study, 1), 1e-5 * np.diag(study.prior.sd)
    up, down = (members.evaluator.run(near_truth(study, 1) + s).predicted for s in (steps, -steps))
    for predicted in (up, down):
        predicted[:, -2:] = np.log10(np.maximum(predicted[:, -2:], list(ceilings.values())))
    jacobian = (up - down) / 2e-5 / study.observations["sd"].to_numpy()
    vectors, expected, _ = np.linalg.svd(jacobian)
    table = constrained_directions(members)
    np.testing.assert_allclose(table["singular_median"], expected, rtol=1e-3, atol=1e-3)
    assert table["constrained"].sum() == (expected > 1).sum()
    heaviest = study.prior.names[np.abs(vectors[:, 0]).argmax()]
    assert table["leading"][0].startswith(heaviest.replace("_", " "))
