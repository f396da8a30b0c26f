import gzip
import json
import re
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
import yaml
from scipy.io import savemat

from etcmodel.network.readers import read_model, read_raw
from solvers.errors import EtcflowError
from tests.model_toys import (
    DIALECTS,
    find,
    matlab_struct,
    raven_yaml,
    read,
    solved_as_written,
    toy,
    write,
)

GROWTH = solved_as_written(toy("gecko1"))
FORMS = ["json", "raven-yml", "cobra-yml", "mat", "xml"]


def saved(folder, name, content):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("dialect", [name for name in DIALECTS if name != "ecmpy"])
def test_every_dialect_in_every_format(tmp_path, dialect, form):
    network = read(toy(dialect), tmp_path, form)
    assert network.dialect == DIALECTS[dialect]
    assert network.max_growth() == pytest.approx(GROWTH)
    assert network.formulas["glc"] == "C6H12O6"
    if dialect.startswith("gecko"):
        assert [(e.id, e.gene) for e in network.enzymes] == [(f"P{k}", f"gP{k}") for k in "12345"]


@pytest.mark.parametrize("form", FORMS)
def test_gzip(tmp_path, form):
    plain = write(toy("gecko3"), tmp_path, form)
    packed = saved(tmp_path, plain.name.upper() + ".gz", gzip.compress(plain.read_bytes()))
    assert read_model(packed).max_growth() == pytest.approx(GROWTH)


@pytest.mark.parametrize("form", ["json", "raven-yml", "xml"])
def test_files_saved_on_windows(tmp_path, form):
    path = write(toy("gecko3"), tmp_path, form)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert read_model(path).max_growth() == pytest.approx(GROWTH)


NAMES = [
    '"quoted" enzyme',
    'the 5" end: a "b"',
    r"C/C=C\C(=O)O",
    "[acyl-carrier protein] synthase",
    "'de novo' synthesis",
    "*marked",
    "PC(16:0): transfer",
    "@home, 5% {of} it",
    "α-ketoglutarate",
]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("quotes", ['"', ""])
def test_yaml_with_nothing_escaped(tmp_path, name, quotes):
    model = toy("gecko3")
    find(model, "ATPM")["name"] = "NAME"
    model["ec-rxns"].append({"id": "EX_o2", "kcat": 1, "enzymes": {}})
    text = raven_yaml(model).replace('"NAME"', quotes + name + quotes)
    network = read_model(saved(tmp_path, "m.yml", text))
    assert network.reaction_names["ATPM"] == name
    assert network.max_growth() == pytest.approx(GROWTH)


def test_yaml_ids_stay_text_and_numbers_are_spelled_many_ways(tmp_path):
    text = raven_yaml(toy("gecko3")).replace('"', "").replace("ATPM", "010").replace("etoh", "NO")
    text = text.replace("upper_bound: 1000", "upper_bound: Inf", 1)
    text = text.replace("upper_bound: 1000", "upper_bound: .inf  # open", 1)
    text = text.replace("lower_bound: -10\n", "lower_bound: -1e1\n")
    network = read_model(saved(tmp_path, "m.yml", text))
    assert "010" in network.reactions and "NO" in network.metabolites
    assert network.upper[:2].tolist() == [np.inf, np.inf]
    assert network.max_growth() == pytest.approx(GROWTH)


def test_plain_yaml_with_aliases_and_folded_lines(tmp_path):
    model = toy("ecmpy")
    find(model, "ATPM")["name"] = "long: " + "word " * 40 + "end"
    text = yaml.dump(model)
    assert "*id001" in text
    network = read_model(saved(tmp_path, "m.yaml", text))
    assert network.reaction_names["ATPM"] == find(model, "ATPM")["name"]
    assert network.max_growth() == pytest.approx(GROWTH)


