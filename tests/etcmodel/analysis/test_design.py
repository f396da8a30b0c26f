"""Designs, against plain evaluations of changed particles."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from etcmodel import Evaluator
from etcmodel.analysis.design import design
from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.intervals import Z_90
from etcmodel.analysis.production import produce
from etcmodel.analysis.scenario import Scenario
from etcmodel.report.enzymes.design import design_answer, design_report
from etcmodel.report.html import render
from solvers.errors import EtcflowError
from tests.ensembles import ensemble, predict, with_network

GOAL = {"celsius": 30, "hotter": 8, "goal": 0.7, "shift": 20}


def melting(study, labile):
    """A member for each list of genes. Those melt at 33 °C, and nothing else does."""
    particles = study.frame(ensemble(study, len(labile)).particles)
    particles.loc[:, particles.columns.str.endswith("_Tm")] = 335.0
    for member, genes in enumerate(labile):
        for gene in genes:
            particles.loc[member, [f"{gene}_Tm", f"{gene}_Topt"]] = 306.0, 303.0
    return Ensemble(Evaluator(study), particles, posterior=True, misfits=())


def attained(members, genes, rows=slice(1, None, 2)):
    study, particles = members.study, members.particles[rows]
    changed = study.frame(particles.copy())
    changed[[f"{gene}_Tm" for gene in genes]] += GOAL["shift"]
    return (predict(study, changed, [38]) / predict(study, particles, [30])).ravel() / GOAL["goal"]


def test_the_set_serves_members_that_disagree_and_those_with_two_melted_enzymes(demo):
    labile = [["FAS1"], ["ENO2", "PGK1"], ["GDH1"]]
    members = melting(demo, [genes for genes in labile for _ in range(4)])
    table = design(members, **GOAL)
    assert set(table["gene"][1:]) == {"FAS1", "ENO2", "PGK1", "GDH1"}
    assert table["proposed"].tolist() == [False, *[True] * 4] and table["reached"].iloc[-1] == 1
    for row in table.itertuples():
        plain = attained(members, table["gene"][1 : row.changes + 1])
        assert row.reached == np.mean(plain >= 1)
        assert row.attained_median == pytest.approx(np.median(plain), abs=1e-6)
    assert "FAS1" in design_answer(table).answer
    assert "no chance of success" in render(design_report(table, "run")).html


def test_the_share_is_of_members_that_did_not_choose(demo):
    table = design(melting(demo, [["FAS1"], ["GDH1"]] * 5), **GOAL)
    last = table.iloc[-1]
    assert list(table["gene"][1:]) == ["FAS1"] and not table["proposed"].any()
    assert (last["reached_choosing"], last["reached"]) == (1, 0)
    assert last["reached_high"] == pytest.approx(Z_90**2 / (5 + Z_90**2))
    assert design_answer(table).answer == "No set that is likely to"


@pytest.mark.parametrize("seed", range(3))
def test_no_smaller_set_does_as_well(demo, seed):
    rng, genes = np.random.default_rng(seed), ["FAS1", "ENO2", "TPI1", "ATP1", "FBA1", "HXK1"]
    members = melting(demo, [rng.choice(genes, 2, replace=False) for _ in range(6)])
    chosen = list(design(members, **GOAL)["gene"][1:])
    choosing = slice(0, None, 2)
    assert chosen and attained(members, chosen, choosing).min() >= 1
    for smaller in combinations(genes, len(chosen) - 1):
        assert attained(members, smaller, choosing).min() < 1


def test_an_enzyme_at_its_cap_is_found(demo):
    network = demo.dataset("aerobic").network
    capped = np.array([enzyme.id == "FAS1" for enzyme in network.enzymes])
    network = replace(network, pooled=~capped, caps=np.where(capped, 1e-4, np.inf))
    members = ensemble(with_network(demo, "aerobic", network), 4)
    table = design(members, 30, goal=1.5, change="kcat")
    assert list(table["gene"][1:]) == ["FAS1"] and table["proposed"].iloc[-1]


def test_a_products_goal_is_met_at_todays_share_of_growth(demo):
    members = ensemble(demo, 10)
    table = design(
        members, 30, product="palmitate", growth_share=0, goal=1.2, change="kcat", fold=3
    )
    faster = Scenario(kcat_factors=dict.fromkeys(table["gene"][1:], 3))
    one = Ensemble(members.evaluator, members.particles[1])
    now, then = (
        produce(one, "palmitate", 30, scenario=s).envelope["most_median"][0] for s in (None, faster)
    )
    assert table["reached"].iloc[-1] == 1 and then >= 1.2 * now
    assert (
        table["attained_low"].iloc[-1] - 1e-6
        <= then / now / 1.2
        <= table["attained_high"].iloc[-1] + 1e-6
    )


def test_a_goal_that_is_met_or_out_of_reach_proposes_nothing(demo):
    members = ensemble(demo, 10)
    met, beyond = (design(members, 25, goal=goal) for goal in (0.9, 50))
    assert design_answer(met).answer == "None are needed" and len(met) == 1
    assert design_answer(beyond).answer == "No set was found" and not beyond["proposed"].any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"goal": 0}, "multiple of today's"),
        ({"celsius": 80}, "only 0 of 4 particles grow"),
        ({"hotter": 300}, "expected °C"),
        ({"most_changes": 0}, "1 to 200"),
    ],
)
def test_bad_goals_are_refused(demo, options, message):
    with pytest.raises(EtcflowError, match=message):
        design(ensemble(demo, 4), **options)
