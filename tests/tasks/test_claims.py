"""Fits on which a confident answer would be wrong, through the commands that users call."""

import html
import re

import pandas as pd
import pytest

from catalog.study.new import new_study
from tasks.compare_runs import CompareRuns
from tasks.enzymes import Rescue, WhatIf
from tasks.inference import RunInference, Search
from tests.runs import build, demo_copy
from tests.study_files import DEMO

ONE = {"processes": 1}


def study_of(folder, rates, sd):
    table = folder.with_suffix(".csv")
    table.write_text("temperature,growth,sd\n" + "".join(f"{t},{r},{sd}\n" for t, r in rates))
    return str(new_study(DEMO / "model.json", table, folder).path)


def top_of_report(task):
    """The text above the first section."""
    page = (task.folder / "report.html").read_text().split("</header>")[1].split("<section")[0]
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", page)).split())


def test_data_below_the_peak_give_no_optimum(tmp_path):
    study = study_of(tmp_path / "cool", [(15, 0.118), (19, 0.186), (23, 0.263)], 0.008)
    task = RunInference(study=study, population=5, run_dir=tmp_path / "run", **ONE)
    assert build(task)
    for text in (task.summary(), top_of_report(task)):
        assert "The optimum lies beyond the data" in text and "Growth ends" not in text
    assert "These are 5 independent fits" in top_of_report(task)
    assert task.read("cardinal_temperatures.parquet")["extrapolated"].all()
    assert task.read("limiting_enzymes.parquet")["temperature"].between(15, 23).all()
    wanted = {"dataset", "temperature", "exchange", "name", "low", "median", "high"}
    assert wanted <= set(task.read("exchanges.parquet"))


def test_a_contradiction_is_said_first_and_two_members_give_no_interval(tmp_path):
    study = demo_copy(tmp_path / "study")
    study.with_name("slow.csv").write_text(
        "temperature,growth\n20,0.14\n30,0.27\n33,0.3\n40,0.19\n"
    )
    study.write_text(study.read_text() + '\n[datasets.slow]\ntable = "slow.csv"\n')
    options = {"datasets": "aerobic,slow", "population": 2, "run_dir": tmp_path / "run"}
    task = RunInference(study=str(study), **options, **ONE)
    assert build(task)
    top = top_of_report(task)
    assert top.startswith("The model misses the data: growth in dataset slow is off by")
    assert task.summary().startswith("caution: The model misses the data: growth in dataset slow")
    assert re.search(r"slow +growth +4 .* NO", task.summary())
    assert "No interval or share" in top and not re.search(r"\d to \d.*°C\)|% of \d", top)
    assert "R²" not in top


@pytest.mark.parametrize("method", ["gauss-newton", "smc-abc"])
def test_questions_to_a_run_that_is_no_posterior_say_so(tmp_path, method):
    options = {"run_dir": tmp_path, **ONE}
    fit = Search(datasets="aerobic", method=method, population=6, generations=2, **options)
    assert build(fit) and "no posterior" in fit.summary()
    for task in (
        WhatIf(temperatures="30,50", **options),
        Rescue(temperature=50, steps=1, **options),
    ):
        assert build(task)
        for text in (task.summary(), top_of_report(task)):
            assert "no posterior" in text and "90% interval" not in text
            assert "outside those that aerobic was fitted at" in text


def test_runs_on_two_strains_differ(tmp_path):
    runs = []
    for name, hot in (("parent", 0.11), ("evolved", 0.3)):
        study = study_of(tmp_path / name, [(22, 0.22), (32, 0.41), (40, hot)], 0.015)
        runs.append(tmp_path / f"{name}-run")
        assert build(Search(study=study, population=10, generations=1, run_dir=runs[-1], **ONE))
    task = CompareRuns(runs=runs, run_dir=tmp_path / "both", samples=1, **ONE)
    assert build(task)
    for text in (task.summary(), top_of_report(task)):
        assert "They differ" in text and "at 40 °C: 0.11 against 0.3" in text and "Yes" not in text
    assert list(pd.read_parquet(task.folder / "agreement.parquet")["verdict"]) == ["different data"]


def test_growth_and_a_flux_each_get_their_own_misfit(tmp_path):
    """No particle grows this fast on so little glucose."""
    study = demo_copy(tmp_path / "study")
    study.with_name("both.csv").write_text("temperature,growth,glucose\n25,0.3,1\n30,0.4,1.5\n")
    keys = 'table = "both.csv"\nobservables = { glucose = { EX_glc = -1 } }\n'
    study.write_text(f"{study.read_text()}\n[datasets.both]\n{keys}")
    options = {"datasets": "both", "population": 2, "generations": 5, "run_dir": tmp_path / "run"}
    task = Search(study=str(study), **options, **ONE)
    assert build(task)
    assert task.summary().startswith("caution: The model misses the data")
    assert re.findall(r"^ *both +(\w+) +2 ", task.summary(), re.M) == ["growth", "glucose"]
