import re

import pytest

from etcmodel.network.readers import read_model
from solvers.errors import EtcflowError
from tests.model_toys import (
    TOY_GROWTH,
    chain,
    changed,
    document,
    fbc_3_constraint,
    find,
    in_fbc_1,
    legacy_sbml,
    reaction,
    saved,
    toy,
    write,
)


def test_sbml_level_2(tmp_path):
    network = read_model(saved(tmp_path, "m.sbml", legacy_sbml(toy("gecko1"))))
    assert network.max_growth() == pytest.approx(TOY_GROWTH)
    assert "glc[c]" in network.metabolites
    assert (network.enzymes[0].id, network.enzymes[0].gene) == ("P1", "gP1")


def test_sbml_fbc_version_1(tmp_path):
    path = in_fbc_1(tmp_path)
    assert "fluxBound " in path.read_text()
    assert read_model(path).max_growth() == pytest.approx(TOY_GROWTH)


def test_sbml_defects_are_named(tmp_path):
    text = write(toy("gecko1"), tmp_path, "xml").read_text()
    with pytest.raises(EtcflowError, match="'R_ATPM' appears 2 times"):
        read_model(saved(tmp_path, "m.xml", text.replace('"R_EX_o2"', '"R_ATPM"')))
    with pytest.raises(EtcflowError, match=r"unknown part listOfProduct$"):
        read_model(saved(tmp_path, "m.xml", text.replace("listOfProducts", "listOfProduct")))
    with pytest.raises(EtcflowError, match="'R_EX_glc' lacks a flux bound"):
        read_model(saved(tmp_path, "m.xml", re.sub(r'fbc:lowerFluxBound="\w+"', "", text)))


def edited(folder, model, *pairs):
    """The model's SBML file, with the first match of each pattern replaced."""
    text = write(model, folder, "xml").read_text()
    for old, new in pairs:
        text, count = re.subn(old, new, text, count=1)
        assert count, old
    return read_model(saved(folder, "m.xml", text))


def boundary(name):
    return rf'(<species id="M_{name}"[^>]*boundaryCondition=)"false"', r'\1"true"'


def test_a_boundary_species_is_balanced_only_if_it_has_an_exchange(tmp_path):
    transport = reaction("T", {"glc_e": -1, "glc": 1}, 0, 2.2)
    model = chain(transport, reaction("EX_glc", {"glc_e": -1}, -2))
    assert edited(tmp_path, model, boundary("glc_e")).max_growth() == pytest.approx(0.4)
    model["reactions"].remove(find(model, "EX_glc"))
    assert edited(tmp_path, model, boundary("glc_e")).max_growth() == pytest.approx(0.44)


def test_fbc_3_constraints(tmp_path):
    assert edited(tmp_path, chain(), *fbc_3_constraint("R_growth")).max_growth() == pytest.approx(
        0.05
    )
    for edits in (
        fbc_3_constraint("R_A", "R_B"),
        fbc_3_constraint("two"),
        fbc_3_constraint("R_A", kind="quadratic"),
    ):
        with pytest.raises(EtcflowError, match=r"constraints? '?mine.*cannot be kept"):
            edited(tmp_path, chain(), *edits)


MATH = '<math xmlns="http://www.w3.org/1998/Math/MathML"><cn>1</cn></math>'
BOUND = "R_EX_glc_lower_bound"


@pytest.mark.parametrize(
    ("part", "element", "message"),
    [
        ("InitialAssignments", f'initialAssignment symbol="{BOUND}"', f"'{BOUND}' is computed"),
        ("Rules", f'assignmentRule variable="{BOUND}"', f"'{BOUND}' is computed"),
        ("Constraints", "constraint", "constraints in MathML"),
        ("Events", "event", "has events"),
    ],
)
def test_sbml_mathematics_is_refused(tmp_path, part, element, message):
    text = f"<listOf{part}><{element}>{MATH}</{element.split()[0]}></listOf{part}>"
    with pytest.raises(EtcflowError, match=message):
        edited(tmp_path, chain(), ("(?=<listOfReactions>)", text))


def test_a_required_package_is_refused(tmp_path):
    package = (
        'xmlns:ram="http://www.sbml.org/sbml/level3/version1/ram/version1" ram:required="true" '
    )
    with pytest.raises(EtcflowError, match="packages that are not read: ram"):
        edited(tmp_path, chain(), ('(?=level="3")', package))


def test_a_quadratic_objective_is_refused(tmp_path):
    with pytest.raises(EtcflowError, match="objective is quadratic in 'R_growth'"):
        edited(tmp_path, chain(), ("(?=fbc:coefficient=)", 'fbc:variableType="quadratic" '))


def test_a_minimised_objective_is_not_growth(tmp_path):
    network = edited(
        tmp_path, chain(), ("maximize", "minimize"), ('reaction="R_growth', 'reaction="R_A')
    )
    assert network.growth == "growth" and "it minimises A" in network.notes[0]


def amount(name, value):
    return f'(?<=<species id="M_{name}")', f' initialAmount="{value}"'


def test_geckopy_keeps_caps_as_amounts(tmp_path):
    model = document([r for r in chain()["reactions"] if "prot_pool" not in r["metabolites"]])
    network = edited(tmp_path, model, amount("prot_P2", 15))
    assert network.caps.tolist() == [float("inf"), 15]
    assert network.max_growth() == pytest.approx(0.3)
    with pytest.raises(EtcflowError, match="initialAmount, which COBRApy and ReFramed lose"):
        edited(tmp_path, model)
    model = changed(model, reaction("prot_pool_exchange", {"prot_pool": 1}, 0, 0.1))
    with pytest.raises(EtcflowError, match=r"nothing draws on the pool .* P1 have no bound"):
        edited(tmp_path, model, amount("prot_P2", 15))


def test_an_amount_caps_a_pooled_protein_unless_metabolites_have_it_too(tmp_path):
    assert edited(tmp_path, chain(), amount("prot_P2", 1)).max_growth() == pytest.approx(0.02)
    filler = [amount(name, 1) for name in ("prot_P2", "glc")]
    assert edited(tmp_path, chain(), *filler).max_growth() == pytest.approx(0.5)
