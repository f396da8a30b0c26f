"""A fit in memory, a stored run and the commands give the same answers, for each kind of method."""

import re
import shutil
from types import SimpleNamespace

import pandas as pd
import pytest

import etcflow
from tasks.analyses import PredictMeasurements
from tasks.enzymes import Rescue, WhatIf
from tasks.inference import RunInference, Search
from tests.runs import build, demo_copy

pytestmark = pytest.mark.filterwarnings("ignore::etcflow.EtcflowWarning")

# The options, whether the method gives a posterior, and whether it finishes.
KINDS = {
    "posterior": ({"population": 6, "seed": 1}, True, True),
    "unfinished": ({"population": 5, "generations": 2, "datasets": ["aerobic"]}, True, False),
    # Its selection reaches back to particles that have left the population, across a merge.
    "evolution": (
        {
            "method": "crowding-de",
            "population": 6,
            "children": 3,
            "generations": 30,
            "datasets": ["aerobic"],
        },
        False,
        False,
    ),
}


def same(ours, theirs):
    # A PCA adds up a checkpoint at a time, so its last bits depend on how those were merged.
    rounding = {"rtol": 1e-10, "atol": 1e-10} if "pc1" in ours else {"check_exact": True}
    pd.testing.assert_frame_equal(ours, theirs, **rounding)
    assert repr(ours.attrs) == repr(theirs.attrs)  # NaN equals NaN in this form.


@pytest.fixture(scope="module", params=KINDS)
def made(request, tmp_path_factory):
    options, posterior, finished = KINDS[request.param]
    folder = tmp_path_factory.mktemp("runs") / "demo"
    assert build(RunInference(study="demo", run_dir=folder, processes=1, **options))
    memory = etcflow.fit("demo", processes=1, progress=False, **options)
    fits = memory, etcflow.open_run(folder, processes=1)
    return SimpleNamespace(folder=folder, fits=fits, claims=(posterior, finished))


def test_the_claims_and_the_selection(made):
    memory, stored = made.fits
    assert (memory.posterior, memory.finished) == made.claims
    assert str(memory) == str(stored) and memory.cautions == stored.cautions != []
    same(memory.sample(), stored.sample())
    assert len(memory.sample()) > len(memory.particles) or memory.posterior


def test_every_table(made):
    assert {path.stem for path in made.folder.glob("*.parquet")} == set(etcflow.Fit.tables)
    for name in etcflow.Fit.tables:
        for fit in made.fits:
            same(fit.table(name), pd.read_parquet(made.folder / f"{name}.parquet"))
    same(made.fits[0].limits(), pd.read_parquet(made.folder / "limiting_steps.parquet"))


def test_what_if(made):
    changes = {"medium": "glucose=5", "knockouts": ["HXK1"], "dataset": "aerobic"}
    shifts = {"tm_shifts": ["ATP1=5"], "topt_shifts": ["ENO2=-3"], "temperatures": [30, 40]}
    task = WhatIf(run_dir=made.folder, processes=1, **changes, **shifts)
    assert build(task)
    for fit in made.fits:
        table = fit.what_if([30, 40], tm_shifts={"ATP1": 5}, topt_shifts={"ENO2": -3}, **changes)
        same(table, task.read("what_if.parquet"))


def test_rescue(made):
    task = Rescue(run_dir=made.folder, processes=1, samples=5)
    assert build(task)
    for fit in made.fits:
        same(fit.rescue(samples=5), task.read("rescue.parquet"))
    same(fit.rescue(samples=5, by="step"), task.read("rescue_by_step.parquet"))


def test_predictions_are_those_of_the_growth_curve(made):
    curve = pd.read_parquet(made.folder / "growth_curve.parquet").query("dataset == 'aerobic'")
    curve = curve.iloc[::10].reset_index(drop=True)
    for fit in made.fits:
        predicted = fit.predict(curve["temperature"], "aerobic")[curve.columns]
        pd.testing.assert_frame_equal(predicted, curve, atol=1e-7)


def test_the_report_differs_only_in_its_commands(made, tmp_path):
    def results(page):
        text = page.read_text("utf-8")
        return re.findall(r'<img .*|<tr>.*|<div><span>.*|<p class="caution">.*', text)

    ours = results(made.fits[0].report(tmp_path / "report.html"))
    assert len(ours) > 50 and ours == results(made.folder / "report.html")
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]


def test_only_a_finished_posterior_goes_to_arviz(made):
    if not all(made.claims):
        with pytest.raises(etcflow.EtcflowError, match="as a posterior"):
            made.fits[0].to_arviz()
        return
    arviz = pytest.importorskip("arviz")
    fit = made.fits[1]
    data = fit.to_arviz()
    tm = data.posterior["Tm"].sel(enzyme="ATP1", chain=0)
    assert tm.to_numpy().tolist() == fit.particles["ATP1_Tm"].tolist()
    assert "Tm[ATP1]" in arviz.summary(data, var_names=["Tm"], kind="stats").index
    rows = fit.table("fit").query("not held_out")
    squares = (rows["residual"] ** 2).groupby(rows["particle"]).sum().sort_values()
    densities = data.log_likelihood["measured"].sum("measurement").to_numpy().ravel()
    steps = (-2 * pd.Series(densities)).sort_values().diff()
    assert steps.tolist()[1:] == pytest.approx(squares.diff().tolist()[1:])


def test_a_stored_fit_is_resumed_by_the_call_and_by_the_command(tmp_path):
    options = {"method": "smc-abc", "population": 5, "children": 5, "processes": 1}
    for generations in (1, 2):
        etcflow.fit("demo", generations=generations, run_dir=tmp_path, **options)
    assert build(Search(study="demo", generations=3, run_dir=tmp_path, **options))
    whole = etcflow.fit("demo", generations=3, **options)
    same(etcflow.open_run(tmp_path).particles, whole.particles)
    with pytest.raises(etcflow.EtcflowError, match="holds a different run"):
        etcflow.fit("demo", seed=1, run_dir=tmp_path, **options)


def test_a_stale_table_is_not_served_and_a_current_one_needs_no_study(tmp_path):
    folder, study = tmp_path / "run", demo_copy(tmp_path / "study")
    options = {"population": 5, "datasets": ["anaerobic"], "processes": 1}
    assert build(Search(study=study, generations=0, run_dir=folder, **options))
    assert build(PredictMeasurements(run_dir=folder, processes=1))
    old = pd.read_parquet(folder / "fit.parquet")
    shutil.move(study.parent, tmp_path / "away")
    same(etcflow.open_run(folder).table("fit"), old)
    shutil.move(tmp_path / "away", study.parent)
    further = etcflow.fit(study, generations=2, run_dir=folder, **options)
    assert not further.table("fit").equals(old)
    same(further.table("fit"), etcflow.fit(study, generations=2, **options).table("fit"))
