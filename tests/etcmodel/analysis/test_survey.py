"""Growth curves, control and the causes of the drop, against plain evaluations."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

from etcmodel import Evaluator
from etcmodel.analysis.answers import answer
from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.enzymes.causes import drop_causes
from etcmodel.analysis.enzymes.curves import enzyme_curves
from etcmodel.analysis.enzymes.growth_curve import cardinal_temperatures, growth_curve
from etcmodel.analysis.enzymes.limiting import limiting_enzymes
from etcmodel.analysis.enzymes.ranking import places
from etcmodel.analysis.enzymes.survey import survey
from etcmodel.analysis.intervals import interval
from etcmodel.network.medium import with_knockouts, with_medium
from etcmodel.report import enzymes
from etcmodel.report.html import render
from etcmodel.report.page import Report
from etcmodel.thermal import ZERO_CELSIUS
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


def test_a_small_ensembles_interval_covers_ninety_percent():
    draws = np.random.default_rng(0).normal(size=(21, 20_000))
    ends = interval(draws[1:])
    assert np.mean((ends["low"] < draws[0]) & (draws[0] < ends["high"])) == pytest.approx(
        0.9, abs=0.01
    )


def test_a_measurements_interval_adds_its_noise():
    ends = interval(np.random.default_rng(0).normal(0, 3, (4000, 1)), sd=4.0)
    assert ends["high"][0] == pytest.approx(1.645 * 5, rel=0.02)


def test_twins_share_a_place():
    assert places(np.array([[2, 5, 5 + 1e-12, 0, 3]]), 0).tolist() == [[4, 1, 1, np.inf, 3]]


def test_the_curve_is_the_evaluators(demo):
    members = ensemble(demo, 5, 0.2)
    curve = growth_curve(survey(members)).query("dataset == 'anaerobic'")
    plain = predict(demo, members.particles, curve["temperature"], "anaerobic")
    expected = np.quantile(plain, [0, 0.5, 1], axis=0).T
    np.testing.assert_allclose(curve[["low", "median", "high"]], expected, atol=1e-9)
    assert list(curve["growing"]) == list((plain > 0).sum(axis=0))
    assert curve.loc[~curve["extrapolated"], "temperature"].agg(["min", "max"]).tolist() == [12, 43]
    assert (curve["measured_low"] >= 0).all()


@pytest.mark.parametrize("warmer", [0, 25])  # the second leaves the grid far behind
def test_optimum_and_upper_limit_match_a_fine_scan(demo, warmer):
    particle = near_truth(demo, 1)
    demo.prior.thermal(particle)[..., :2] += warmer
    found = cardinal_temperatures(survey(Ensemble(Evaluator(demo), particle)))
    celsius = np.arange(25, 50, 0.02) + warmer
    (growth,) = predict(demo, particle, celsius)
    optimum, peak, limit = found.query("dataset == 'aerobic'")["median"]
    assert optimum == pytest.approx(celsius[growth.argmax()], abs=0.15)
    assert peak == pytest.approx(growth.max(), rel=1e-3)
    assert limit == pytest.approx(celsius[growth > 0.01 * growth.max()].max(), abs=0.15)


def test_a_flat_peaks_optimum_is_its_middle(demo):
    capped = demo.dataset("aerobic").network.with_bounds({"GROWTH": (0, 0.3)})
    study, celsius = with_network(demo, "aerobic", capped), np.arange(15, 45, 0.05)
    flat = celsius[predict(study, near_truth(demo, 1), celsius)[0] > 0.3 - 1e-8]
    optimum = cardinal_temperatures(survey(ensemble(study, 1)))["median"][0]
    assert optimum == pytest.approx(flat.mean(), abs=0.5)


def test_control_coefficients_match_finite_differences(demo):
    table = limiting_enzymes(survey(ensemble(demo, 1)))
    rows = table.query("dataset == 'aerobic' and temperature == 38").set_index("enzyme")
    network, truth = demo.dataset("aerobic").network, near_truth(demo, 1)
    base, expected = predict(demo, truth, [38]).item(), {}
    for e, enzyme in enumerate(network.enzymes):
        scale = sp.diags_array(1 - 1e-5 * (np.arange(len(network.enzymes)) == e))
        faster = with_network(demo, "aerobic", replace(network, demand=scale @ network.demand))
        expected[enzyme.id] = (predict(faster, truth, [38]).item() / base - 1) / 1e-5
    expected = pd.Series(expected)
    np.testing.assert_allclose(
        rows["control_median"].reindex(expected.index).fillna(0), expected, atol=1e-4
    )
    assert rows.index[0] == expected.idxmax()
    assert set(rows.index[rows["top_five"] == 1]) == set(expected.nlargest(5).index)
    assert rows["share"].sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("melted", "independent", "expected"),
    [(10, True, "GDH1"), (7, True, "Perhaps GDH1"), (10, False, "Perhaps GDH1")],
)
def test_the_headline_is_as_sure_as_the_members(demo, melted, independent, expected):
    particles = demo.frame(np.tile(demo.prior.mean, (10, 1)))
    particles.loc[: melted - 1, "GDH1_Tm"] = 314.0
    particles.loc[melted:, "FAS1_Tm"] = 316.0
    members = Ensemble(Evaluator(demo.select(["aerobic"])), particles, independent)
    assert enzymes.limits_answer(answer(members)).answer == expected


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
    demo.prior.thermal(particle)[..., 0] = 340
    corner = {}
    for upkeep in (33, 42):
        held = replace(data.maintenance, base=data.maintenance.flux(upkeep), step=0)
        study = replace(demo, datasets=(replace(data, maintenance=held),))
        corner[upkeep] = predict(study, particle, [33, 42])[0]
    table = drop_causes(Ensemble(Evaluator(demo), particle), "aerobic", [42], 33).set_index("cause")
    assert table["mean"]["maintenance"] == pytest.approx(np.mean(corner[33] - corner[42]), abs=1e-5)
    assert table["mean"]["unfolding"] == pytest.approx(0, abs=1e-5)
    assert table["alone"]["rate"] == pytest.approx(corner[33][1], abs=1e-5)


def test_an_enzyme_is_half_folded_at_its_tm_and_at_full_rate_at_its_topt(demo):
    members = ensemble(demo, 1)
    truth = demo.frame(members.particles).iloc[0] - ZERO_CELSIUS
    curves = enzyme_curves(members, truth[["ATP1_Tm", "ATP1_Topt"]]).query("gene == 'ATP1'")
    assert curves["native_median"].iloc[0] == pytest.approx(0.5)
    assert curves["rate_median"].iloc[1] == pytest.approx(1)
    np.testing.assert_allclose(curves["activity_low"], curves["native_low"] * curves["rate_low"])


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
    assert enzymes.headlines(answers)[0].answer == "Not known"
    assert "The solver failed 8 times" in page(answers)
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
    assert found == ["Nowhere", "No enzyme", "Nothing stands out"]
    assert "The particles do not grow" in page(answers)


def test_no_enzyme_limits_where_uptake_does(demo):
    starved = with_medium(demo.dataset("aerobic").network, {"glucose": 1})
    table = limiting_enzymes(survey(ensemble(with_network(demo, "aerobic", starved), 2)))
    assert set(table["temperature"]) == {14}  # only the cold makes protein scarcer than glucose


def test_a_study_of_chemostats_is_asked_for_its_fastest_growth(demo):
    curve = answer(ensemble(demo.select(["chemostat"]), 1)).growth_curve
    plain = predict(demo, near_truth(demo, 1), curve["temperature"])[0]
    np.testing.assert_allclose(curve["median"], plain, atol=1e-9)


def test_answers_do_not_depend_on_the_number_of_processes(demo):
    alone = ensemble(demo, 9, 0.3)
    with Evaluator(demo, processes=2) as evaluator:
        shared = answer(Ensemble(evaluator, alone.particles, True)).tables()
    for name, table in answer(alone).tables().items():
        pd.testing.assert_frame_equal(table, shared[name], check_exact=True)
