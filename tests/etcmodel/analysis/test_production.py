"""Production, against COBRApy on the exported model and against plain evaluations."""

import re
from dataclasses import replace

import cobra
import numpy as np
import pytest
from cobra.flux_analysis import production_envelope

from etcmodel.analysis.export import fitted_model
from etcmodel.analysis.production import produce
from etcmodel.analysis.scenario import Scenario
from etcmodel.network.medium import with_knockouts
from etcmodel.report.html import render
from etcmodel.report.production import production_answers, production_cautions, production_report
from solvers.errors import EtcflowError
from tests.ensembles import ensemble, fail_when, with_media, with_network


@pytest.fixture(scope="module")
def members(demo):
    return ensemble(demo, 5, 0.2)


def values(production, quantity, end="median"):
    return production.curves.query("quantity == @quantity").set_index("temperature")[end]


@pytest.mark.parametrize(
    ("product", "dataset", "celsius"),
    [("ethanol", "aerobic", 40), ("EX_glyc", "anaerobic", 25), ("Succinate", "aerobic", 30)],
)
def test_the_envelope_and_the_yield_are_cobrapys(demo, product, dataset, celsius):
    member = ensemble(demo, 1)
    found = produce(member, product, celsius, dataset, growth_share=0.3)
    cobra.Configuration().solver = "glpk"
    model = fitted_model(member, celsius, dataset).to_cobra()
    model.tolerance = 1e-9
    made = model.metabolites.get_by_id(found.curves.attrs["metabolite"])
    outlet = next((r for r in made.reactions if r.boundary), None) or model.add_boundary(
        made, "demand"
    )
    theirs = production_envelope(model, ["GROWTH"], outlet, points=11)
    ours = found.envelope[["growth_median", "least_median", "most_median"]]
    np.testing.assert_allclose(ours, theirs[["GROWTH", "flux_minimum", "flux_maximum"]], atol=1e-4)
    model.objective, model.reactions.GROWTH.bounds = outlet, (theirs["GROWTH"][3],) * 2
    fluxes = model.optimize().fluxes
    assert values(found, "rate").item() == pytest.approx(fluxes[outlet.id])
    assert values(found, "yield").item() == pytest.approx(fluxes[outlet.id] / -fluxes["EX_glc"])


def test_a_coupled_product_is_made_at_free_growth_and_another_at_half(members):
    fermented, forced = (produce(members, name, 30, "anaerobic") for name in ("ethanol", "pyr"))
    assert [p.curves.attrs["growth_share"] for p in (fermented, forced)] == [1, 0.5]
    assert 0.35 < values(fermented, "mass_yield").item() < 0.511  # two ethanol from one glucose
    free = forced.envelope["growth_median"].max()
    assert values(forced, "growth").item() == pytest.approx(free / 2)
    assert "pyr leaves by DM_pyr" in production_cautions(forced)[-1].text


def test_the_best_temperature_is_the_top_of_the_curve_where_cells_grow(demo):
    found = produce(ensemble(demo, 1), "ethanol", dataset="anaerobic")
    best, growth = found.best.set_index("quantity"), values(found, "growth")
    for name in ("rate", "yield", "capacity"):
        curve = values(found, name)[growth >= growth.max() / 4]
        assert best["value_median"][name] == pytest.approx(curve.max())
        assert curve[round(best["median"][name])] == pytest.approx(curve.max(), rel=1e-5)
        assert (
            curve.loc[best["near_from"][name] : best["near_to"][name]] >= 0.95 * curve.max()
        ).all()
    assert best["at_edge"]["rate"] == 0


def test_a_scenario_is_the_same_as_a_dataset_that_has_it(members):
    changed = produce(members, "ethanol", 30, scenario=Scenario({"oxygen": 0}))
    own = produce(members, "ethanol", 30, "anaerobic")
    np.testing.assert_allclose(changed.curves["median"], own.curves["median"], atol=1e-6)


