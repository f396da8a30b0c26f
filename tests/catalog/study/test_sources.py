import shutil

import numpy as np
import pytest

import catalog
from solvers.errors import EtcflowError
from tests.study_files import edit, small_study, write_study


def test_unknown_names_and_missing_files(tmp_path):
    with pytest.raises(EtcflowError, match="unknown study 'yest': choose from demo, ecoli"):
        catalog.load_study("yest")
    with pytest.raises(EtcflowError, match=r"none\.toml does not exist"):
        catalog.load_study(tmp_path / "none.toml")
    path = write_study(tmp_path)
    (tmp_path / "d.csv").unlink()
    with pytest.raises(EtcflowError, match=r"datasets\.d\.table: the file .*d\.csv does not exist"):
        catalog.study_inputs(path)


def test_inputs_follow_content_not_place(tmp_path):
    (tmp_path / "a").mkdir()
    study = small_study(tmp_path / "a")
    moved = shutil.move(tmp_path / "a", tmp_path / "b")
    assert catalog.study_inputs(moved) == study.inputs
    assert set(study.inputs) == {"study.toml", "model.json", "prior.csv", "d.csv"}
    edit(moved, "d.csv", "0.33", "0.34")
    assert dict(catalog.study_inputs(moved).items() - study.inputs.items()).keys() == {"d.csv"}


def test_extending_a_built_in_study(tmp_path, demo):
    keys = 'observables = { aldolase = "FBA" }'
    table = "temperature,aldolase\n30,9\n35,8"
    (tmp_path / "prior.csv").write_text("not the demo's")
    study = small_study(tmp_path, dataset=keys, table=table, head='extends = "demo"\n')
    assert [d.name for d in study.datasets] == ["aerobic", "anaerobic", "chemostat", "d"]
    assert study.dataset("d").observables == {"aldolase": {"FBA": 1.0}}
    np.testing.assert_array_equal(study.prior.mean, demo.prior.mean)


@pytest.mark.parametrize("name", ["yeast", "yeast-omics", "ecoli"])
def test_a_built_in_study_s_inputs_are_public_files_alone(name):
    labels = catalog.study_inputs(name).keys() - {"study.toml"}
    assert labels and all(label.startswith("public:") for label in labels)
