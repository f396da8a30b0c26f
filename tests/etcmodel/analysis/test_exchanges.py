import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

from etcmodel.analysis.exchanges import exchange_table
from etcmodel.analysis.what_if import Scenario, what_if
from etcmodel.media import make_medium
from etcmodel.network.exchanges import find_exchange
from etcmodel.network.medium import with_medium
from etcmodel.report.exchanges import carbon_answer, carbon_fates, exchange_section
from etcmodel.study import Condition, Medium, Observation
from etcmodel.yield_prior import with_yield_prior
from tests.ensembles import ensemble, fail_when, predict, with_network
from tests.model_toys import find, reaction, read
from tests.study_files import DEMO


def table_of(study, count=1):
    members = ensemble(study, count)
    return members.claims.applied_to(exchange_table(members))


def test_an_assumed_uptake_is_not_called_measured(demo):
    aerobic = demo.dataset("aerobic")
    aerobic = replace(aerobic, network=with_medium(aerobic.network, {"glucose": np.inf}))
    assumed = with_yield_prior(aerobic, 0.5, 0.1, [])
    assert "assumed glucose uptake" in assumed.observables
    assert not table_of(replace(demo, datasets=(assumed,)))["measured"].any()


def test_net_uptake_is_what_the_evaluator_predicts(demo):
    members = ensemble(demo, 5)
    table = exchange_table(members).query("dataset == 'chemostat'")
    for name, sign in (("glucose", 1), ("ethanol", -1)):
        rows = table[table["name"] == name]
        plain = sign * predict(demo, members.particles, rows["temperature"], "chemostat", name)
        expected = np.quantile(plain, [0, 0.5, 1], axis=0).T
        np.testing.assert_allclose(rows[["low", "median", "high"]], expected, atol=1e-7)
        assert rows["measured"].all()
    assert "NGAM" not in set(table["exchange"])


def test_a_maintenance_drain_that_the_study_does_not_state_is_no_exchange(demo):
    dataset = demo.dataset("aerobic")
    network = dataset.network.with_bounds({"NGAM": (3.0, 3.0)})
    members = ensemble(
        replace(demo, datasets=(replace(dataset, network=network, maintenance=None),)), 1
    )
    assert "NGAM" not in set(exchange_table(members)["exchange"])
    rows = what_if(members, Scenario(), 30, fluxes=True).query("kind == 'exchange'")
    assert {"glucose uptake", "CO2 secretion"} <= set(rows["observable"])
    assert not rows["observable"].str.contains("ATP").any()


def test_a_drain_of_biomass_is_growth_and_no_product(demo, tmp_path):
    model = json.loads((DEMO / "model.json").read_text("utf-8"))
    model["metabolites"].append({"id": "cells", "name": "Biomass"})
    find(model, "GROWTH")["metabolites"]["cells"] = 1
    model["reactions"].append(reaction("EX_cells", {"cells": -1}))
    drained = with_network(demo, "aerobic", read(model, tmp_path))
    answers = (carbon_answer(table_of(s)) for s in (drained, demo.select(["aerobic"])))
    assert next(answers) == next(answers)


def test_carbon_is_counted_by_atoms_and_its_fates_sum_to_one(demo):
    table = table_of(demo)
    rows = table.query("dataset == 'anaerobic'").query("growth == growth.max()")
    rate, share = (rows.set_index("name")[column] for column in ("median", "carbon_share"))
    assert share["glucose"] == pytest.approx(1)
    assert share["ethanol"] == pytest.approx(2 * rate["ethanol"] / (6 * rate["glucose"]))
    fates = carbon_fates(table)
    np.testing.assert_allclose(fates.sum(axis=1), 1)
    assert (fates["biomass"] > 0).all()
    said = " ".join(table.attrs["cautions"])
    assert f"anaerobic, the model secretes {-share['ethanol']:.0%} of its carbon as ethanol" in said
    assert "chemostat" not in said and "implausible" not in said  # Its ethanol was measured.


def test_a_by_product_is_named_in_a_model_without_formulas(demo):
    bare = replace(demo.dataset("anaerobic").network, formulas={})
    table = table_of(with_network(demo, "anaerobic", bare))
    (caution,) = table.attrs["cautions"]
    assert "mmol/gDW/h of ethanol" in caution
    assert carbon_answer(table).answer == "Not known"
    assert "ethanol" in set(exchange_section(table).blocks[-1].frame["Metabolite"])


@pytest.mark.parametrize("limit", [1000, 500])
@pytest.mark.parametrize(("fed", "name"), [("glucose", "myo-inositol"), ("ammonium", "Cu+")])
def test_living_on_a_supplement_or_a_mineral_is_implausible_unless_meant(demo, fed, name, limit):
    network = demo.dataset("aerobic").network
    exchange = find_exchange(network, fed)
    (reaction,) = exchange.uptake
    stoichiometry = sp.lil_array(network.stoichiometry)
    if fed == "ammonium":  # Ten times as much is needed.
        row, column = network.metabolites.index(exchange.metabolite), network.column(reaction)
        stoichiometry[[row]] *= 10
        stoichiometry[row, column] /= 10
    network = replace(
        network.with_bounds({reaction: (-limit, 1000)}),
        stoichiometry=sp.csc_array(stoichiometry),
        metabolite_names={**network.metabolite_names, exchange.metabolite: name},
    )
    cautions = table_of(with_network(demo, "aerobic", network)).attrs["cautions"]
    assert any("implausible substrate" in c and name in c for c in cautions) == (limit == 1000)


def test_a_failed_solve_is_no_exchange(demo, monkeypatch):
    fail_when(monkeypatch, lambda celsius: celsius == 30)
    rows = table_of(demo.select(["aerobic"]), 2).query("temperature == 30")
    assert len(rows) and rows["median"].isna().all() and (rows["failed"] == 2).all()


def test_each_medium_has_its_own_exchanges_and_cautions(demo):
    dataset = demo.dataset("aerobic")
    media = {"air": Medium({}), "no air": make_medium(dataset.network, {"oxygen": 0})}
    seen = tuple(Observation(Condition(30.0, 0.0, label), "growth", 0.3, 0.1) for label in media)
    both = replace(dataset, observations=seen, held_out=(), media=media)
    table = table_of(replace(demo, datasets=(both,)))
    oxygen = table[table["name"] == "oxygen"].set_index("medium")["median"]
    assert oxygen["air"] > 0 and oxygen["no air"] == pytest.approx(0, abs=1e-9)
    assert "In dataset aerobic, on " in table.attrs["cautions"][0]
    (axes,) = exchange_section(table).blocks[-2].figure.axes
    assert [label.get_text() for label in axes.get_xticklabels()] == list(media)


def test_each_medium_keeps_its_own_products_in_the_figure():
    shares = {"b": {"ethanol": -0.2, "glucose": 1}, "a": {"acetate": -0.5, "fructose": 1}}
    shares["c"] = {"glucose": 1, "acetate": -0.3, "ethanol": -0.1}
    rows = [(m, name, share) for m, own in shares.items() for name, share in own.items()]
    table = pd.DataFrame(rows, columns=["medium", "name", "carbon_share"])
    table = table.assign(dataset="d", temperature=30.0, dilution=0.0)
    fates = carbon_fates(table.assign(carbon_share_mean=table["carbon_share"]))
    assert list(fates["acetate"]) == [0, 0.5, 0.3] and list(fates["ethanol"]) == [0.2, 0, 0.1]
