import math
import shutil
from dataclasses import replace

import pytest

import catalog
from catalog.study.enzyme_tables import merge_enzyme_tables
from catalog.study.new import new_study
from etcmodel.checks import check_study, describe_experiments
from etcmodel.media import with_needed_byproducts
from etcmodel.network.medium import with_medium
from etcmodel.network.network import Enzyme
from solvers.errors import EtcflowError
from tests.study_files import DEMO, GROWTH, edit


def make(folder, growth=GROWTH, **options):
    (folder / "rates.csv").write_text(growth)
    if not (folder / "model.json").exists():
        shutil.copy(DEMO / "model.json", folder)
    return new_study(folder / "model.json", folder / "rates.csv", folder / "study", **options)


def means(study):
    return dict(zip(study.prior.names, study.prior.mean.round(2), strict=True))


def test_two_files_give_a_sound_study_that_can_be_moved(tmp_path):
    (tmp_path / "a").mkdir()
    make(tmp_path / "a")
    study = catalog.load_study(shutil.move(tmp_path / "a", tmp_path / "b") / "study")
    assert check_study(study) == []
    assert (means(study)["FBA1_Tm"], means(study)["FBA1_Topt"]) == (320.05, 308.55)
    assert any("read from the fitted data" in note for note in study.notes)


def test_a_stated_best_temperature_is_not_blamed_on_the_data(tmp_path):
    study = catalog.load_study(make(tmp_path, best_celsius=35).path)
    assert means(study)["FBA1_Topt"] == 309.65
    assert not any("fitted data" in note for note in study.notes)


def test_growth_out_of_reach_gets_fitted_kcats_and_a_prior_on_yield(tmp_path):
    made = make(tmp_path, GROWTH.replace("0.33", "0.9"))
    study = catalog.load_study(made.path)
    assert "FBA1_lnkcat" in study.prior.names and "saturation" not in study.prior.names
    assert "fits the kcats" in made.notes[-1]
    assert any("yield is assumed, not measured" in note for note in study.notes)
    *_, assumed = (o for o in study.datasets[0].observations if o.observable != "growth")
    assert (assumed.observable, assumed.condition.celsius) == ("assumed glucose uptake", 30)
    assert 0.4 < 0.9 / (assumed.value * 0.18) < 0.65  # g of biomass for each g of glucose
    assert not any(finding.error for finding in check_study(study))


def test_a_pool_with_little_room_gets_a_fitted_saturation(tmp_path):
    study = catalog.load_study(make(tmp_path, GROWTH.replace("0.3", "0.26")).path)
    assert 1.2 < means(study)["saturation"] < 1.6
    assert study.observations.observable.unique().tolist() == ["growth"]


def secretion_limit(study, reaction):
    network = study.datasets[0].network
    return network.real_bounds()[1][network.column(reaction)]


@pytest.mark.parametrize(
    "options, limit",
    [
        ({}, 0),
        ({"byproducts": ["ethanol"]}, math.inf),
        ({"medium": "oxygen=0"}, math.inf),
        ({"start": "saved"}, math.inf),
    ],
)
def test_ethanol_is_closed_unless_it_is_named_or_needed(tmp_path, options, limit):
    made = make(tmp_path, **options)
    assert secretion_limit(catalog.load_study(made.path), "EX_etoh") == limit
    assert any("would secrete ethanol" in note for note in made.notes) == (not limit)


def test_a_table_of_cultures_gives_a_dataset_of_each_kind(tmp_path):
    table = "carbon source,growth rate,D (1/h),substrate uptake,ethanol secretion\n"
    table += "glucose,0.38,,15,22\nethanol,0.1,,,\nglucose,,0.1,1.1,0\n"
    study = catalog.load_study(make(tmp_path, table, celsius=30).path)
    assert [(d.name, list(d.media)) for d in study.datasets] == [
        ("growth", ["glucose", "ethanol"]),
        ("chemostat", ["glucose"]),
    ]
    assert "FBA1_lnkcat" in study.prior.names and not study.prior.sd[study.prior.where("Tm")].any()
    assert not study.observations.observable.str.contains("assumed").any()


