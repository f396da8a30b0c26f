from dataclasses import replace

import numpy as np
import pytest

from etcmodel.network.genes import with_knockouts
from etcmodel.network.naming import Naming, shortened
from etcmodel.network.readers.raw import pathways_in
from solvers import EtcflowError
from tests.model_toys import DIALECTS, chain, find, read, toy


@pytest.fixture
def network(tmp_path):
    model = chain()
    model["genes"][0]["name"] = "glk"
    find(model, "A").update(name="glucokinase (No1)", subsystem="sce00010  Glycolysis")
    find(model, "A")["annotation"] = {"ec-code": "2.7.1.2", "kegg.reaction": ["R00299"]}
    return read(model, tmp_path)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_step_has_all_its_isozymes_and_subunits(tmp_path, dialect):
    network = read(toy(dialect), tmp_path)
    naming = Naming([network])
    assert [step.id for step in naming.steps] == ["GLY", "RESP", "FERM"]
    costed = np.flatnonzero(network.demand.sum(axis=0))
    assert (naming.step_of_reactions(network)[costed] < 3).all()
    assert {e for step in naming.steps for e in step.enzymes} == {e.id for e in network.enzymes}
    if dialect.startswith("gecko"):
        assert [len(step.enzymes) for step in naming.steps] == [2, 2, 1]


@pytest.mark.parametrize("name", ["P1", "p1", "g1", "G1", "glk", " GLK "])
def test_an_enzyme_goes_by_any_name_in_any_case(network, name):
    assert Naming([network]).find_enzymes(name) == ["P1"]
    assert with_knockouts(network, [name]).max_growth() == 0


def test_a_complex_goes_by_its_subunits(tmp_path):
    model = toy("ecmpy")
    next(gene for gene in model["genes"] if gene["id"] == "gP3")["name"] = "cyoA"
    naming = Naming([read(model, tmp_path)])
    (enzyme,) = {e for name in ("CYOA", "gP3", "gP4", "cyoA+gP4") for e in naming.matches(name)}
    assert naming.symbol(enzyme) == "cyoA+gP4"
    assert naming.genes(naming.find_step("cyoA")) == ["cyoA", "gP4"]


def test_a_step_in_the_models_words(network):
    naming = Naming([network])
    (step,) = {naming.find_step(name) for name in ("A", "Glucokinase", "2.7.1.2", "glk")}
    assert (naming.label(step), step.pathway) == ("glucokinase (glk)", "Glycolysis")
    assert step.database_ids == ("kegg.reaction:R00299",)
    assert naming.label(naming.find_step("g2")) == "B: x → y (g2)"


def test_a_table_supplies_what_the_model_lacks(network):
    first, second = network.enzymes
    enzymes = first, replace(second, gene="pyk", pathways=("Glycolysis",), ec_numbers=("2.7.1.40",))
    naming = Naming([network], enzymes)
    assert (naming.symbol("P2"), naming.locus("P2")) == ("pyk", "g2")
    assert naming.find_step("2.7.1.40").pathway == "Glycolysis"
    assert with_knockouts(network, ["PYK"], enzymes).max_growth() == 0


def test_an_unknown_name_gets_the_nearest(demo):
    network = demo.datasets[0].network
    for find_it in demo.naming.find_enzymes, demo.naming.find_step:
        with pytest.raises(EtcflowError, match="'eno22': did you mean 'ENO2'"):
            find_it("eno22")
    with pytest.raises(EtcflowError, match="did you mean 'ENO2'"):
        with_knockouts(network, ["eno22"])


def test_a_gene_of_several_steps_is_no_step(tmp_path):
    model = chain()
    find(model, "B")["metabolites"]["prot_P1"] = -1
    with pytest.raises(EtcflowError, match="'g1' fits 2 steps"):
        Naming([read(model, tmp_path)]).find_step("g1")


@pytest.mark.parametrize(
    ("name", "short"),
    [
        ("ATP synthase (four protons for one ATP) (periplasm)", "ATP synthase (periplasm)"),
        ("Aconitase (half-reaction B, Isocitrate hydro-lyase)", "Aconitase"),
        (
            "Iron (III) transport via ABC system (periplasm to cytoplasm)",
            "Iron (III) transport via ABC system",
        ),
        ("Glyceraldehyde-3-phosphate dehydrogenase", "Glyceraldehyde-3…dehydrogenase"),
        ("Acyl-[acyl-carrier-protein] synthetase (n-C16:1)", "Acyl-[acyl-carrier…(n-C16:1)"),
    ],
)
def test_long_names_lose_their_remarks_and_then_whole_words(name, short):
    assert shortened(name, 36) == short


def test_shortened_names_keep_both_ends():
    for length in range(4, 40):
        assert (
            len(short := shortened("squalene epoxidase of the membrane (NADP)", length)) <= length
        )
        assert short[0] + short[-1] == "s)"
        assert shortened(short, max(4, length - 5)).count("…") == 1


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "sce00010  Glycolysis sce01200  Carbon metabolism sce00620  Pyruvate",
            "Glycolysis|Pyruvate",
        ),
        (
            "PATHWAY: Sugar; glycolysis; pyruvate: step 4/5. {ECO:1}.; PATHWAY: Lipid.",
            "glycolysis|Lipid",
        ),
        ("Glycine, serine; Uptake", "Glycine, serine|Uptake"),
        ("-", ""),
    ],
)
def test_lists_of_pathways(text, expected):
    assert "|".join(pathways_in(text)) == expected


def test_gecko_1_annotates_its_enzymes(yeast):
    step = yeast.naming.find_step("YJL052W")
    assert yeast.naming.genes(step) == ["TDH1", "TDH2", "TDH3"]
    assert (step.pathway, step.ec_numbers) == ("Glycolysis / Gluconeogenesis", ("1.2.1.12",))