@pytest.mark.parametrize("dialect", ["gecko4", "light"])
def test_gecko_4_yaml_is_plain_maps_with_nan_for_unknown(tmp_path, dialect):
    model = toy(dialect) | {"gecko_light": dialect == "light", "metaData": {"version": 1}}
    for gene in model["genes"]:
        gene["annotation"] = {"uniprot": [gene["id"][1:]]}
    for protein in model["ec-enzymes"]:
        protein["concs"] = np.nan
    unknown = "001_ATPM" if dialect == "light" else "ATPM"
    model["ec-rxns"].append({"id": unknown, "kcat": np.nan, "eccodes": ["1", "2"], "enzymes": {}})
    network = read_model(saved(tmp_path, "m.yml", yaml.safe_dump(model, default_flow_style=None)))
    assert (network.dialect, len(network.enzymes)) == (DIALECTS[dialect], 5)
    assert network.max_growth() == pytest.approx(solved_as_written(model))


def test_yaml_tags_construct_nothing(tmp_path):
    marker = tmp_path / "made"
    text = raven_yaml(toy("gecko3")) + f"- note: !!python/object/apply:os.mkdir [{marker}]\n"
    assert read_model(saved(tmp_path, "m.yml", text)).max_growth() == pytest.approx(GROWTH)
    assert not marker.exists()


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


@pytest.mark.parametrize(
    ("field", "change", "message"),
    [
        ("rxns", lambda v: np.array([*v[:2], "", *v[3:]], object), r"model.rxns\{3\} holds no"),
        ("lb", lambda v: v[1:], "model.lb has 15 entries: expected 16"),
        ("ub", lambda v: v.astype(str).astype(object), "model.ub is not a vector of numbers"),
        ("ub", lambda v: v * np.nan, r"'EX_glc' has the bounds \[-10, nan\]"),
        ("S", lambda v: v[1:], "model.S should be a 13 × 16 matrix"),
        ("b", lambda v: np.arange(13) == 4, "rows 5 of model.S are not balanced"),
        ("csense", lambda v: "EL" + "E" * 11, "rows 2 of model.S are not balanced"),
        ("C", lambda v: np.ones((1, 16)), "model.C holds extra constraints"),
    ],
)
def test_a_matlab_defect_is_reported_with_file_field_and_position(tmp_path, field, change, message):
    model = matlab_struct(toy("gecko1"))
    savemat(tmp_path / "m.mat", {"model": model | {field: change(model.get(field))}})
    with pytest.raises(EtcflowError, match=f"m.mat: .*{message}"):
        read_model(tmp_path / "m.mat")


def test_cobra_toolbox_rules(tmp_path):
    model = matlab_struct(toy("smoment"))
    rules = model.pop("grRules")
    model["genes"] = np.array(list("abcde"), object)
    model["rules"] = np.array([re.sub(r"gP(\d)", r"x(\1)", rule) for rule in rules], object)
    savemat(tmp_path / "m.mat", {"model": model, "other": 1})
    assert read_raw(tmp_path / "m.mat").rules["RESP"] == "c and d"
    savemat(tmp_path / "m.mat", {"one": model, "two": model})
    with pytest.raises(EtcflowError, match="found one, two"):
        read_model(tmp_path / "m.mat")


def mat_declaring(size):
    body = zlib.compress(struct.pack("<II", 14, size))
    return b"MATLAB 5.0".ljust(124) + b"\0\1IM" + struct.pack("<II", 15, len(body)) + body


