import re

import numpy as np
import pytest
from scipy.io import savemat

from etcmodel.network.readers import read_model, read_raw
from solvers.errors import EtcflowError
from tests.model_toys import (
    matlab_struct,
    toy,
)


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
