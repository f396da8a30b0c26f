"""A learned model error in the analyses, on two datasets that contradict each other."""

from dataclasses import replace

import numpy as np
import pytest

from etcmodel import Evaluator
from etcmodel.analysis.answers import answer
from etcmodel.analysis.discrepancy import corrected_observations
from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.inference_data import to_arviz
from etcmodel.analysis.validation import leave_one_out
from etcmodel.analysis.what_if import Scenario, predict, what_if
from etcmodel.inference.search import infer
from etcmodel.report import enzymes


@pytest.fixture(scope="module")
def fitted(demo):
    aerobic = replace(demo.dataset("aerobic"), learns_error=True)
    slower = tuple(replace(seen, value=0.6 * seen.value) for seen in aerobic.observations)
    study = replace(demo, datasets=(aerobic, replace(aerobic, name="slow", observations=slower)))
    evaluator = Evaluator(study)
    return Ensemble(evaluator, infer(evaluator, population=6).particles, posterior=True)


def test_intervals_hold_both_datasets_and_the_misfit_still_shows(fitted):
    for dataset in fitted.study.datasets:
        celsius, rates = np.array([(o.condition.celsius, o.value) for o in dataset.observations]).T
        table = predict(fitted, celsius, dataset.name)
        assert ((table["measured_low"] <= rates) & (rates <= table["measured_high"])).mean() >= 0.9
        assert (table["median"] - rates).abs().max() < 0.1 * rates.max()
    assert fitted.claims.misfits and "aerobic, slow allow for that" in fitted.claims.cautions()[0]


def test_a_scenario_keeps_the_discrepancy(fitted):
    same = what_if(fitted, Scenario(tm_shifts={"FBA1": 0.0}), [25, 38], "slow")
    assert not same.filter(like="change_").any(axis=None)
    assert same["before_median"].equals(predict(fitted, [25, 38], "slow")["median"])
    lethal = what_if(fitted, Scenario(knockouts=["ENO2", "FAS1"]), [25, 38], "slow")
    assert not lethal.filter(like="after_").any(axis=None)


def test_the_peak_is_the_corrected_one_and_stands_beside_the_prior_s(fitted):
    answers = answer(fitted)
    peaks = answers.cardinal_temperatures.query("quantity == 'peak_growth'")
    for peak, dataset in zip(peaks.itertuples(), fitted.study.datasets, strict=True):
        fastest = max(seen.value for seen in dataset.observations)
        assert peak.low <= 1.02 * fastest and fastest <= peak.high
    assert peaks["high"].iloc[1] < peaks["median"].iloc[0]
    assert peaks["prior_median"].nunique() == 1  # The prior alone has no discrepancy.
    assert (answers.growth_curve[["low", "measured_low"]] >= 0).all(axis=None)
    limits, optimum, _ = enzymes.headlines(answers)
    assert "prior alone" in limits.detail and "The prior alone gives" in optimum.detail


def test_particles_that_are_no_posterior_are_not_corrected(fitted):
    plain = Ensemble(fitted.evaluator, fitted.particles)
    fast, slow = (predict(plain, 30, name)["median"] for name in ("aerobic", "slow"))
    assert fast.equals(slow) and "do not allow" in plain.claims.cautions()[0]


def test_validation_allows_for_the_error_but_not_for_what_was_left_out(fitted):
    table = leave_one_out(fitted, {"slow": fitted})
    unseen, seen = (table[table["source"] == source] for source in ("left out", "fitted"))
    assert seen["covered"].mean() >= 0.9
    assert (unseen["measured_high"] - unseen["high"]).max() > 3 * unseen["sd"].max()

    observations = fitted.study.observations
    predicted, slow = (
        fitted.evaluator.run(fitted.particles).predicted,
        observations["dataset"] == "slow",
    )
    as_media = observations.assign(medium=observations["dataset"], dataset="both")
    for rows in (observations, as_media):
        changed = rows.assign(observed=rows["observed"].mask(slow, 9.0))
        found = [corrected_observations(r, predicted, 4, slow.to_numpy()) for r in (rows, changed)]
        np.testing.assert_array_equal(*found)
        assert (found[0].values != predicted)[..., slow].mean() > 0.9


def test_arviz_gets_the_error_in_its_predictions_and_likelihoods(fitted):
    particles = fitted.study.frame(fitted.particles)
    predictions = fitted.evaluator.evaluate(particles).predictions
    found = to_arviz(fitted.study, particles, predictions, fitted.claims)
    observed, likelihood = found.observed_data["measured"], fitted.study.likelihood
    alone = predictions["predicted"].to_numpy().reshape(len(particles), -1)
    missed = np.abs(found.posterior_predictive["measured"].mean("draw") - observed).mean()
    assert missed < 0.4 * np.abs(alone.mean(axis=0) - likelihood.observed).mean()
    assert found.log_likelihood["measured"].mean() > 1 > likelihood.log_densities(alone).mean()
