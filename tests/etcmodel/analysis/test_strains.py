"""The comparison of strains, on ensembles whose differences are planted."""

import numpy as np
import pandas as pd
import pytest

import etcflow
from catalog import load_study
from etcmodel import Evaluator
from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.enzymes.growth_curve import cardinal_temperatures
from etcmodel.analysis.enzymes.scan import scan_growth
from etcmodel.analysis.strains import compare_strains
from etcmodel.analysis.strains.pairs import block_of
from etcmodel.report.html import render
from etcmodel.report.page import Report
from etcmodel.report.strains import strain_answers, strain_sections
from tests.ensembles import near_truth, predict
from tests.study_files import DEMO

MUTANT, MEMBERS = "<i>$ts$</i>", 20


def two_strains(dataset="aerobic", **mutations):
    """The mutant has the wild type's measurements, and only its particles differ."""
    own = load_study("demo").dataset(dataset)
    keys = {"table": DEMO / f"{dataset}.csv", "strain": MUTANT, "sd": 0.008}
    if own.kind == "chemostat":
        keys |= {"kind": "chemostat", "dilution": 0.1, "observables": {"ethanol": "EX_etoh"}}
    keys = {"extends": "demo", "datasets": {"mine": keys}, "strains": {MUTANT: mutations}}
    return load_study(keys).select([dataset, "mine"])


def compared(study, demo, planted, posterior=True, spread=0.2):
    """`planted` has the parameters of the mutant's block in prior deviations, by position."""
    block = block_of(study, MUTANT)
    scores = np.random.default_rng(0).normal(0, spread, (MEMBERS, len(block.changes)))
    for position, score in planted.items():
        scores[:, position] += score
    particles = np.hstack([near_truth(demo, MEMBERS, 0.02), scores * block.prior.sd])
    ensemble = Ensemble(Evaluator(study), particles, posterior, misfits=())
    scans = scan_growth(ensemble)
    return particles, list(compare_strains(ensemble, scans, cardinal_temperatures(scans)).values())


def needed(causes):
    return set(causes.loc[causes["needed"], "cause"])


def test_equal_strains_do_not_differ_however_unsure_each_curve_is(demo):
    _, tables = compared(two_strains(), demo, {}, spread=0)
    differences, _, causes = tables
    assert not differences["clear"].any() and not needed(causes)
    assert differences[["low", "high"]].abs().max(axis=None) < 1e-9  # The learned error cancels.
    assert differences.eval("strain_high - strain_low").max() > 0.02
    assert strain_answers(*tables)[0].answer == "No clear difference"


def test_a_slower_strain_is_explained_by_its_rate(demo):
    _, tables = compared(two_strains(), demo, {2: -1.6})
    differences, shifts, causes = tables
    assert differences.set_index("temperature").loc[30.0, "clear"]
    assert not differences.loc[differences["extrapolated"], "clear"].any()
    assert needed(causes) == {"rate"}
    assert shifts.set_index("quantity").loc["peak_growth", "high"] < 0
    assert "the enzymes' rate: every kcat × 0.7" in strain_answers(*tables)[0].detail
    page = render(Report("", strain_sections(*tables))).html
    assert "&lt;i&gt;$ts$" in page and MUTANT not in page


def test_a_named_gene_and_a_knock_out_are_causes(demo):
    study = two_strains(genes=["TDH3", "GDH1"])
    _, (_, shifts, causes) = compared(study, demo, {4: -2.2})
    assert needed(causes) == {"TDH3", "named genes"}
    assert shifts.set_index("quantity").loc["half_growth", "high"] < -2
    _, (_, _, causes) = compared(two_strains(knockouts=["COX1"]), demo, {})
    assert needed(causes) == {"knock-outs"}


def test_a_needed_cause_is_not_said_to_explain_what_others_do(demo):
    either = np.arange(MEMBERS) % 2
    study = two_strains(genes=["TDH3"], knockouts=["ZWF"], rate_fold=1.35)
    _, tables = compared(study, demo, {2: -1.3 * either, 5: -1.3 * (1 - either)})
    assert needed(tables[2]) == {"knock-outs"}
    assert "knock-outs. The data cannot tell what explains" in strain_answers(*tables)[0].detail


def test_where_members_disagree_on_the_cause_none_is_named(demo):
    either = np.arange(MEMBERS) % 2
    study = two_strains(genes=["TDH3"], rate_fold=1.35)
    _, tables = compared(study, demo, {2: -1.3 * either, 5: -1.3 * (1 - either)})
    assert tables[0]["clear"].any() and not needed(tables[2])
    assert "cannot tell what kind" in strain_answers(*tables)[0].detail


def test_chemostats_differ_in_their_fluxes_and_no_posterior_gives_no_verdict(demo):
    study = two_strains("chemostat")
    particles, tables = compared(study, demo, {0: -1.7}, posterior=False)
    rows = tables[0]
    ours, theirs = (
        predict(study, particles, rows["temperature"], name, "ethanol")
        for name in ("mine", "chemostat")
    )
    assert np.abs(rows["median"]).max() > 1
    assert rows["median"].to_numpy() == pytest.approx(np.median(ours - theirs, axis=0), abs=1e-6)
    assert not rows["clear"].any() and strain_answers(*tables)[0].answer == "Cannot tell"


@pytest.mark.filterwarnings("ignore::etcflow.EtcflowWarning")
def test_a_stored_fit_of_two_strains_resumes_and_follows_each(tmp_path):
    rates = {"WT": [0.12, 0.24, 0.2, 0.03], "evolved": [0.11, 0.24, 0.24, 0.15]}
    table = pd.DataFrame({"°C": [20, 30, 36, 40], **rates})
    etcflow.new_study(DEMO / "model.json", table, into=tmp_path, byproducts="ethanol")
    how = {"population": 1, "progress": False}
    etcflow.fit(tmp_path, run_dir=tmp_path / "run", generations=3, **how)
    fit = etcflow.fit(tmp_path, run_dir=tmp_path / "run", **how)
    assert fit.finished
    for strain, measured in rates.items():
        found = fit.predict(table["°C"].tolist(), strain)["median"]
        assert found.to_numpy() == pytest.approx(measured, abs=0.04)
