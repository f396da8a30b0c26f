"""What-if predictions, against plain evaluations."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

from etcmodel.analysis.production import produce
from etcmodel.analysis.what_if import Scenario, split_fluxes, what_if
from etcmodel.evaluation.culture import Culture
from etcmodel.evaluation.simulator import Simulator
from etcmodel.report.enzymes.what_if import prediction_rows, what_if_text
from solvers.errors import EtcflowError
from tests.ensembles import ensemble, fail_when, predict, with_network, with_placeholders

CELSIUS = [25.0, 40.0]


@pytest.fixture(scope="module")
def members(demo):
    return ensemble(demo, 5, 0.2)


def test_taking_oxygen_away_gives_the_anaerobic_dataset(demo, members):
    table = what_if(members, Scenario(medium={"oxygen": 0}), CELSIUS)
    before, after = (predict(demo, members.particles, CELSIUS, d) for d in ("aerobic", "anaerobic"))
    np.testing.assert_allclose(table["before_median"], np.median(before, axis=0), atol=1e-9)
    np.testing.assert_allclose(table["after_low"], after.min(axis=0), atol=1e-9)
    np.testing.assert_allclose(table["change_high"], (after - before).max(axis=0), atol=1e-9)


def test_each_thread_of_a_cluster_keeps_a_culture_of_its_own(demo, monkeypatch):
    members, threads, used = ensemble(demo, 4, 0.2), [Simulator(demo), Simulator(demo)], []
    simulate = Culture.simulate

    def in_turn(function, items):
        jobs = [pickle.loads(pickle.dumps(item)) for item in items]
        return [function(threads[k % 2], job) for k, job in enumerate(jobs)]

    def spy(culture, *arguments):
        used.append(culture)
        return simulate(culture, *arguments)

    monkeypatch.setattr(members.evaluator, "map", in_turn)
    monkeypatch.setattr(Culture, "simulate", spy)
    what_if(members, Scenario(medium={"oxygen": 0}), CELSIUS)
    first, second, *later = used[-4:]
    assert first is not second and later == [first, second]


def test_a_knockout_goes_by_the_studys_gene_name_in_any_case(demo, members):
    genes = tuple(replace(e, gene="GLY1") if e.id == "FBA1" else e for e in demo.enzymes)
    table = what_if(
        ensemble(replace(demo, enzymes=genes), 5, 0.2), Scenario(knockouts=["gly1"]), CELSIUS
    )
    closed = demo.dataset("aerobic").network.with_bounds({"FBA": (0, 0)})
    expected = predict(with_network(demo, "aerobic", closed), members.particles, CELSIUS)
    np.testing.assert_allclose(table["after_median"], np.median(expected, axis=0), atol=1e-9)
    assert table["change_low"].min() < -1e-4


def test_alternative_genes_are_lost_together(demo, members):
    network = demo.dataset("aerobic").network
    carried = replace(network, rules={**network.rules, "EX_o2": "OXY1 or OXY2"})
    both = ensemble(with_network(demo, "aerobic", carried), 5, 0.2)
    table = what_if(both, Scenario(knockouts=["OXY1", "OXY2"]), CELSIUS)
    expected = predict(demo, members.particles, CELSIUS, "anaerobic")
    np.testing.assert_allclose(table["after_median"], np.median(expected, axis=0), atol=1e-9)


@pytest.mark.parametrize("name", ["NGAM", "net(NGAM)"])
def test_knocking_out_maintenance_removes_it(demo, members, name):
    data = demo.dataset("aerobic")
    free = replace(data, maintenance=replace(data.maintenance, base=0, step=0))
    expected = predict(replace(demo, datasets=(free,)), members.particles, CELSIUS)
    table = what_if(members, Scenario(knockouts=name), CELSIUS)
    np.testing.assert_allclose(table["after_median"], np.median(expected, axis=0), atol=1e-9)


def test_a_stable_atp_synthase_ends_the_hot_chemostats_fermentation(demo, members):
    table = what_if(members, Scenario(tm_shifts={"ATP1": 10}), [40.5], "chemostat")
    row, moved = table.set_index("observable").loc["ethanol"], demo.frame(members.particles.copy())
    moved["ATP1_Tm"] += 10
    glucose = predict(demo, moved, [40.5], "chemostat", "glucose")
    assert row["before_median"] > 3 and row["after_median"] == pytest.approx(0, abs=1e-6)
    assert table.set_index("observable")["after_median"]["glucose"] == pytest.approx(
        np.median(glucose)
    )


def test_a_tm_lowered_past_topt_takes_topt_along(demo, members):
    moved = demo.frame(members.particles.copy())
    shift = 303.5 - moved["ENO2_Tm"].min()
    table = what_if(members, Scenario(tm_shifts={"ENO2": shift}), CELSIUS)
    moved["ENO2_Tm"] += shift
    assert (moved["ENO2_Topt"] > moved["ENO2_Tm"]).any()
    moved["ENO2_Topt"] = np.minimum(moved["ENO2_Topt"], moved["ENO2_Tm"] - 1)
    np.testing.assert_allclose(
        table["after_high"], predict(demo, moved, CELSIUS).max(axis=0), atol=1e-9
    )


def test_an_enzyme_moved_into_the_cold_works_there_and_melts_in_the_warm(demo):
    member = ensemble(demo, 1)
    kelvin = {"TPI1": 293.0 - demo.frame(member.particles)["TPI1_Tm"][0]}
    cold, warm = what_if(member, Scenario(tm_shifts=kelvin, topt_shifts=kelvin), [12, 35]).iloc
    assert cold["after_median"] >= cold["before_median"] > 0
    gone = what_if(member, Scenario(knockouts=["TPI1"]), [35]).iloc[0]
    assert warm["after_median"] == pytest.approx(gone["after_median"])
    assert warm["change_median"] < -0.1


def test_no_growth_is_zero_and_failure_is_not(members, monkeypatch):
    fail_when(monkeypatch, lambda celsius: celsius == 40)
    table = what_if(members, Scenario(knockouts=["FAS1"]), CELSIUS)
    assert (table["after_high"][0], table["growing"][0], table["failed"][0]) == (0, 0, 0)
    assert np.isnan(table["after_median"][1]) and table["failed"][1] == 5


@pytest.mark.parametrize(
    ("scenario", "dataset", "message"),
    [
        (Scenario(tm_shifts={"ENO2": np.nan}), None, "at most ±100"),
        (Scenario(tm_shifts={"ENO3": 1}), None, "did you mean 'ENO2'"),
        (Scenario(tm_shifts={"ENO2": 1, "eno2": 2}), None, "keep one"),
        (Scenario(tm_shifts={"ATP1": 1}), None, "unknown enzyme"),
        (Scenario(kcat_factors={"ENO2": 0}), None, "1 is no change"),
        (Scenario(expression={"ENO2": 90}), None, "the whole pool is 80 mg/gDW"),
        (Scenario(secretion={"glycerol": -1}), None, "secretion is positive"),
        (Scenario(secretion={"glycerin": 1}), None, "did you mean 'glycerol'"),
        (Scenario(knockouts=["TDH4"]), None, "did you mean 'TDH3'"),
        (Scenario(medium={"glucose": -10}), None, "uptake is positive"),
        (Scenario(medium={"glucose": 0, "ethanol": 10}), "chemostat", "own carbon source"),
    ],
)
def test_bad_scenarios_are_refused(demo, scenario, dataset, message):
    with pytest.raises(EtcflowError, match=message):
        what_if(ensemble(with_placeholders(demo, "ATP1"), 1), scenario, CELSIUS, dataset)


@pytest.mark.parametrize("celsius", [303.15, [30, np.nan]])
def test_a_temperature_must_be_in_celsius(members, celsius):
    with pytest.raises(EtcflowError, match="expected °C"):
        what_if(members, Scenario(), celsius)


def test_a_kcat_factor_is_a_network_that_needs_less_of_that_enzyme(demo, members):
    network = demo.dataset("aerobic").network
    factors = [0.25 if enzyme.id == "ATP1" else 1.0 for enzyme in network.enzymes]
    faster = replace(network, demand=sp.csr_array(sp.diags_array(factors) @ network.demand))
    expected = predict(with_network(demo, "aerobic", faster), members.particles, CELSIUS)
    table = what_if(members, Scenario(kcat_factors={"atp1": 4}), CELSIUS)
    np.testing.assert_allclose(table["after_median"], np.median(expected, axis=0), atol=1e-9)
    assert table["change_low"].min() > 0


def test_a_fixed_level_limits_its_step_or_crowds_out_the_other_enzymes(demo):
    member = ensemble(demo, 1)

    def at(**levels):
        table = what_if(member, Scenario(expression=levels), 30, fluxes=True)
        return table.set_index("observable")[["before_median", "after_median"]].T

    (growth, _), (used, _) = (at(FAS1=1)[name] for name in ("growth", "FAS1 in use"))
    for share in (1, 0.5):
        assert at(FAS1=share * used)["growth"].iloc[1] == pytest.approx(share * growth)
    network = demo.dataset("aerobic").network
    smaller = with_network(demo, "aerobic", replace(network, pool=network.pool - 0.02))
    crowded = predict(smaller, member.particles, [30]).item()
    assert at(GPD1=20)["growth"].iloc[1] == pytest.approx(crowded) and crowded < growth


@pytest.mark.parametrize("product", ["glycerol", "succinate"])
def test_forced_secretion_lies_on_the_envelope(demo, product):
    member = ensemble(demo, 1)
    point = produce(member, product, 30).envelope.iloc[5]
    table = what_if(member, Scenario(secretion={product: point["most_median"]}), 30, fluxes=True)
    after = table.set_index("observable")["after_median"]
    assert after["growth"] == pytest.approx(point["growth_median"])
    assert after[f"{product} secretion"] == pytest.approx(point["most_median"])


def test_the_main_exchanges_and_the_panel_come_after_the_observables(demo, members):
    scenario = Scenario({"oxygen": 0})
    table, fluxes = split_fluxes(what_if(members, scenario, 30, fluxes=True))
    pd.testing.assert_frame_equal(table, what_if(members, scenario, 30))
    rows = fluxes.set_index("observable")
    assert list(rows.index[rows["kind"] == "panel"]) == ["FBA", "PDH", "ZWF", "COX"]
    assert rows["after_high"]["oxygen uptake"] == 0 < rows["before_low"]["oxygen uptake"]
    data = replace(demo.dataset("anaerobic"), observables=demo.dataset("chemostat").observables)
    asked = replace(demo, datasets=(data,))
    for name, observable in (("ethanol secretion", "ethanol"), ("glucose uptake", "glucose")):
        expected = predict(asked, members.particles, [30], "anaerobic", observable)
        assert rows["after_median"][name] == pytest.approx(np.median(expected))


def test_the_name_of_a_step_stands_for_all_its_isozymes(members):
    step, both, one = (
        what_if(members, Scenario(kcat_factors=dict.fromkeys(names, 0.1)), 30, "Anaerobic")
        for names in (["Pyruvate decarboxylase"], ["PDC1", "PDC5"], ["PDC1"])
    )
    assert step["after_median"][0] == both["after_median"][0] < one["after_median"][0]


def test_an_observable_is_not_repeated_with_the_panels_sign(demo):
    study = replace(demo, panel={"sugar": {"EX_glc": 1.0}})
    table = what_if(ensemble(study, 1), Scenario(), 30, "chemostat", fluxes=True)
    assert "glucose" in set(table["observable"]) and "sugar" not in set(table["observable"])


def test_a_slow_organisms_growth_is_printed_to_two_figures(demo):
    trickle = demo.dataset("aerobic").network.with_bounds({"GROWTH": (0, 0.00123)})
    table = what_if(ensemble(with_network(demo, "aerobic", trickle), 1), Scenario(), 30)
    assert list(prediction_rows(table)["Predicted"]) == ["0.0012"]


def test_a_long_printed_table_keeps_whole_temperatures_and_the_fastest_growth(demo):
    table, fluxes = split_fluxes(what_if(ensemble(demo, 1), Scenario(), range(5, 46), fluxes=True))
    lines = what_if_text(table, fluxes).partition("\n\n")[0].splitlines()
    shown = {float(line.split()[0]) for line in lines[1:-1]}
    assert {5, table["temperature"][table["before_median"].idxmax()], 45} <= shown
    assert lines[-1].startswith(f"These are {len(shown)} of the 41") and len(shown) <= 31
