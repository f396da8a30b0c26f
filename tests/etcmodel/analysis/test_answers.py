import numpy as np
import pandas as pd
import pytest

from etcmodel import Evaluator
from etcmodel.analysis.answers import answer
from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.enzymes.causes import drop_causes
from etcmodel.network.medium import with_knockouts
from etcmodel.report import enzymes
from etcmodel.report.html import render
from etcmodel.report.page import Report
from tests.ensembles import (
    ensemble,
    fail_when,
    near_truth,
    predict,
    with_network,
    with_placeholders,
)


def page(answers):
    rendered = render(Report("", enzymes.sections(answers), "", enzymes.headlines(answers)))
    return rendered.html + "".join(rendered.figures.values())


def test_a_failed_solve_is_counted_and_is_no_number(demo, monkeypatch):
    members = ensemble(demo.select(["aerobic"]), 8)
    fail_when(monkeypatch, lambda celsius: celsius == 30)
    answers = answer(members)
    curve = answers.growth_curve.set_index("temperature")
    assert curve.loc[30, "failed"] == curve["failed"].sum() == 8
    assert curve.loc[30, ["low", "median", "high", "measured_low"]].isna().all()
    assert answers.cardinal_temperatures["median"].isna().all()
    assert 30 not in set(answers.limiting_enzymes["temperature"])
    assert answers.constrained_directions["singular_median"].isna().all()
    assert [card.answer for card in enzymes.headlines(answers)[1:]] == ["Not known"] * 2
    text = page(answers)
    assert "The solver failed 8 times" in text and "constrain 0 combinations" not in text
    causes = drop_causes(members, "aerobic", [30, 40], 33).groupby("temperature")
    assert list(causes["mean"].count()) == [0, 4] and list(causes["failed"].max()) == [8, 0]


def test_placeholders_are_never_named(demo):
    answers = answer(ensemble(with_placeholders(demo, "GDH1", "ATP1"), 12, 0.3))
    text = page(answers) + "".join(table.to_csv() for table in answers.tables().values())
    assert "FAS1" in text and "GDH1" not in text and "ATP1" not in text
    assert "lies with no named enzyme" in text


def test_an_ensemble_that_never_grows_says_so(demo):
    dead = with_knockouts(demo.dataset("aerobic").network, ["ENO2", "FAS1"])
    answers = answer(ensemble(with_network(demo, "aerobic", dead), 8))
    found = [card.answer for card in enzymes.headlines(answers)]
    assert found == ["No enzyme", "Nowhere", "Nothing stands out"]
    assert "Nothing grows" in page(answers)


def test_a_study_of_chemostats_is_asked_for_its_fastest_growth(demo):
    curve = answer(ensemble(demo.select(["chemostat"]), 1)).growth_curve
    plain = predict(demo, near_truth(demo, 1), curve["temperature"])[0]
    np.testing.assert_allclose(curve["median"], plain, atol=1e-9)


def test_answers_do_not_depend_on_the_number_of_processes(demo):
    alone = ensemble(demo.select(["aerobic", "chemostat"]), 8, 0.3)
    with Evaluator(alone.study, processes=2) as evaluator:
        shared = answer(Ensemble(evaluator, alone.particles, True, misfits=())).tables()
    for name, table in answer(alone).tables().items():
        pd.testing.assert_frame_equal(table, shared[name], check_exact=True)


@pytest.mark.parametrize("posterior", [True, False])
@pytest.mark.parametrize("unnamed", [True, False])
def test_a_study_with_no_parameter_to_name_still_gets_its_answers(demo, unnamed, posterior):
    study = demo.select(["aerobic"])
    if unnamed:
        study = with_placeholders(study, *(enzyme.id for enzyme in study.enzymes))
    else:
        study = study.with_prior(sd=0 * study.prior.sd)
    answers = answer(ensemble(study, 8, 0.0, posterior))
    curve = answers.growth_curve
    expected = predict(demo, near_truth(demo, 1), curve["temperature"])[0]
    np.testing.assert_allclose(curve["median"], expected, atol=1e-9)
    assert answers.constrained_parameters.empty
    assert ("No named enzyme has control" in page(answers)) == unnamed
