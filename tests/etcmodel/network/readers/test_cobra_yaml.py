import numpy as np
import pytest
import yaml

from etcmodel.network.readers import read_model
from tests.model_toys import DIALECTS, TOY_GROWTH, find, raven_yaml, saved, solved_as_written, toy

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
    assert network.max_growth() == pytest.approx(TOY_GROWTH)


def test_yaml_ids_stay_text_and_numbers_are_spelled_many_ways(tmp_path):
    text = raven_yaml(toy("gecko3")).replace('"', "").replace("ATPM", "010").replace("etoh", "NO")
    text = text.replace("upper_bound: 1000", "upper_bound: Inf", 1)
    text = text.replace("upper_bound: 1000", "upper_bound: .inf  # open", 1)
    text = text.replace("lower_bound: -10\n", "lower_bound: -1e1\n")
    network = read_model(saved(tmp_path, "m.yml", text))
    assert "010" in network.reactions and "NO" in network.metabolites
    assert network.upper[:2].tolist() == [np.inf, np.inf]
    assert network.max_growth() == pytest.approx(TOY_GROWTH)


def test_plain_yaml_with_aliases_and_folded_lines(tmp_path):
    model = toy("ecmpy")
    find(model, "ATPM")["name"] = "long: " + "word " * 40 + "end"
    text = yaml.dump(model)
    assert "*id001" in text
    network = read_model(saved(tmp_path, "m.yaml", text))
    assert network.reaction_names["ATPM"] == find(model, "ATPM")["name"]
    assert network.max_growth() == pytest.approx(TOY_GROWTH)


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
    assert read_model(saved(tmp_path, "m.yml", text)).max_growth() == pytest.approx(TOY_GROWTH)
    assert not marker.exists()
