"""ExportModel, on a small run of the demo."""

import pytest

import catalog
from etcmodel.network.readers import read_model
from solvers.errors import EtcflowError
from tasks.export import ExportModel
from tests.ensembles import predict
from tests.runs import build, search


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export") / "run"
    how = {"study": "demo", "method": "gauss-newton", "population": 3, "children": None}
    assert search(folder, 2, datasets=("aerobic",), **how)
    return folder


def test_a_member_is_exported_at_a_temperature(fitted, demo):
    task = ExportModel(run_dir=fitted, member=1, temperature=25, processes=1)
    assert build(task) and task.complete()
    growth = predict(demo, catalog.open_run(fitted).particles.iloc[1], [25]).item()
    for name in ("fitted-model.json", "cobrapy.json"):
        assert read_model(task.folder / name).max_growth() == pytest.approx(growth, abs=1e-6)
    assert f"It grows at {growth:.4g} /h" in task.summary()


@pytest.mark.parametrize("name", ["fitted-model.json", "customKcats.tsv"])
def test_a_file_of_the_users_is_never_replaced(fitted, tmp_path, name):
    assert build(ExportModel(run_dir=fitted, into=tmp_path / "first", processes=1))
    (tmp_path / name).write_text("mine")
    with pytest.raises(EtcflowError, match="ExportModel did not write it"):
        build(ExportModel(run_dir=fitted, into=tmp_path, processes=1))
    assert (tmp_path / name).read_text() == "mine"


def test_an_export_that_the_user_has_edited_is_kept(fitted, tmp_path):
    assert build(ExportModel(run_dir=fitted, into=tmp_path, processes=1))
    assert build(ExportModel(run_dir=fitted, into=tmp_path, temperature=20, processes=1))
    assert "at 20 °C" in (tmp_path / "export.txt").read_text()
    (tmp_path / "customKcats.tsv").write_text("curated")
    with pytest.raises(EtcflowError, match=r"customKcats\.tsv has been edited"):
        build(ExportModel(run_dir=fitted, into=tmp_path, processes=1))
    assert (tmp_path / "customKcats.tsv").read_text() == "curated"
