"""What users stored with a release, and the programs that they wrote from its manual, still work.

Each folder here was written by the release, or the first version of the format, that names it
(see make.py), and is never remade.
"""

import errno
import json
import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import catalog
from catalog.runs import study_record
from catalog.runs.manifest import FORMAT
from catalog.storage.files import read_parquet
from catalog.study import loader
from catalog.version import VERSION
from solvers.errors import EtcflowError
from tasks.enzymes import WhatIf
from tasks.validation import CrossValidate
from tests.mishaps import fail_writes
from tests.runs import build, contents, task_of

HERE = Path(__file__).parent
EXPECTED = {
    f"{file.parent.name}/{name}": values
    for file in sorted(HERE.glob("*/expected.json"))
    for name, values in json.loads(file.read_text()).items()
}
# The runs whose inputs their release misread, and the words that name the misreading.
MISREAD = {
    "0.1.0/two-strains": r"misread .*two-strains\.csv.*(parent|mutant|sample)",
    "0.1.0/unit-in-title": r"misread unit-in-title\.csv .*at 24 °C was 0\.3, and is now 0\.2079",
    "0.1.0/two-pools": r"misread .*two-pools\.json.*(E2|envelope_pool)",
}
SOUND = [name for name in EXPECTED if name not in MISREAD]


@pytest.fixture
def folder(name, tmp_path, monkeypatch):
    """A copy of the run and its studies. The run still names the place where it was made."""
    release, run = name.split("/")
    shutil.copytree(HERE / release / "studies", tmp_path / "studies")
    copy = shutil.copytree(HERE / release / "checkpoints" / run, tmp_path / "checkpoints" / run)
    monkeypatch.chdir(tmp_path)
    return copy


def command(name, task="Search", generations=None):
    """The command that made the run, as another task or for another number of generations."""
    release, run = name.split("/")
    options = json.loads((HERE / release / "commands.json").read_text())[run][1]
    options += f" --run-dir checkpoints/{run} --processes 1"
    options += f" --generations {generations}" * (generations is not None)
    return task_of([task, *shlex.split(options)])


def assert_whole(run, expected):
    first = np.arange(expected["evaluated"])
    assert run.take(first).sum() == pytest.approx(expected["sum_of_particles"], rel=1e-12)
    assert run.observations["sd"].tolist() == expected["sd"]


@pytest.mark.parametrize("name", EXPECTED)
def test_a_run_opens_whole(name):
    release, stored = name.split("/")
    run, expected = catalog.open_run(HERE / release / "checkpoints" / stored), EXPECTED[name]
    assert_whole(run, expected)
    assert run.generation == expected["generation"] and len(run.evaluated) == expected["evaluated"]
    assert run.scores["r2"].tolist() == expected["r2"]
    assert len(run.predictions) == len(run.particles) * len(run.observations)
    assert all(len(run.table(table).columns) for table in run.tables)


@pytest.mark.parametrize("name", SOUND)
def test_a_run_keeps_its_deviations_and_scores_and_answers_what_if(name, folder):
    run, expected = catalog.open_run(folder), EXPECTED[name]
    assert run.study().observations["sd"].tolist() == expected["sd"]
    assert run.study().prior.names == run.prior.names
    scores = run.evaluator().evaluate(run.particles).scores
    assert scores["r2"].tolist() == pytest.approx(expected["r2"], rel=1e-5, abs=1e-6)
    task = WhatIf(run_dir=folder, temperatures="25,38", processes=1)
    assert build(task)
    answer = read_parquet(task.folder / "what_if.parquet")
    assert answer["after_median"].tolist() == pytest.approx(expected["median_growth"], rel=1e-5)


@pytest.mark.parametrize("name", SOUND)
def test_a_run_is_extended_from_what_it_stored(name, folder):
    """The new generations' bits depend on the solver, so only the old ones are compared."""
    before, expected = catalog.open_run(folder), EXPECTED[name]
    evaluated, last = before.evaluated, before.generation + 2
    assert build(command(name, generations=last))
    run = catalog.open_run(folder)
    assert run.generation == (before.generation if before.ended else last)
    assert_whole(run, expected)
    assert json.loads((folder / "run.json").read_text())["format"] == FORMAT
    # Another version may give other bits, which the run says if it has computed anything.
    told = any(f"to {VERSION}" in warning for warning in run.warnings)
    assert told == (before.versions["etcflow"] != VERSION and not before.ended)
    assert run.evaluated.iloc[: len(evaluated)].equals(evaluated)
    assert run.study().observations["sd"].tolist() == expected["sd"]
    scores = run.evaluator().evaluate(run.particles).scores
    assert scores["r2"].tolist() == pytest.approx(run.scores["r2"].tolist(), rel=1e-5, abs=1e-6)


@pytest.mark.parametrize("name", ["0.1.0/replicates-unfinished", "0.1.0/extends-unfinished"])
def test_an_unfinished_ensemble_goes_on_to_fit_its_data(name, folder):
    assert build(command(name))
    run = catalog.open_run(folder)
    assert run.ended and run.scores["r2"].median() > 0.9


@pytest.mark.parametrize(("name", "words"), MISREAD.items(), ids=MISREAD)
def test_a_run_on_a_misread_input_names_it_and_goes_no_further(name, words, folder):
    stored = contents(folder)
    assert re.search(words, catalog.open_run(folder).notices[0], re.S)
    for task in (command(name), command(name, generations=3), WhatIf(run_dir=folder)):
        with pytest.raises(EtcflowError, match=f"(?s){words}"):
            build(task)
    assert contents(folder) == stored


