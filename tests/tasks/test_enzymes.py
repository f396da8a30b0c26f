"""The enzyme tasks, on a small run of the demo."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import catalog
import etcflow
from catalog.storage.files import read_parquet
from solvers.errors import EtcflowError
from tasks.analyses import AnalyseEnzymes
from tasks.enzymes import Rescue, WhatIf
from tasks.production import Produce
from tasks.validation import CrossValidate
from tests.ensembles import predict
from tests.runs import build, demo_copy, search

FIT = {"study": "demo", "method": "gauss-newton", "population": 5, "children": None, "seed": 3}
DATASETS = ("aerobic", "anaerobic")


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("enzymes") / "run"
    assert search(folder, 5, datasets=DATASETS, **FIT)
    return folder


def test_the_answers_are_of_the_runs_ensemble_and_go_stale_with_it(fitted, demo, tmp_path):
    folder = shutil.copytree(fitted, tmp_path / "run")
    task = AnalyseEnzymes(run_dir=folder, processes=1)
    assert build(task) and task.complete()
    run = catalog.open_run(folder)
    curve = run.table("growth_curve")
    assert [curve.attrs[key] for key in ("members", "posterior", "finished")] == [5, True, False]
    found = curve.query("dataset == 'aerobic' and temperature == 31")["median"].item()
    assert found == pytest.approx(np.median(predict(demo, run.particles, [31])))
    assert search(folder, 6, datasets=DATASETS, **FIT)
    assert not task.complete()


def test_each_rescue_keeps_its_own_results(fitted):
    options = {"run_dir": fitted, "processes": 1, "samples": 5}
    hot, cold = Rescue(steps=2, **options), Rescue(temperature=15, change="burden", **options)
    assert build(hot) and build(cold) and hot.complete()
    assert hot.folder.parent == cold.folder.parent == fitted and hot.folder != cold.folder
    assert read_parquet(hot.folder / "rescue.parquet").attrs["temperature"] == 44
    page = (hot.folder / "report.html").read_text()
    assert page.index("The data single out no enzyme") < page.index("One after another")
    assert "at 15 °C (dataset aerobic)" in cold.summary()


def test_what_if_follows_its_medium_file(fitted, demo, tmp_path):
    medium = tmp_path / "medium.csv"
    medium.write_text("nutrient,limit\noxygen,0\n")
    options = {"run_dir": fitted, "processes": 1, "temperatures": "30,60", "medium": str(medium)}
    task = WhatIf(tm_shifts="ATP1 = 0.0", **options)
    assert build(task)
    expected = predict(demo, catalog.open_run(fitted).particles, [30, 60], "anaerobic")
    np.testing.assert_allclose(
        task.read("what_if.parquet")["after_median"], np.median(expected, axis=0)
    )
    assert "outside those that aerobic was fitted at" in (task.folder / "report.html").read_text()
    medium.write_text("nutrient,limit\noxygen,1\n")
    assert not task.complete()


@pytest.mark.filterwarnings("ignore::etcflow.EtcflowWarning")
def test_products_goals_and_fluxes_are_those_of_the_python_calls(fitted):
    where, fit = {"run_dir": fitted, "processes": 1}, etcflow.open_run(fitted)
    made = Produce(product="ethanol", temperatures="25,30,35", kcat_factors="ADH1=2", **where)
    goal = Rescue(temperature=30, hotter=2, product="palmitate", change="kcat", **where)
    forced = WhatIf(temperatures="30", secretion="glycerol=1", expression="FAS1=5", **where)
    assert all(map(build, (made, goal, forced))) and made.complete() and goal.complete()
    found = fit.produce("ethanol", [25, 30, 35], kcat_factors={"ADH1": 2})
    design = fit.rescue(30, hotter=2, product="palmitate", change="kcat")
    fluxes = fit.what_if(30, secretion={"glycerol": 1}, expression={"FAS1": 5}, fluxes=True)
    stored = [*map(made.read, made.writes[:3]), goal.read("design.parquet")]
    for ours, theirs in zip([*found.tables(), design], stored, strict=True):
        pd.testing.assert_frame_equal(ours, theirs)
    assert list(fluxes["after_median"][1:]) == list(forced.read("fluxes.parquet")["after_median"])
    assert "glycerol secretion" in forced.summary() and "Too few particles" in goal.summary()
    assert "rate of ethanol highest" in made.summary()
    assert fit.plot(found.envelope).axes[0].get_title("left") == "25 °C"


def test_a_prior_answers_with_no_run_and_follows_its_study(fitted, tmp_path):
    study = demo_copy(tmp_path / "study")
    asked = {"study": study, "product": "succinate", "temperatures": "30", "samples": 5}
    task = Produce(run_dir=tmp_path / "out", processes=1, **asked)
    assert build(task) and task.summary().startswith("caution: Nothing was fitted")
    study.write_text(study.read_text().replace("base = 0.7", "base = 0.8"))
    assert not task.complete()
    with pytest.raises(EtcflowError, match="holds a run: leave out --study"):
        Produce(run_dir=fitted, **asked).complete()
    with pytest.raises(EtcflowError, match="needs --run-dir"):
        Produce(product="ethanol")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"temperatures": "310"}, "at most 130"),
        ({"tm_shifts": "ATP1"}, "ENZYME=KELVIN"),
        ({"tm_shifts": "ATP1=hot"}, "--tm-shifts ATP1 takes a number"),
    ],
)
def test_bad_options_are_refused(fitted, options, message):
    with pytest.raises(EtcflowError, match=message):
        WhatIf(run_dir=fitted, **options)


def test_validation_refits_with_the_runs_settings(fitted, demo):
    task, run = CrossValidate(run_dir=fitted, processes=1), catalog.open_run(fitted)
    assert build(task)
    refit = catalog.open_run(task.searches["aerobic"].folder)
    assert refit.settings == replace(run.settings, datasets=("anaerobic",))
    assert refit.generation == run.generation
    table = read_parquet(task.folder / "validation_predictions.parquet")
    rows = table.query("dataset == 'aerobic' and source == 'left out'")
    expected = np.median(predict(demo, refit.particles, rows["temperature"]), axis=0)
    np.testing.assert_allclose(rows["median"], expected, atol=1e-9)
    assert "left out" in task.summary()
    with pytest.raises(EtcflowError, match="needs two or more"):
        build(CrossValidate(run_dir=refit.folder))
