"""From a table or a study file with several strains to a study that compares them."""

import pandas as pd
import pytest

import etcflow
from catalog import load_study
from etcmodel.analysis.datasets import chosen_dataset
from etcmodel.checks import check_study, describe_study
from solvers.errors import EtcflowError
from tests.study_files import DEMO

RATES = {"WT": [0.2, 0.25, 0.2], "mutant": [0.1, 0.2, 0.05]}
LONG = "strain,T,growth\nmutant,20,.1\nmutant,30,.2\nmutant,38,.05\nWT,20,.2\nwt,30,.25\nWT,38,.2\n"


def made(folder, text=LONG, **options):
    (folder / "rates.csv").write_text(text, encoding="utf-8")
    return etcflow.new_study(DEMO / "model.json", folder / "rates.csv", start="saved", **options)


def rates(study):
    return {
        d.strain: [o.value for o in d.observations if o.observable == "growth"]
        for d in study.datasets
    }


def extended(mutant=None, **keys):
    """The demo with one more aerobic curve, of a mutant."""
    table = pd.DataFrame({"temperature": [20, 30, 38], "growth": RATES["mutant"]})
    dataset = {"table": table, "strain": "mutant"} | (mutant or {})
    return load_study({"extends": "demo", "datasets": {"mine": dataset}, **keys})


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (LONG, {}),
        ("T,mutant,WT\n20,.1,.2\n30,.2,.25\n38,.05,.2\n", {}),
        ("strain,20 °C,30 °C,38 °C\nWT,.2,.25,.2\nmutant,.1,.2,.05\n", {}),
        ("Genotype,T,µ\nWT,20,.2\n,30,.25\n,38,.2\nmutant,20,.1\n,30,.2\n,38,.05\n", {}),
        (LONG.replace("strain", "line"), {"strain_column": "line"}),
        (LONG + "third,30,.1\n", {"strains": ["wt", "Mutant"]}),
        (LONG.replace("\n", ",glucose\n").replace("growth,glucose", "growth,carbon source"), {}),
    ],
)
def test_each_strain_gets_its_own_rates_and_the_wild_type_is_the_reference(tmp_path, text, options):
    study = made(tmp_path, text, **options)
    assert rates(study) == RATES
    assert [strain.name for strain in study.strains] == ["WT", "mutant"]
    assert study.counterpart(study.dataset("mutant")) is study.dataset("WT")
    assert study.likelihood.learned["WT", "growth"].datasets == ("WT", "mutant")


@pytest.mark.parametrize("name", ["w.t.", "BY4741 (WT)", "parent (CEN.PK)"])
def test_the_reference_is_known_by_its_usual_names(tmp_path, name):
    study = made(tmp_path, LONG.replace("wt,", "WT,").replace("WT", name))
    assert study.strains[0].name == chosen_dataset(study, name.upper()).strain == name


def test_one_lettered_column_beside_a_named_strain_is_a_strain(tmp_path):
    text = "T,WT,E1\n20,.2,.1\n30,.25,.2\n38,.2,.05\n"
    assert rates(made(tmp_path, text)) == {"WT": RATES["WT"], "E1": RATES["mutant"]}


def test_any_name_survives_the_study_file(tmp_path):
    names = ["Δpda1 ρ⁰", 'a "b" #1', "r2", "1137", "a b 1"]
    table = pd.DataFrame({"strain": names * 2, "T": [20] * 5 + [30] * 5, "growth": 0.2})
    options = {"genes": {1137: "atp1"}, "knockouts": {"r2": ["PDH"]}, "start": "saved"}
    etcflow.new_study(DEMO / "model.json", table, into=tmp_path, **options)
    study = load_study(tmp_path)
    assert [d.strain for d in study.datasets] == names
    assert [(s.genes, s.knockouts) for s in study.strains[2:4]] == [((), ("PDH",)), (("ATP1",), ())]
    assert chosen_dataset(study, names[1]) is study.datasets[1]
    closed = [d.network.upper[d.network.column("PDH")] == 0 for d in study.datasets]
    assert closed == [False, False, True, False, False]


def test_a_product_that_was_measured_in_one_strain_is_open_in_both():
    table = pd.DataFrame({"strain": ["WT", "ts"], "growth": 0.3, "ethanol": [5, None]})
    study = etcflow.new_study(DEMO / "model.json", table, celsius=30)
    assert len({dataset.network.checksum for dataset in study.datasets}) == 1


def test_one_strain_is_no_comparison(tmp_path):
    assert not made(tmp_path, "strain,T,growth\nWT,20,.2\n,30,.25\n,38,.2\n").strains
    assert not made(tmp_path, where={"strain": "WT"}).strains


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (LONG, {"strains": ["WT", "mutnat"]}, "unknown strain 'mutnat': choose from mutant, WT"),
        (LONG, {"genes": {"mutant": "ATP11"}}, "did you mean 'ATP1'"),
        (LONG, {"knockouts": {"mutant": "PDHH"}}, "did you mean 'PDH"),
        (LONG, {"genes": {"WT": "ATP1"}}, "the reference"),
        (LONG, {"strains": "WT"}, "a comparison takes two"),
        (LONG + "mutnat,25,.1\n", {}, "row 8: the strain 'mutnat' .* did you mean 'mutant'"),
        (LONG.replace("mutant", "erg3").replace("WT", "ERG3"), {}, "both 'erg3' and 'ERG3'"),
        (LONG + ",25,.1\n", {}, "row 8.*label every row"),
        ("T,growth\n20,.2\n30,.3\n", {"genes": {"mutant": "ATP1"}}, "no strains"),
        ("strain,T,growth\n" + "".join(f"s{k},30,.2\n" for k in range(25)), {}, "at most 24"),
        (LONG + "ts 1,30,.1\nts_1,30,.1\n", {}, "strains.ts_1: .* same names as another strain's"),
    ],
    ids=range(11),
)
def test_what_cannot_be_compared_is_refused(tmp_path, text, options, message):
    with pytest.raises(EtcflowError, match=message):
        made(tmp_path, text, **options)


def test_datasets_without_a_strain_are_the_reference_s():
    study = extended(strains={"mutant": {"genes": ["ATP1"], "rate_fold": 1}})
    assert study.counterpart(study.dataset("mine")).name == "aerobic"
    # The demo's σ covers its error, but one that the mutant learned alone would hide a difference.
    assert study.likelihood.learned_in == ("aerobic", "mine")
    assert chosen_dataset(study, "reference").name == "aerobic"
    assert "stability 1 K, optimum 1 K, maintenance 1.26-fold, ATP1 shift 12 K" in describe_study(
        study
    )
    with pytest.raises(EtcflowError, match=r"unknown dataset or strain 'mutan'.*mutant"):
        chosen_dataset(study, "mutan")


def test_a_strain_is_compared_only_in_the_same_culture():
    study = extended({"medium": {"oxygen": 0}})
    assert study.counterpart(study.dataset("mine")).name == "anaerobic"
    findings = check_study(extended({"medium": {"oxygen": 5}}))
    assert any("compared with nothing" in finding.message for finding in findings)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"strains": {"mutnt": {}}}, "strains.mutnt: unknown strain 'mutnt'.*mutant"),
        ({"strains": {"reference": {"genes": ["ATP1"]}}}, "genes: reference is the reference"),
        ({"strains": {"mutant": {"gene": ["ATP1"]}}}, "unknown key 'gene'"),
    ],
)
def test_a_study_file_s_mistakes_are_named(keys, message):
    with pytest.raises(EtcflowError, match=message):
        extended(**keys)