def mat_of_cells(depth, side=1):
    """Cell arrays of `side` × `side`, each of which holds the next."""
    cell = struct.pack("<IIIIIIiiII", 6, 8, 1, 0, 5, 8, side, side, 1, 0)
    tags = (struct.pack("<II", 14, 48 * k) for k in range(depth, -1, -1))
    return b"MATLAB 5.0".ljust(124) + b"\0\1IM" + cell.join(tags)


ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{k + 1}: &a{k + 1} [*a{k}, *a{k}]\n" for k in range(60))
REFUSALS = {
    "model.csv": ("a,b", "expected a model file ending in"),
    "empty.json": ("", "not valid JSON"),
    "empty.yml": ("", "expected a COBRA model"),
    "empty.xml": ("", "not valid XML"),
    "empty.mat": ("", "not a readable MAT file"),
    "other.json": ("[1, 2]", "should be a map"),
    "page.xml": ("<html/>", "not an SBML model"),
    "pointer.mat": ("version https://git-lfs.github.com/spec/v1", "git lfs pull"),
    "hdf5.mat": ("MATLAB 7.3 MAT-file".ljust(600), "'-v7'"),
    "broken.xml.gz": ("<sbml/>", "cannot read"),
    "indent.yml": ("a:\n    b: 1\n  c: 2\n", "not valid YAML.*line 3"),
    "aliases.yml": (ALIASES, "aliases may stand for at most"),
    "deep.yml": ("- " * 200_000, "nested more than"),
    "flow.yml": ("[" * 200_000, "nest"),
    "deep.json": ("[" * 200_000, "nested more than"),
    "deep.xml": ("<a>" * 200_000, "nested more than"),
    "entity.xml": ('<!DOCTYPE s [<!ENTITY a "aa">]><sbml>&a;</sbml>', "DOCTYPE"),
    "deep.mat": (mat_of_cells(100_000), "nested more than"),
    "hollow.mat": (mat_of_cells(1, 10_000), "declares 10000 × 10000"),
    "maps.json": ('{"a":' * 200_000, "nested more than"),
    "large.mat": (mat_declaring(2**31), "at most 1024 MB"),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_what_is_no_model_is_refused_with_the_cause(tmp_path, name):
    content, message = REFUSALS[name]
    with pytest.raises(EtcflowError, match=f"{name}: .*{message}"):
        read_model(saved(tmp_path, name, content))


@pytest.mark.parametrize("compressed", [False, True])
def test_matlab_structs_may_nest_up_to_the_limit(tmp_path, compressed):
    model = matlab_struct(toy("gecko3"))
    for _ in range(99):
        model["notes"] = {"before": "text", "inner": model.get("notes", 1), "after": 2}
    savemat(tmp_path / "m.mat", {"model": model}, do_compression=compressed)
    assert len(read_model(tmp_path / "m.mat").enzymes) == 5
    model["notes"] = {"inner": model["notes"]}
    savemat(tmp_path / "m.mat", {"model": model}, do_compression=compressed)
    with pytest.raises(EtcflowError, match="nested more than 100"):
        read_model(tmp_path / "m.mat")


def test_a_missing_or_oversized_file(tmp_path):
    with pytest.raises(EtcflowError, match="No such file"):
        read_model(tmp_path / "absent.mat")
    megabyte = gzip.compress(bytes(1 << 20))
    with pytest.raises(EtcflowError, match="at most 200 MB"):
        read_model(saved(tmp_path, "m.json.gz", megabyte * 5000))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"lower_bound": -10', '"lower_bound": "ten"', "'EX_glc' has 'ten' for 'lower_bound'"),
        ('"lower_bound": -10, ', "", "'EX_glc' has no value for 'lower_bound'"),
        ('{"glc": -1}', '{"glk": -1}', "'EX_glc': unknown metabolite 'glk': did you mean 'glc'"),
        ('{"glc": -1}', '{"glc": -1, "glc": 1}', "'glc' appears 2 times"),
        ('"id": "EX_o2", ', "", "entry 2 of 'reactions' has no id"),
    ],
)
def test_a_json_defect_is_named(tmp_path, old, new, message):
    text = json.dumps(toy("gecko1")).replace(old, new, 1)
    with pytest.raises(EtcflowError, match=message):
        read_model(saved(tmp_path, "m.json", text))


@pytest.mark.parametrize("form", ["json", "raven-yml", "xml"])
def test_a_damaged_file_is_read_or_refused_but_never_crashes(tmp_path, form):
    path = write(toy("light"), tmp_path, form)
    words = re.findall(r"\w+|\W", path.read_text())
    generator = np.random.default_rng(0)
    refused = 0
    for _ in range(150):
        damaged = words.copy()
        damaged[generator.integers(len(words))] = generator.choice(["", "0", "[]", "{}", "NaN"])
        path.write_text("".join(damaged))
        try:
            assert np.isfinite(read_model(path).demand.data).all()
        except EtcflowError:
            refused += 1
    assert 0 < refused < 150


def test_importing_the_reader_loads_no_format_library():
    code = "import sys, etcmodel.network.readers; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"reframed", "libsbml", "yaml", "scipy.io"} & set(loaded)
