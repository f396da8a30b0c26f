"""One small organism in every dialect, and writers for every format."""

import json
from copy import deepcopy

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.io import savemat
from scipy.optimize import linprog

from etcmodel.network.readers import read_model

KILODALTONS = {"P1": 50.0, "P2": 80.0, "P3": 120.0, "P4": 35.0, "P5": 41.0}
POOL = 0.012
FORMULAS = {"glc": "C6H12O6", "o2": "O2", "etoh": "C2H6O", "pyr": "C3H4O3", "atp": "", "adp": ""}
# reaction: stoichiometry, and each isozyme's kcat (1/s) and subunits
CATALYSED = {
    "GLY": ({"glc": -1, "adp": -2, "pyr": 2, "atp": 2}, [(31.0, {"P1": 1}), (23.0, {"P2": 1})]),
    "RESP": ({"pyr": -1, "o2": -3, "adp": -12, "atp": 12}, [(17.0, {"P3": 1, "P4": 2})]),
    "FERM": ({"pyr": -1, "etoh": 1}, [(70.0, {"P5": 1})]),
}
DIALECTS = {
    "gecko1": "GECKO 1/2",
    "gecko3": "GECKO 3/4 full",
    "gecko4": "GECKO 3/4 full",
    "light": "GECKO 3/4 light",
    "smoment": "sMOMENT",
    "ecmpy": "ECMpy",
}


def reaction(name, metabolites, lower=0, upper=1000, rule="", **more):
    bounds = {"lower_bound": lower, "upper_bound": upper}
    return {"id": name, "metabolites": metabolites, **bounds, "gene_reaction_rule": rule, **more}


def document(reactions, **more):
    names = dict.fromkeys(name for r in reactions for name in r["metabolites"])
    species = [{"id": m, "compartment": "c", "formula": FORMULAS.get(m, "")} for m in names]
    genes = {g for r in reactions for g in r["gene_reaction_rule"].split()} - {"and", "or"}
    genes = [{"id": gene, "name": ""} for gene in sorted(genes)]
    return {"id": "toy", "reactions": reactions, "metabolites": species, "genes": genes, **more}


def find(model, name):
    return next(r for r in model["reactions"] if r["id"] == name)


def toy(dialect, kcat_factors=None):
    factors = iter(kcat_factors if kcat_factors is not None else [1.0] * 4)
    reactions = [
        reaction("EX_glc", {"glc": -1}, -10),
        reaction("EX_o2", {"o2": -1}, -1000),
        reaction("EX_etoh", {"etoh": -1}),
        reaction("ATPM", {"atp": -1, "adp": 1}, 1),
        reaction("BIOMASS", {"pyr": -12, "atp": -60, "adp": 60}, objective_coefficient=1),
    ]
    table = []
    for name, (entries, isozymes) in CATALYSED.items():
        isozymes = [(kcat * next(factors), subunits) for kcat, subunits in isozymes]
        rules = [" and ".join(f"g{p}" for p in subunits) for _, subunits in isozymes]
        grams = [{p: n * KILODALTONS[p] / 3600 / k for p, n in s.items()} for k, s in isozymes]
        if dialect in ("light", "smoment"):
            cost = min(sum(g.values()) for g in grams) * (1000 if dialect == "light" else 1)
            reactions.append(
                reaction(name, entries | {"prot_pool": -cost}, rule=" or ".join(rules))
            )
        if dialect == "gecko1" and len(isozymes) > 1:
            reactions.append(reaction(f"arm_{name}", entries | {f"pmet_{name}": 1}))
            entries = {f"pmet_{name}": -1}
        for k, (kcat, subunits) in enumerate(isozymes):
            column, rule, mass = f"{name}_EXP_{k + 1}", rules[k], grams[k]
            if dialect == "gecko1":
                needs = {f"prot_{p}": -g / KILODALTONS[p] for p, g in mass.items()}
                reactions.append(reaction(f"{name}No{k + 1}", entries | needs, rule=rule))
            elif dialect in ("gecko3", "gecko4"):
                needs = {f"prot_{p}": -1000 * g for p, g in mass.items()}
                reactions.append(reaction(column, entries | needs, rule=rule))
            elif dialect == "ecmpy":
                rate = {"kcat": kcat, "kcat_MW": 1 / sum(mass.values())}
                reactions.append(reaction(f"{name}_num{k + 1}", entries, rule=rule, **rate))
            column = f"00{k + 1}_{name}" if dialect == "light" else column
            table.append({"id": column, "kcat": kcat, "enzymes": subunits})
    if dialect == "ecmpy":
        return document(reactions, enzyme_constraint={"lowerbound": 0, "upperbound": POOL})
    reactions += _supplies(dialect)
    if dialect in ("gecko1", "smoment"):
        return document(reactions)
    proteins = [
        {"genes": f"g{p}", "enzymes": p, "mw": 1000 * mass, "sequence": "MKV"}
        for p, mass in KILODALTONS.items()
    ]
    return document(reactions, **{"ec-rxns": table, "ec-enzymes": proteins})


