import numpy as np
import pandas as pd
import pytest

from etcmodel import Evaluator
from etcmodel.analysis.answers import answer
from etcmodel.analysis.claims import (
    Claims,
    MeasuredGrowth,
    describe_misfits,
    describe_search,
    joint_cautions,
    judge_agreement,
)
from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.misfit import misfit_of
from etcmodel.report import enzymes
from tests.ensembles import ensemble, near_truth, with_growth

WHOLE = {14: 0.1, 20: 0.2, 27: 0.34, 33: 0.41, 38: 0.35, 42: 0.15}


def measured(demo, rates, sd=0.008):
    return MeasuredGrowth(with_growth(demo, rates, sd).datasets[0])


@pytest.mark.parametrize(
    ("rates", "optimum", "words"),
    [
        ({14: 0.1, 20: 0.2, 24: 0.28}, 23, "beyond the data: growth is fastest at 24 °C, the hot"),
        ({38: 0.35, 40: 0.28, 42: 0.15}, 38, "beyond the data: growth is fastest at 38 °C, the co"),
        ({25: 0.3, 30: 0.39}, 28, "beyond the data"),
        ({30: 0.39}, 30, "only at 30 °C"),
        ({25: 0.3, 30: 0.305, 35: 0.298}, 30, "only by noise"),
        ({20: 0.0, 30: 0.0, 40: 0.0}, 30, "nothing grew"),
        ({20: 0.2, 30: 0.39, 33: 0.41, 35: 0.405}, 33, "from 33 to 35 °C, growth falls by no more"),
        ({14: 0.1, 20: 0.2, 24: 0.28, 44: 0.03}, 30, "nothing was measured between 24 and 44"),
        (WHOLE, 45, "the model peaks outside"),
    ],
)
def test_data_that_show_no_peak_support_no_optimum(demo, rates, optimum, words):
    assert words in measured(demo, rates).why_no_optimum(optimum)


@pytest.mark.parametrize("rates", [WHOLE, {25: 0.3, 32: 0.4, 40: "<0.01"}])
def test_data_that_show_a_peak_support_one(demo, rates):
    assert measured(demo, rates).why_no_optimum(32.5) == ""


@pytest.mark.parametrize("count", [3, 8, 100])
def test_noise_on_flat_data_is_seldom_taken_for_a_peak(demo, count):
    rng, celsius = np.random.default_rng(count), np.linspace(25, 40, count)
    curves = (dict(zip(celsius, rng.normal(0.3, 0.008, count), strict=True)) for _ in range(200))
    assert np.mean([not measured(demo, rates).why_no_optimum(32) for rates in curves]) < 0.05


def test_an_upper_limit_needs_data_that_fall_and_reach_it(demo):
    assert "no fall" in measured(demo, {14: 0.1, 24: 0.28}).why_no_upper_limit(20)
    assert "extrapolates to 45.0 °C" in measured(demo, WHOLE).why_no_upper_limit(45)
    assert measured(demo, WHOLE | {46: 0}).why_no_upper_limit(45) == ""


def test_one_temperature_gives_no_answer_about_another(demo):
    answers = answer(ensemble(with_growth(demo, {30: 0.39}), 5))
    assert answers.cardinal_temperatures["extrapolated"].all()
    assert set(answers.limiting_enzymes["temperature"]) == {30}
    assert set(answers.drop_causes["temperature"]) == {30}
    limits, optimum, _ = enzymes.headlines(answers)
    assert "at 30 °C" in limits.question
    assert optimum.answer == "The data do not locate the optimum"
    assert "Growth ends" not in optimum.detail
    assert set(enzymes.sections(answers)[1].blocks[1].frame.iloc[0, 1:]) == {
        "not stated: see below"
    }


@pytest.mark.parametrize("dead", [0, 0.003, "<0.01"])
def test_nothing_limits_growth_where_none_was_measured(demo, dead):
    """These particles still grow at 43 °C, as a fit to such data may."""
    study = with_growth(demo, {20: 0.2, 30: 0.39, 35: 0.4, 43: dead, 50: dead})
    answers = answer(ensemble(study, 5))
    assert answers.growth_curve.set_index("temperature").loc[43, "growing"] == 5
    assert set(answers.limiting_enzymes["temperature"]) == {20, 30, 35}
    assert "at 35 °C" in enzymes.headlines(answers)[0].question
    assert "Measured growth ends between 35 and 43 °C" in enzymes.headlines(answers)[1].detail
    assert answers.exchanges.query("temperature > 35")["carbon_share"].isna().all()