@pytest.mark.parametrize("name", ["0.1.0/replicates"])
def test_a_misread_model_with_the_same_enzymes_is_told_by_its_predictions(
    name, folder, monkeypatch
):
    read = loader.load_model
    monkeypatch.setattr(loader, "load_model", lambda *a: replace(read(*a), pool=read(*a).pool / 2))
    with pytest.raises(EtcflowError, match=r"misread model\.json .*growth at \d+ °C in growth was"):
        catalog.open_run(folder).study()


@pytest.mark.parametrize("name", ["0.1.0/replicates"])
def test_a_run_says_that_it_keeps_deviations_which_a_new_run_would_not_have(name, folder):
    table = folder.parents[1] / "studies" / "replicates.csv"
    table.write_bytes(table.read_bytes().replace(b"\n", b"\r\n"))
    assert catalog.load_study(table.with_suffix(".toml")).observations["sd"].min() > 0.005
    for _ in ("format 1", "the newest format"):
        (notice,) = catalog.open_run(folder).notices
        assert "keeps the standard deviations of growth" in notice
        assert build(command(name))


@pytest.mark.parametrize("name", ["0.1.0/extends"])
def test_cross_validation_fits_the_study_as_the_run_has_it(name, folder):
    task = CrossValidate(run_dir=folder, generations=0, processes=1)
    assert build(task.searches["aerobic"])
    part = catalog.open_run(task.searches["aerobic"].folder)
    whole = catalog.open_run(folder).study().select(["anaerobic", "chemostat", "mutant"])
    assert part.observations.equals(whole.observations) and part.observations["pooled"].all()


@pytest.mark.parametrize("name", ["0.1.0/replicates-unfinished"])
def test_a_migration_that_is_killed_at_any_write_loses_nothing(name, folder, monkeypatch):
    expected, disk = EXPECTED[name], fail_writes(monkeypatch, errno.EIO)
    for writes in range(6):
        disk.writes_left = writes
        assert not build(command(name, generations=2))
        run = catalog.open_run(folder)
        assert_whole(run, expected)
        assert run.study().observations["sd"].tolist() == expected["sd"]
        assert not any("lost" in notice for notice in run.notices)
    disk.writes_left = 100
    assert build(command(name, generations=2)) and catalog.open_run(folder).generation == 2


@pytest.mark.parametrize("name", ["0.1.0/extends"])
def test_a_run_is_read_and_evaluated_in_a_read_only_folder(name, folder):
    paths = [folder, *folder.rglob("*")]
    stamps = [path.stat().st_mtime_ns for path in paths]  # root could write regardless
    for path in paths:
        path.chmod(0o555)
    run = catalog.open_run(folder)
    assert not run.notices and len(run.evaluator().evaluate(run.particles).scores) == 4
    assert [path.stat().st_mtime_ns for path in (folder, *folder.rglob("*"))] == stamps
    for path in paths:
        path.chmod(0o755)


@pytest.mark.parametrize("study", sorted(study_record.FORMAT_1_STUDIES))
def test_the_built_in_studies_of_the_first_release_are_kept_with_their_files(study, request):
    """Their runs need the same keys, and the same values from the same files and recipes."""
    if study != "demo":
        request.getfixturevalue("data_dir")
    then = json.loads((HERE / "0.1.0" / "built-in.json").read_text())[study]
    record = study_record.StudyRecord.from_format_1(study, then["inputs"]["study.toml"])
    now = catalog.load_study(record.file(study))
    assert dict(now.inputs, **{"study.toml": ""}) == dict(then["inputs"], **{"study.toml": ""})
    assert len(now.prior.names) == then["parameters"]
    assert len(now.observations) == then["observations"]
    assert now.observations["observed"].sum() == pytest.approx(then["sum_observed"], rel=1e-9)


@pytest.mark.parametrize("name", ["0.1.0/analysed"])
def test_a_runs_analyses_and_figures_are_renewed(name, folder):
    figure = folder / "figures" / "dendrogram.svg"
    before = figure.read_bytes()
    assert build(command(name, "RunInference", 2))
    assert len(catalog.open_run(folder).table("pca")) == 8
    assert figure.read_bytes() != before and (folder / "report.html").exists()


@pytest.mark.parametrize("name", ["0.1.0/analysed"])
def test_tables_are_renewed_in_a_copy_that_lacks_the_hidden_folder(name, folder):
    shutil.rmtree(folder / ".etcflow")
    shutil.rmtree(folder / "figures")  # The report that names them is not stored here.
    assert build(command(name, "RunInference", 2))
    assert len(catalog.open_run(folder).table("pca")) == 8


@pytest.mark.parametrize("release", sorted(p.parent.name for p in HERE.glob("*/examples.txt")))
def test_the_python_examples_of_a_release_run(release, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path, names = HERE / release / "examples.txt", {}
    exec(compile(path.read_text("utf-8"), str(path), "exec"), names)
    assert names["succeeded"] and names["fit"].finished and names["fit"].left_out == 0
    assert (names["fit"].particles.to_numpy() == names["run"].particles.to_numpy()).all()
    assert names["result"].derivatives.shape[1] == len(names["study"].prior.names)
    assert names["steady"].state.enzyme_use() is not None


def test_the_attrs_of_a_released_table_are_read():
    curve = catalog.open_run(HERE / "0.1.0/checkpoints/analysed").table("growth_curve")
    assert curve.attrs == {"members": 6, "independent": False}
