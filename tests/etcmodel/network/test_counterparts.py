from dataclasses import replace

import pytest

from catalog.study.orthologs import read_orthologs
from etcmodel.network.counterparts import StepFinder
from etcmodel.network.naming import Naming
from solvers import EtcflowError
from tests.model_toys import chain, read, saved


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """Two models with the same ids for different reactions, and no other name in common."""
    first = read(chain(), tmp_path_factory.mktemp("model"))
    enzymes = tuple(replace(e, id=f"Q{k}", gene=f"h{k}") for k, e in enumerate(first.enzymes, 1))
    return first, replace(first, enzymes=enzymes, metabolites=tuple("tuv"))


def counterparts(first, second, orthologs=({}, {})):
    own, other = map(StepFinder, (Naming([first]), Naming([second])), orthologs)
    match = own.match(own.naming.find_step("A"), other)
    return [step.id for step in match.other], ", ".join(match.evidence)


@pytest.mark.parametrize(
    ("field", "own", "other", "expected"),
    [
        ("notes", (), (), ([], "")),
        ("ec_numbers", {"A": ("1.1.1.1",)}, {"B": ("1.1.1.1",)}, (["B"], "EC number")),
        ("ec_numbers", {"A": ("1.1.1.-",)}, {"B": ("1.1.1.-",)}, ([], "")),
        ("database_ids", {"A": ("rhea:1",)}, {"B": ("rhea:1",)}, (["B"], "database id")),
        ("gene_symbols", {"g1": "GLK1"}, {"h2": "GLK1"}, (["B"], "gene symbol")),
        ("reaction_names", {"A": "Kinase"}, {"B": "kinase (No1)"}, (["B"], "name")),
        ("metabolite_names", {}, {"u": "X [cytosol]", "v": "glc"}, (["B"], "metabolites")),
    ],
)
def test_each_kind_of_evidence(models, field, own, other, expected):
    first, second = (replace(m, **{field: v}) for m, v in zip(models, (own, other), strict=True))
    assert counterparts(first, second) == expected


def test_weaker_evidence_only_narrows_the_surer(models):
    first = replace(models[0], ec_numbers={"A": ("1.1.1.1",)}, reaction_names={"A": "kinase"})
    both = replace(models[1], ec_numbers=dict.fromkeys("AB", ("1.1.1.1",)))
    assert counterparts(first, both) == (["A", "B"], "EC number")
    named = replace(both, reaction_names={"B": "kinase"})
    assert counterparts(first, named) == (["B"], "EC number, name")
    assert counterparts(first, replace(named, ec_numbers=first.ec_numbers)) == (["A"], "EC number")


@pytest.mark.parametrize(
    "text",
    [
        "one,two\ng1,h2\n",
        "g1,h2\ng2,h1\n",
        "one,two\nsce:g1,h2.1/other\n",
        "Orthogroup\tK. marxianus\tyeast\nOG1\tH2, other\tsp|P1|GLK\nOG2\tx\ty\n",
    ],
)
def test_a_table_of_orthologs(models, tmp_path, text):
    namings = {"one": Naming(models[:1]), "two": Naming(models[1:])}
    found, _ = read_orthologs(saved(tmp_path, "pairs.csv", text), namings)
    assert counterparts(*models, (found["one"], found["two"])) == (["B"], "orthologs")


def test_unknown_orthologs_get_the_nearest_name(models, tmp_path):
    namings = {"one": Naming(models[:1]), "two": Naming(models[1:])}
    _, notes = read_orthologs(saved(tmp_path, "a.csv", "one,two\ng1,h2\ng22,h1\n"), namings)
    assert "unknown gene 'g22'" in notes[0] and "unknown gene" not in notes[1]
    for text, words in ("one,two\ng1,h22\n", "no enzyme of two"), ("one\ng1\n", "each model"):
        with pytest.raises(EtcflowError, match=words):
            read_orthologs(saved(tmp_path, "b.csv", text), namings)


def test_an_equation_that_several_steps_have_matches_none(models):
    names = {"t": "glc", "u": "x", "v": "glc"}
    second = replace(models[1], metabolite_names=names, reaction_names={"A": "pump", "B": "leak"})
    assert counterparts(models[0], second) == ([], "")