@pytest.mark.parametrize("members", [1, 2, 4])
def test_too_few_members_give_no_interval_and_no_share(demo, members):
    answers = answer(ensemble(demo.select(["aerobic"]), members))
    for table in answers.tables().values():
        assert table.filter(regex="low$|high$|^first|^top_five").isna().all(axis=None)
    assert answers.constrained_parameters[["sd", "sd_ratio"]].isna().all(axis=None)
    assert answers.growth_curve["median"].notna().all()
    cards = enzymes.headlines(answers)
    assert "%" not in " ".join(map(str, cards)) and cards[1].answer.startswith("Perhaps 3")


@pytest.mark.parametrize(
    ("claims", "words"),
    [
        (Claims(64, True, False), "so they are no posterior"),
        (Claims(64, False, False), "gives no posterior"),
        (Claims(2, True), "No interval or share"),
        (Claims(9, True), "holds about 80%"),
        (Claims(64, True, misfits=("growth is off",)), "misses the data: growth is off"),
    ],
)
def test_each_weakness_is_said_and_names_no_enzyme(claims, words):
    (caution,) = claims.cautions()
    assert words in caution and not claims.may_name(1.0, claims.members)
    assert Claims.of(claims.applied_to(pd.DataFrame({"median": [1.0]}))) == claims


@pytest.mark.parametrize("finished", [True, False])
def test_a_misfit_is_laid_to_the_search_only_while_that_is_unfinished(finished):
    caution = Claims(64, True, finished, ("growth is off",)).cautions()[0]
    assert ("The search may not have gone far enough" in caution) != finished


def test_a_sound_posterior_needs_no_caution():
    sound = Claims(64, True)
    assert not sound.cautions() and sound.interval == "90% interval"
    assert list(sound.may_name([0.95, 0.8, 1.0], [64, 64, 6])) == [True, False, False]
    assert joint_cautions({"a": sound, "b": Claims(64)})[0].startswith("b: This method")
    assert "2 of 6 members were left out" in describe_search(6, 2, 100, 0)[0]


@pytest.mark.parametrize(
    ("auc", "finished", "verdict"),
    [
        (0.55, True, "agree"),
        (0.99, True, "disagree"),
        (0.7, True, "cannot tell"),
        (np.nan, True, "cannot tell"),
        (0.55, False, "cannot tell"),
    ],
)
def test_the_verdict_on_two_runs_allows_for_luck(auc, finished, verdict):
    assert judge_agreement(auc, 0.78, [Claims(20, True, finished)])[0] == verdict


def test_small_growth_rates_do_not_hide_behind_large_fluxes(demo):
    """Pooled, these predictions have an R² above 0.99."""
    rows = demo.observations.head(4).assign(
        observable=["growth", "glucose"] * 2, observed=[0.49, 10, 0.4, 20], sd=[0.02, 1] * 2
    )
    predicted = np.array([[0.05, 10, 0.4, 21.0]] * 2 + [[9.0] * 4, [0.0] * 4, [np.nan] * 4])
    misfit = misfit_of(rows, predicted, np.zeros(predicted.shape, np.int8))
    growth, glucose = misfit.set_index("observable").loc[["growth", "glucose"]].itertuples()
    assert growth.worst_sigmas == pytest.approx(-22)
    assert growth.rms_sigmas == pytest.approx(22 / np.sqrt(2)) and glucose.rms_sigmas < 4
    text = describe_misfits(misfit)[0]
    assert text.startswith("growth in dataset aerobic is off by 22.0 σ at") and "15.6 σ" in text


def test_an_ensemble_finds_its_own_misfit_and_hands_on_its_origin(demo):
    assert not Ensemble(Evaluator(demo), near_truth(demo, 1)).claims.misfits
    slower = with_growth(demo, {t: rate / 2 for t, rate in WHOLE.items()})
    members = Ensemble(Evaluator(slower), near_truth(demo, 3), True, False, notices=["Edited."])
    claims = members.thinned(2).claims
    assert (claims.posterior, claims.finished, claims.notices) == (True, False, ("Edited.",))
    assert claims.cautions()[0].startswith("The model misses the data: growth in dataset aerobic")