def _supplies(dialect):
    for p, mass in KILODALTONS.items():
        row, rule = f"prot_{p}", f"g{p}"
        if dialect == "gecko1":
            yield reaction(f"draw_{row}", {row: 1, "prot_pool": -mass}, rule=rule)
        elif dialect == "gecko3":
            yield reaction(f"usage_{row}", {row: -1, "prot_pool": 1}, -1000, 0, rule)
        elif dialect == "gecko4":
            yield reaction(f"usage_{row}", {row: 1, "prot_pool": -1}, rule=rule)
    size = POOL if dialect in ("gecko1", "smoment") else 1000 * POOL
    if dialect in ("gecko3", "light"):
        yield reaction("prot_pool_exchange", {"prot_pool": -1}, -size, 0)
    else:
        yield reaction("prot_pool_exchange", {"prot_pool": 1}, 0, size)


def matrix(model):
    rows = {m["id"]: i for i, m in enumerate(model["metabolites"])}
    values = sp.lil_array((len(rows), len(model["reactions"])))
    for j, r in enumerate(model["reactions"]):
        for name, value in r["metabolites"].items():
            values[rows[name], j] = value
    return values.tocsc()


def solved_as_written(model):
    """Growth from the document's own matrix, without the reader."""
    reactions, budget = model["reactions"], {}
    if "enzyme_constraint" in model:
        costs = [1 / r["kcat_MW"] if r.get("kcat_MW") else 0 for r in reactions]
        budget = {"A_ub": [costs], "b_ub": [model["enzyme_constraint"]["upperbound"]]}
    return -linprog(
        [-r.get("objective_coefficient", 0) for r in reactions],
        A_eq=matrix(model),
        b_eq=np.zeros(len(model["metabolites"])),
        bounds=[(r["lower_bound"], r["upper_bound"]) for r in reactions],
        **budget,
    ).fun


TOY_GROWTH = solved_as_written(toy("gecko1"))


def raven_yaml(model):
    """As RAVEN 2 prints it: !!omap everywhere, text between quotes with nothing escaped."""
    lines = ["---", "!!omap", "- metaData:", '    id: "toy"']
    for section in ("metabolites", "reactions", "genes", "ec-rxns", "ec-enzymes"):
        lines.append(f"- {section}:")
        for record in model.get(section, []):
            lines.append("    - !!omap")
            for key, value in record.items():
                if isinstance(value, dict):
                    lines.append(f"      - {key}: !!omap")
                    lines += [f"          - {name}: {number}" for name, number in value.items()]
                elif value != "":
                    text = f'"{value}"' if isinstance(value, str) else value
                    lines.append(f"      - {key}: {text}")
    return "\n".join(lines) + "\n"


def matlab_struct(model):
    def cells(section, key):
        return np.array([record.get(key, "") for record in model[section]], dtype=object)

    def numbers(section, key):
        return np.array([record.get(key, 0) for record in model[section]], dtype=float)

    struct = {
        "rxns": cells("reactions", "id"),
        "mets": cells("metabolites", "id"),
        "S": matrix(model),
        "lb": numbers("reactions", "lower_bound"),
        "ub": numbers("reactions", "upper_bound"),
        "c": numbers("reactions", "objective_coefficient"),
        "grRules": cells("reactions", "gene_reaction_rule"),
        "comps": np.array(["c"], dtype=object),
        "compNames": np.array(["cytosol"], dtype=object),
        "metComps": np.ones(len(model["metabolites"]), np.uint8),  # as MATLAB stores them
        "metFormulas": cells("metabolites", "formula"),
    }
    if "ec-rxns" in model:
        enzymes = cells("ec-enzymes", "enzymes")
        struct["ec"] = {
            "rxns": cells("ec-rxns", "id"),
            "kcat": numbers("ec-rxns", "kcat"),
            "enzymes": enzymes,
            "genes": cells("ec-enzymes", "genes"),
            "mw": numbers("ec-enzymes", "mw"),
            "sequence": cells("ec-enzymes", "sequence"),
            "rxnEnzMat": [[r["enzymes"].get(e, 0) for e in enzymes] for r in model["ec-rxns"]],
        }
    return struct