def test_names_of_rich_media_stay_labels(tmp_path):
    table = "medium,T,growth\nLB,30,0.2\nLB,35,0.22\nYPD,30,0.1\n"
    study = catalog.load_study(make(tmp_path, table, where={"medium": "LB"}).path)
    assert not study.datasets[0].media and len(study.observations) == 2


def test_protein_is_not_proposed_for_a_lack_of_glucose(tmp_path):
    study = catalog.load_study(make(tmp_path, medium="glucose=1").path)
    assert "saturation" not in study.prior.names
    assert "the bound of -1 on glucose" in check_study(study)[0].message


def test_the_users_edits_are_never_overwritten(tmp_path):
    path = make(tmp_path).path
    make(tmp_path, medium="oxygen=2", best_celsius=31)
    assert '"EX_o2" = 2.0' in path.read_text()
    edit(path.parent, "prior.csv", "317.15", "320")
    before = {file: file.read_text() for file in path.parent.iterdir()}
    with pytest.raises(EtcflowError, match=r"was edited"):
        make(tmp_path, medium="oxygen=0")
    assert {file: file.read_text() for file in path.parent.iterdir()} == before


def test_bad_input_leaves_no_folder(tmp_path):
    with pytest.raises(EtcflowError, match="did you mean 'glucose'"):
        make(tmp_path, medium="glucos=10")
    assert not (tmp_path / "study").exists()


def test_enzyme_tables_merge_in_order(tmp_path):
    measured, predicted = tmp_path / "measured.csv", tmp_path / "predicted.csv"
    measured.write_text("UniProt,peptide,Tm\nFBA1,AAK,55\nFBA1,GGR,55\nOTHER,K,60\n")
    predicted.write_text("gene,Tm,Tm sd,T90,Topt\nFBA1,330,6,340,310\nTPI1,325,6,328,\n")
    study = catalog.load_study(make(tmp_path, enzymes=[measured, predicted]).path)
    assert [means(study)[n] for n in ("FBA1_Tm", "FBA1_Topt", "TPI1_Tm")] == [328.15, 310, 325]
    gaps = dict(
        zip((e.id for e in study.enzymes), study.space.thermal.unfolding.melting_gap, strict=True)
    )
    assert math.isnan(gaps["FBA1"]) and gaps["TPI1"] == 3
    assert study.measured_tm == {"FBA1"}


def test_a_models_text_stays_text(tmp_path):
    edit(tmp_path, "model.json", "FBA1", "=1+1")
    edit(tmp_path, "model.json", '"name": "glucose",', r'"name": "sugar\"\npool = 9",')
    path = make(tmp_path, medium="EX_glc=20").path
    assert "\n'=1+1,'=1+1," in path.with_name("prior.csv").read_text()
    study = catalog.load_study(path)
    assert "=1+1_Tm" in study.prior.names
    assert study.datasets[0].network.pool == 0.08


def test_a_deviation_that_is_not_read_is_noted(tmp_path):
    (tmp_path / "tm.csv").write_text("enzyme,Tm,SD,Topt,Topt SE\nFBA1,55,1,35,2\n")
    made = make(tmp_path, enzymes=[tmp_path / "tm.csv"])
    assert sum("was not read" in note for note in made.notes) == 1 and "'SD'" in str(made.notes)
    prior = catalog.load_study(made.path).prior
    assert prior.sd[prior.names.index("FBA1_Topt")] == 2


def test_one_strain_is_chosen_and_stays_chosen(tmp_path):
    text = "T,operator,WT,mutant\n20,Ana,.2,.1\n30,Ana,.33,.2\n30,Bo,.31,.22\n38,Bo,.3,.05\n"
    with pytest.raises(EtcflowError, match="several experiments"):
        make(tmp_path, text)
    made = make(tmp_path, text, where={"column": "mutant"}, ignore=["operator"])
    study = catalog.load_study(made.path)
    assert study.observations.observed.tolist() == pytest.approx([0.1, 0.21, 0.05])
    assert "Table: rates.csv, column = mutant" in describe_experiments(study)["growth"]


