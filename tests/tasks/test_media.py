"""A study of several media at one temperature, from its table to its reports."""

import pandas as pd
import pytest

import catalog
import etcflow
from tasks.inference import RunInference
from tasks.validation import CrossValidate
from tests.runs import build
from tests.study_files import write_study

TABLE = """carbon source,oxygen,temperature,growth,substrate uptake,air
glucose,aerobic,30,0.30,11,with air
glucose,anaerobic,30,0.24,14,without
"""


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    folder = tmp_path_factory.mktemp("media")
    study = write_study(folder, "[fit.kcats]", 'cultures = true\ngroup = "air"', TABLE)
    task = RunInference(
        study=str(study), population=5, generations=6, processes=1, run_dir=folder / "run"
    )
    assert build(task)
    return task


def test_one_temperature_gives_kcats_and_no_thermal_claim(task):
    page = (task.folder / "report.html").read_text()
    for said in ("Turnover numbers: ", "Medium by medium", "Fitted kcats", "ExportModel"):
        assert said in page
    for unsaid in ("growth fastest", "Predicted growth", "Why growth drops", "Thermal curves"):
        assert unsaid not in page + task.summary()
    assert len(catalog.open_run(task.folder).table("kcats")) == 32


@pytest.mark.filterwarnings("ignore::etcflow.EtcflowWarning")
def test_each_group_is_left_out_by_the_task_and_in_python(task):
    validation = CrossValidate(run_dir=task.folder, generations=2, processes=1)
    assert build(validation) and len(validation.searches) == 2
    whole = list(catalog.open_run(task.folder).observations["medium"].unique())
    for name, search in validation.searches.items():
        fitted = catalog.open_run(search.folder).study().observations["medium"]
        assert set(fitted) == {whole[name == "with air"]}
    fit = etcflow.open_run(task.folder, processes=1)
    table = fit.cross_validate(generations=2, progress=False)
    pd.testing.assert_frame_equal(table, validation.read("validation_predictions.parquet"))
    assert all(fit.plot(shown).axes for shown in (table, "media", "kcats", "limiting_enzymes"))