def test_each_medium_has_its_own_envelope_and_one_temperature_has_no_best(demo):
    member = ensemble(with_media(demo), 1)
    poor = produce(member, "ethanol", on="poor")
    limited = produce(member, "ethanol", on="rich", scenario=Scenario({"glucose": 1.5}))
    np.testing.assert_allclose(
        poor.envelope["most_median"], limited.envelope["most_median"], atol=1e-6
    )
    assert 0 < poor.envelope["most_median"].max() <= 2 * 1.5
    assert poor.best.empty and "at 30 °C" in production_answers(poor)[0].question


def test_the_prior_says_that_nothing_was_fitted(members):
    found = produce(members.from_prior(6), "ethanol", [20, 25, 30], "anaerobic")
    assert production_cautions(found)[0].text.startswith("Nothing was fitted")
    assert production_answers(found)[0].answer.startswith("Perhaps")
    assert "Nothing was fitted" in render(production_report(found, "prior")).html


def test_no_growth_is_zero_and_failure_is_not(members, monkeypatch):
    dead = produce(members, "ethanol", 90)
    assert values(dead, "rate", "high").item() == 0 and production_answers(dead)[0].answer == "None"
    assert "Nothing grows" in render(production_report(dead, "run")).html
    fail_when(monkeypatch, lambda celsius: celsius == 25)
    found = produce(members, "ethanol", [25, 30], "anaerobic")
    assert values(found, "rate").isna().tolist() == [True, False]
    assert "solver failed 55 times" in production_cautions(found)[-1].text


@pytest.mark.parametrize(
    ("product", "options", "message"),
    [
        ("etanol", {}, "unknown product 'etanol': did you mean 'ethanol'"),
        ("PDH", {}, "is a reaction"),
        ("glucose", {}, "is the carbon source"),
        ("oxygen", {}, "no route that makes oxygen"),
        ("ethanol", {"growth_share": 50}, "expected 0 to 1"),
        ("ethanol", {"scenario": Scenario(kcat_factors={"ADH9": 2})}, "did you mean 'ADH1'"),
    ],
)
def test_bad_questions_are_refused(members, product, options, message):
    with pytest.raises(EtcflowError, match=message):
        produce(members, product, 30, **options)


def test_a_closed_exchange_is_opened(demo, members):
    closed = with_knockouts(demo.dataset("aerobic").network, ["EX_glyc"])
    study = with_network(demo, "aerobic", closed)
    found, usual = (produce(m, "glycerol", 30) for m in (ensemble(study, 5, 0.2), members))
    np.testing.assert_allclose(
        found.envelope["most_median"], usual.envelope["most_median"], atol=1e-6
    )
    assert "do not secrete glycerol freely" in production_cautions(found)[-1].text


def test_what_the_fastest_growth_leaves_no_room_for_has_no_best_temperature(members):
    found = produce(members, "palmitate", [20, 25, 30, 42], growth_share=1)
    assert "at 30 °C" in production_answers(found)[0].question
    assert (values(found, "rate", "high") == 0).all()
    assert set(found.best["quantity"]) == {"growth", "capacity"}
    assert [float(answer.answer.split()[0]) for answer in production_answers(found)] == [0, 0]


def test_a_yield_of_the_few_that_still_grow_has_no_interval(demo):
    mixed = ensemble(demo, 5, 0.2)
    mixed.particles[2:, demo.prior.names.index("FAS1_Tm")] = 308
    mixed.particles[2:, demo.prior.names.index("FAS1_Topt")] = 303
    found = produce(mixed, "ethanol", 42, "anaerobic")
    assert values(found, "yield", "members").item() == 2
    assert np.isnan(values(found, "yield", "low").item())
    assert production_answers(found)[1].detail.startswith("Only 2 of 5 particles grow there.")


def test_an_uptake_far_above_that_of_growth_is_told_with_the_limit_to_set(members):
    slow = Scenario(kcat_factors={"FAS1": 0.01})
    text = produce(members, "pyr", 30, scenario=slow).curves.attrs["cautions"][-1]
    name, limit = re.search(r"--medium (\w+)=(.+)\.$", text).groups()
    limited = produce(members, "pyr", 30, scenario=replace(slow, medium={name: float(limit)}))
    assert values(limited, "rate").item() <= 2 * float(limit)
    assert not any("--medium" in text for text in limited.curves.attrs["cautions"])