def known(folder, **files):
    for name, text in files.items():
        (folder / name.replace("_", ".")).write_text(text)
    enzymes = [Enzyme("P1", "YAL001C"), Enzyme("P2", "YAL002W")]
    return merge_enzyme_tables([folder / name.replace("_", ".") for name in files], enzymes, [])


@pytest.mark.parametrize(
    "file",
    [
        {"a_tsv": "Entry\tEC\tMass\tSequence\nP1\t1.1.1.1\t1100\tMKTAYIAKQR\nP2\t\t660\tMSEQAL\n"},
        {"a_tsv": "Entry\tGene Names\tLength\nQ8\tABC1 YAL001C\t10\nQ9\tYAL002W\t6\n"},
        {"a_fasta": ">sp|P1|A_YEAST Kinase GN=ABC1\nMKTAY\nIAKQR\n>sp|P2|B_YEAST\nMSEQAL*\n"},
        {"a_faa": ">x [locus_tag=YAL001C]\nMKTAYIAKQR\n>y [locus_tag=YAL002W]\nMSEQAL\n"},
    ],
)
def test_lengths_from_uniprot_and_fasta(tmp_path, file):
    assert known(tmp_path, **file).length.tolist() == [10, 6]


def test_an_export_links_symbols_to_the_models_names(tmp_path):
    export = "Entry\tGene Names\nP1\tABC1 OLD1\nP2\tDEF2 ABC1\nP3\tOLD1\n"
    table = known(tmp_path, a_csv="gene_name,meltPoint\nabc1,50\nDEF2,60\nOLD1,70\n", b_tsv=export)
    assert (table.Tm - 273.15).tolist() == pytest.approx([50, 60])


@pytest.mark.parametrize(
    "text",
    [
        "Protein_ID,replicate,meltPoint\nP1,1,49\nP1,2,51\nP2,1,60\n",
        "accession,meltPoint_rep1,meltPoint_rep2\nP1,49,51\nP2,60,NA\n",
    ],
)
def test_melting_points_of_replicates_are_averaged(tmp_path, text):
    assert (known(tmp_path, a_csv=text).Tm - 273.15).tolist() == pytest.approx([50, 60])


@pytest.mark.parametrize(
    "text",
    [
        "id,treatment,Tm\nP1,vehicle,49\nP1,drug,58\n",
        "id,meltPoint_vehicle,meltPoint_drug\nP1,49,58\n",
    ],
)
def test_melting_points_of_two_treatments_are_not(tmp_path, text):
    with pytest.raises(EtcflowError, match="vehicle, drug"):
        known(tmp_path, a_csv=text)


def test_replicates_that_disagree_widen_the_prior(tmp_path):
    assert pytest.approx(10) == known(tmp_path, a_csv="id,Tm\nP1,45\nP1,65\n").Tm_sd.P1


def test_a_culture_fitted_with_oxygen_ferments_when_it_is_taken_away(tmp_path):
    study = catalog.load_study(make(tmp_path).path)
    dataset = study.datasets[0]
    anoxic = replace(dataset, network=with_medium(dataset.network, {"oxygen": 0}))
    assert with_needed_byproducts(anoxic).network.max_growth() > 0.1
    assert with_needed_byproducts(dataset).network.checksum == dataset.network.checksum


@pytest.mark.parametrize(
    "table",
    [
        "temperature,glucose,Ethanol\n25,0.2,0.08\n30,0.3,0.1\n",
        ",Growth rate (1/h),\ntemperature,glucose,Ethanol\n25,0.2,0.08\n30,0.3,0.1\n",
        "carbon source,25 °C,30 °C\nglucose,0.2,0.3\nethanol,0.08,0.1\n",
    ],
)
def test_a_matrix_of_growth_rates_on_carbon_sources(tmp_path, table):
    seen = catalog.load_study(make(tmp_path, table).path).observations
    rates = seen[seen.observable == "growth"].groupby("medium")["observed"].agg(list)
    assert rates.to_dict() == {"ethanol": [0.08, 0.1], "glucose": [0.2, 0.3]}
