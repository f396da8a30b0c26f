import re

import numpy as np
import pytest
from scipy.io import savemat

from etcmodel.network.readers import read_model, read_raw
from solvers.errors import EtcflowError
from tests.model_toys import chain, matlab_struct, toy


@pytest.mark.parametrize(
    ("field", "change", "message"),
    [
        ("rxns", lambda v: np.array([*v[:2], "", *v[3:]], object), r"model.rxns\{3\} holds no"),
        ("lb", lambda v: v[1:], "model.lb has 15 entries: expected 16"),
        ("ub", lambda v: v.astype(str).astype(object), "model.ub is not a vector of numbers"),
        ("ub", lambda v: v * np.nan, r"'EX_glc' has the bounds \[-10, nan\]"),
        ("S", lambda v: v[1:], "model.S should be a 13 × 16 matrix"),
        ("b", lambda v: np.arange(13) == 4, "rows 5 .adp. of model.S are not balanced"),
        ("csense", lambda v: "EL" + "E" * 11, "rows 2 .o2. of model.S are not balanced"),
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


def read_with(folder, **fields):
    savemat(folder / "m.mat", {"model": matlab_struct(chain()) | fields}, oned_as="column")
    return read_model(folder / "m.mat")


@pytest.mark.parametrize("sense", [{"osenseStr": "min"}, {"osense": 1}, {"osense": "min"}])
def test_a_minimised_objective_is_not_growth(tmp_path, sense):
    network = read_with(tmp_path, c=np.eye(7)[1], **sense)
    assert network.max_growth() == pytest.approx(0.5) and "it minimises A" in network.notes[0]
    assert "objective" not in str(read_with(tmp_path, c=-np.eye(7)[3], **sense).notes)


@pytest.mark.parametrize(
    ("weight", "sense", "growth"), [(2, "L", 0.2), (-2, "G", 0.2), (2, "G", 0.5)]
)
def test_a_coupling_constraint_on_one_reaction_is_a_bound(tmp_path, weight, sense, growth):
    network = read_with(tmp_path, C=weight * np.eye(7)[[1]], d=weight, dsense=sense)
    assert network.max_growth() == pytest.approx(growth)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        (
            {"C": np.ones((1, 7)), "d": 1, "dsense": "L", "ctrs": np.array(["tie"], object)},
            "constraints tie bound a sum",
        ),
        ({"E": np.ones((6, 1)), "evars": np.array(["e1"], object)}, r"model.E holds .*\(e1\)"),
        ({"A": np.ones((7, 7))}, "model.A holds a constraint matrix"),
        ({"b": np.outer(np.eye(6)[1], [0, 1])}, r"rows 2 \(x\)"),
        ({"vartype": "CCCCCCB"}, "vartype"),
        ({"grRules": np.array(["g1"], object)}, "grRules has 1 entries"),
    ],
)
def test_toolbox_fields_that_cannot_be_kept(tmp_path, fields, message):
    with pytest.raises(EtcflowError, match=message):
        read_with(tmp_path, **fields)


def test_unused_toolbox_fields_are_harmless(tmp_path):
    empty = {"C": np.zeros((0, 7)), "E": np.zeros((6, 0)), "b": np.zeros((6, 2)), "osense": -1}
    assert read_with(tmp_path, csense="E" * 6, **empty).max_growth() == pytest.approx(0.5)


def test_symbols_subsystems_and_ec_numbers(tmp_path):
    subsystems, codes = np.full(7, "", object), np.full(7, "", object)
    subsystems[1], codes[1] = np.array(["Glycolysis", "Uptake"], object), "EC2.7.1.1;2.7.1.2"
    genes = {
        "genes": np.array(["g1", "g2"], object),
        "geneShortNames": np.array(["glk", ""], object),
    }
    network = read_with(tmp_path, subSystems=subsystems, eccodes=codes, **genes)
    assert (network.gene_symbols, network.subsystems) == (
        {"g1": "glk"},
        {"A": ("Glycolysis", "Uptake")},
    )
    assert network.ec_numbers == {"A": ("2.7.1.1", "2.7.1.2")}


def test_an_unconstrained_metabolite_with_an_exchange_is_balanced(tmp_path):
    lower = np.array([-2.0, *[0] * 6])
    assert read_with(tmp_path, lb=lower, unconstrained=np.eye(6)[0]).max_growth() == pytest.approx(
        0.4
    )
    assert read_with(tmp_path, lb=lower, unconstrained=np.eye(6)[1]).max_growth() == pytest.approx(
        1
    )
