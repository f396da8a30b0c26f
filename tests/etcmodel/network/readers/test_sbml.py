import re

import pytest

from etcmodel.network.readers import read_model
from solvers.errors import EtcflowError
from tests.model_toys import (
    saved,
    solved_as_written,
    toy,
    write,
)

GROWTH = solved_as_written(toy("gecko1"))


def legacy_sbml(model):
    """Level 2, as the COBRA Toolbox wrote it: bounds in kinetic laws, boundary species, notes."""

    def code(name):
        return f"M_{name}_LSQBKT_c_RSQBKT_"

    species = "".join(
        f'<species id="{code(m["id"])}" compartment="c"/>' for m in model["metabolites"]
    )
    reactions = ""
    for r in model["reactions"]:
        entries = {code(m): v for m, v in r["metabolites"].items()}
        entries |= {"M_out_b": 1} if r["id"].startswith("EX_") else {}
        sides = [
            "".join(
                f'<speciesReference species="{m}" stoichiometry="{abs(v)}"/>'
                for m, v in entries.items()
                if v * sign > 0
            )
            for sign in (-1, 1)
        ]
        values = "".join(
            f'<parameter id="{key.upper()}" value="{r.get(key, 0)}"/>'
            for key in ("lower_bound", "upper_bound", "objective_coefficient")
        )
        reactions += f"""<reaction id="R_{r["id"]}"><notes>
            <body xmlns="http://www.w3.org/1999/xhtml">
            <p>GENE_ASSOCIATION: {r["gene_reaction_rule"]}</p></body></notes>
            <listOfReactants>{sides[0]}</listOfReactants><listOfProducts>{sides[1]}</listOfProducts>
            <kineticLaw><listOfParameters>{values}</listOfParameters></kineticLaw></reaction>"""
    return f"""<?xml version="1.0" encoding="UTF-8"?>
        <sbml xmlns="http://www.sbml.org/sbml/level2" level="2" version="1"><model id="toy">
        <listOfCompartments><compartment id="c"/></listOfCompartments><listOfSpecies>{species}
        <species id="M_out_b" compartment="c" boundaryCondition="true"/></listOfSpecies>
        <listOfReactions>{reactions}</listOfReactions></model></sbml>"""


def test_sbml_level_2(tmp_path):
    network = read_model(saved(tmp_path, "m.sbml", legacy_sbml(toy("gecko1"))))
    assert network.max_growth() == pytest.approx(GROWTH)
    assert "glc[c]" in network.metabolites
    assert (network.enzymes[0].id, network.enzymes[0].gene) == ("P1", "gP1")


def test_sbml_fbc_version_1(tmp_path):
    import libsbml

    path = write(toy("gecko1"), tmp_path, "xml")
    document, options = libsbml.readSBML(str(path)), libsbml.ConversionProperties()
    options.addOption("convert fbc v2 to fbc v1", True)
    document.convert(options)
    libsbml.writeSBML(document, str(path))
    assert "fluxBound " in path.read_text()
    assert read_model(path).max_growth() == pytest.approx(GROWTH)


def test_sbml_defects_are_named(tmp_path):
    text = write(toy("gecko1"), tmp_path, "xml").read_text()
    with pytest.raises(EtcflowError, match="'R_ATPM' appears 2 times"):
        read_model(saved(tmp_path, "m.xml", text.replace('"R_EX_o2"', '"R_ATPM"')))
    with pytest.raises(EtcflowError, match="'R_EX_glc' lacks a flux bound"):
        read_model(saved(tmp_path, "m.xml", re.sub(r'fbc:lowerFluxBound="\w+"', "", text)))