def write(model, folder, form="json"):
    path = folder / f"model.{form.split('-')[-1]}"
    if form == "json":
        path.write_text(json.dumps(model))
    elif form == "raven-yml":
        path.write_text(raven_yaml(model))
    elif form == "mat":
        savemat(path, {"ecModel": matlab_struct(model)}, oned_as="column", do_compression=True)
    else:
        cobra = pytest.importorskip("cobra")

        save = {"cobra-yml": cobra.io.save_yaml_model, "xml": cobra.io.write_sbml_model}[form]
        save(cobra.io.model_from_dict(deepcopy(model)), str(path))
    return path


def read(model, folder, form="json", **options):
    return read_model(write(model, folder, form), **options)


def saved(folder, name, content):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


def chain(*more, pool=50, **sections):
    """Glucose to x to y to growth, with an enzyme for each step. A pool of 50 mg gives 0.5 /h."""
    reactions = [
        reaction("EX_glc", {"glc": -1}, -10),
        reaction("A", {"glc": -1, "x": 2, "prot_P1": -10}, rule="g1"),
        reaction("B", {"x": -1, "y": 1, "prot_P2": -5}, rule="g2"),
        reaction("growth", {"y": -10}, objective_coefficient=1),
        reaction("usage_prot_P1", {"prot_pool": -1, "prot_P1": 1}, rule="g1"),
        reaction("usage_prot_P2", {"prot_pool": -1, "prot_P2": 1}, rule="g2"),
        reaction("prot_pool_exchange", {"prot_pool": 1}, 0, pool),
    ]
    return changed({"reactions": reactions}, *more, **sections)


def pooled_chain(*more, grams=1.0, **sections):
    """The same, with reactions that pay the pool directly: in g, or in mg if `grams` is 0.001."""
    reactions = [
        reaction("EX_glc", {"glc": -1}, -10),
        reaction("A", {"glc": -1, "x": 2, "prot_pool": -0.01 / grams}, rule="g1"),
        reaction("B", {"x": -1, "y": 1, "prot_pool": -0.005 / grams}, rule="g2"),
        reaction("growth", {"y": -10}, objective_coefficient=1),
        reaction("ER_pool_TG_", {"prot_pool": 1}, 0, 0.05 / grams),
    ]
    return changed({"reactions": reactions}, *more, **sections)


def changed(model, *reactions, **sections):
    """With these reactions added, or in place of those with their ids."""
    by_id = {r["id"]: r for r in (*model["reactions"], *reactions)}
    return document(list(by_id.values())) | sections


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


def fbc_3_constraint(*variables, kind="linear"):
    terms = "".join(
        f'<fbc:userDefinedConstraintComponent fbc:coefficient="two" fbc:variable="{name}"'
        f' fbc:variableType="{kind}"/>'
        for name in variables
    )
    values = {"two": 2, "cap": 0.1}
    parameters = "".join(
        f'<parameter id="{k}" value="{v}" constant="true"/>' for k, v in values.items()
    )
    text = f"""<fbc:listOfUserDefinedConstraints><fbc:userDefinedConstraint fbc:id="mine"
        fbc:lowerBound="cobra_0_bound" fbc:upperBound="cap">
        <fbc:listOfUserDefinedConstraintComponents>{terms}</fbc:listOfUserDefinedConstraintComponents>
        </fbc:userDefinedConstraint></fbc:listOfUserDefinedConstraints></model>"""
    return [
        ("fbc/version2", "fbc/version3"),
        ("(?=</listOfParameters>)", parameters),
        ("</model>", text),
    ]


def in_fbc_1(folder):
    import libsbml

    path = write(toy("gecko1"), folder, "xml")
    file, options = libsbml.readSBML(str(path)), libsbml.ConversionProperties()
    options.addOption("convert fbc v2 to fbc v1", True)
    file.convert(options)
    libsbml.writeSBML(file, str(path))
    return path
