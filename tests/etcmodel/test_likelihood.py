import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from etcmodel import Evaluator
from etcmodel.evaluation.scores import Scorer
from etcmodel.inference.search import infer
from etcmodel.likelihood import Likelihood
from etcmodel.status import Status
from tests.study_files import small_study

DEFAULTS = {"dataset": "d", "observable": "growth", "sd": 0.1, "ceiling": False, "relation": "="}


def observations(observed, pooled=False, **columns):
    return pd.DataFrame({**DEFAULTS, "observed": observed, "pooled": pooled, **columns})


def alive(predicted):
    return np.zeros(np.shape(predicted), np.int8)


def test_the_log_density_is_that_of_independent_normals():
    likelihood = Likelihood(observations([0.2, 0.4], sd=[0.1, 0.3]))
    expected = norm.logpdf([0.2, 0.4], [0.25, 0.1], [0.1, 0.3]).sum()
    assert likelihood.log_density(np.array([0.25, 0.1])) == pytest.approx(expected)


def test_a_limit_counts_only_on_the_side_that_it_rules_out():
    likelihood = Likelihood(observations([0.2, 0.2], relation=["<", ">"]))
    predicted = np.array([[0.0, 0.5], [0.5, 0.0]])
    assert likelihood.residuals(predicted) == pytest.approx(np.array([[0, 0], [3, -2]]))
    assert likelihood.slopes(predicted[0]).tolist() == [0, 0]
    assert likelihood.covered(predicted[0], predicted[0]).all()
    assert not likelihood.covered(predicted[1], predicted[1]).any()


def test_slopes_match_finite_differences():
    table = observations([0.2, 0.2, 1.0, 1.0], ceiling=[False, False, True, True])
    likelihood, predicted = Likelihood(table), np.array([0.1, 0.3, 0.5, 3.0])
    numeric = (likelihood.residuals(predicted + 1e-7) - likelihood.residuals(predicted)) / 1e-7
    assert likelihood.slopes(predicted) == pytest.approx(numeric, rel=1e-5)


def test_an_abundance_s_noise_is_in_log10():
    likelihood = Likelihood(observations([5.0, 5.0], ceiling=[False, True]))
    draws = likelihood.draw(np.full((5000, 2), 5.0), np.random.default_rng(0))
    assert [draws[:, 0].std(), np.log10(draws[:, 1]).std()] == pytest.approx([0.1, 0.1], rel=0.05)


def test_scores_are_r2_and_a_dead_culture_explains_no_abundance():
    table = observations(
        [1.0, 2.0, 3.0, 0.1, 1.0, 10.0],
        dataset=["rates"] * 3 + ["proteome"] * 3,
        observable=["growth"] * 3 + ["E1", "E2", "E3"],
        ceiling=[False] * 3 + [True] * 3,
    )
    predicted = np.array([[1.0, 2.0, 4.0, 0.0, 10.0, 5.0], [0.0] * 6])
    status = np.repeat([[Status.OPTIMAL], [Status.WASHOUT]], 6, axis=1)
    scores, r2 = Scorer(table)(predicted, status)
    assert scores == pytest.approx(np.array([[0.5, 0.5], [-6.0, 0.0]]))
    assert r2 == pytest.approx([0.5, -3.0])
    assert Likelihood(table).residuals(predicted, status)[1, 3:] == pytest.approx([10, 0, -10])


def test_large_fluxes_do_not_hide_a_missed_growth_rate():
    columns = {"observable": ["growth"] * 2 + ["glucose"] * 2, "sd": [0.02] * 2 + [0.5] * 2}
    observed, predicted = [0.3, 0.49, 8.0, 12.0], np.array([[0.05, 0.05, 8.0, 12.0]])
    _, r2 = Scorer(observations(observed, **columns))(predicted, alive(predicted))
    _, pooled = Scorer(observations(observed, True, **columns))(predicted, alive(predicted))
    assert r2 < 0 and pooled > 0.99


@pytest.mark.parametrize("observed", [[0.3], [0.3, 0.3], [0.0, 0.0]])
def test_where_r2_is_undefined_the_score_ranks_as_the_likelihood_does(observed):
    table = observations(observed)
    predicted = np.random.default_rng(0).uniform(0, 1, (20, len(observed)))
    _, r2 = Scorer(table)(predicted, alive(predicted))
    assert (r2.argsort() == Likelihood(table).log_density(predicted).argsort()).all()


@pytest.mark.parametrize("method", ["gauss-newton", "crowding-de", "smc-abc"])
def test_one_measurement_can_be_fitted(tmp_path, method):
    study = small_study(tmp_path, dataset="sd = 0.01", table="temperature,growth\n30,0.25\n")
    evaluator = Evaluator(study)
    fit = infer(evaluator, method, population=8, generations=15)
    best = evaluator.run(fit.particles.to_numpy()).predicted[fit.r2.argmax(), 0]
    assert best == pytest.approx(0.25, abs=0.03)
