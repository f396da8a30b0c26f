"""A stored run keeps its meaning, finds its study, and knows an edit from a file saved again."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import catalog
from catalog.runs.recorder import RunRecorder
from catalog.study import prior, sources
from catalog.study.file import DatasetSpec, StudySpec
from etcmodel import Evaluator
from etcmodel.inference.search import infer
from solvers.errors import EtcflowError
from tasks.enzymes import WhatIf
from tasks.inference import Search
from tests.runs import TINY, build, search
from tests.study_files import edit, write_study

TABLE = "temperature,growth,sd\n20,0.2,0.01\n25,0.3,0.01\n30,0.33,0.02\n38,0.3,0.02\n"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    (folder / "study").mkdir()
    study = write_study(folder / "study", "medium = { oxygen = inf }", "held_out = [25]", TABLE)
    assert search(folder / "runs" / "a", 1, study=study)
    return folder


@pytest.fixture
def project(original, tmp_path):
    """A copy of the run and its study, while the originals are still in place."""
    shutil.copytree(original, tmp_path / "copy")
    return tmp_path / "copy/runs/a", tmp_path / "copy/study"


def test_run_json_is_strict_json_and_records_the_study(original):
    stored = json.loads((original / "runs/a/run.json").read_text(), parse_constant=pytest.fail)
    keys = stored["study_file"]["keys"]
    assert keys.keys() == StudySpec.model_fields.keys() and keys["medium"]["oxygen"] > 1e308
    assert keys["datasets"]["d"].keys() == DatasetSpec.model_fields.keys()
    study = catalog.load_study(original / "study")
    assert stored["blocks"] == study.space.record()
    assert stored["likelihood"] == study.likelihood.record()


def test_the_study_beside_a_copied_run_is_used_and_the_original_for_a_run_alone(project, original):
    run, study = project
    assert catalog.open_run(run).settings.study == str(study / "study.toml")
    edit(study, "study.toml", "inf", "0")
    with pytest.raises(EtcflowError, match="oxygen was inf, and is now 0"):
        build(WhatIf(run_dir=run))
    edit(study, "d.csv", "0.33", "0.43")  # now it is some other study
    assert catalog.open_run(run).settings.study == str(original / "study/study.toml")
    shutil.rmtree(study)
    assert len(catalog.open_run(run).study().observations) == 3


def test_a_project_that_moved_resumes_in_its_default_folder(original, tmp_path, monkeypatch):
    shutil.copytree(original / "study", tmp_path / "here")
    for generations, place in enumerate(("here", "there")):
        monkeypatch.chdir((tmp_path / "here").rename(tmp_path / place))
        assert build(Search(study=Path("study.toml").resolve(), generations=generations, **TINY))
    (folder,) = Path("checkpoints").iterdir()
    assert catalog.open_run(folder).generation == 1


SAVED_AGAIN = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "a byte order mark": lambda text: "\ufeff" + text,
    "semicolons": lambda text: text.replace(",", ";").replace(".", ","),
    "rows reversed": lambda text: "\n".join(
        [(rows := [r for r in text.splitlines() if r[0] != "#"])[0], *rows[:0:-1]]
    ),
}


@pytest.mark.parametrize("save", SAVED_AGAIN.values(), ids=SAVED_AGAIN)
def test_tables_saved_again_with_the_same_values_resume(save, project):
    run, study = project
    for name in ("d.csv", "prior.csv"):
        (study / name).write_bytes(save((study / name).read_text()).encode())
    assert not catalog.open_run(run).notices
    assert search(run, 2, study=study)
    assert catalog.open_run(run).manifest.inputs == catalog.study_inputs(study)


@pytest.mark.parametrize(
    ("name", "old", "new", "words"),
    [
        ("d.csv", "30,0.33", "30,0.34", "growth at 30 °C was 0.33, and is now 0.34"),
        ("d.csv", "30,0.33,0.02", "30,0.33,0.03", "σ of growth at 30 °C was 0.02"),
        ("d.csv", "25,0.3,", "25,0.31,", "growth at 25 °C was 0.3,"),  # which is held out
        ("d.csv", "38,0.3,0.02\n", "", "the run has growth at 38 °C"),
        ("d.csv", "38,", "40,0.2,0.02\n38,", "the table gives growth at 40 °C"),
        ("d.csv", "temperature,growth", "a,b", "temperature"),
        ("prior.csv", "HXK1,323.7", "HXK1,323.8", "HXK1_Tm was 323.7"),
        ("prior.csv", "326.4,491", "326.4,492", "length or T90 of HXK1"),
        ("model.json", "HXK1", "HXK9", "its contents differ"),
    ],
)
def test_an_edit_is_named_and_the_run_goes_no_further(name, old, new, words, project):
    run, study = project
    edit(study, name, old, new)
    (notice,) = catalog.open_run(run).notices
    assert notice.startswith(f"{name} has changed") and words in notice
    with pytest.raises(EtcflowError, match="a run of the old file"):
        search(run, 2, study=study)


def test_a_repeated_question_says_that_the_run_is_of_the_old_table(project):
    run, study = project
    task = WhatIf(run_dir=run, temperatures="30", processes=1)
    assert build(task)
    edit(study, "d.csv", "30,0.33", "30,0.34")
    with pytest.raises(EtcflowError, match=r"d\.csv has changed .* is a run of the old file"):
        build(task)


def test_new_defaults_leave_a_stored_run_as_it_was(project, monkeypatch):
    run, study = project
    before = catalog.open_run(run).study()
    validate, complete = sources.validate, prior.complete
    defaults = {"saturation": {"mean": 0.5, "sd": 0.1}}
    monkeypatch.setattr(
        sources,
        "validate",
        lambda keys, path: _with_defaults(validate(defaults | keys, path), defaults.keys() - keys),
    )
    monkeypatch.setattr(prior, "complete", lambda *a: complete(*a).assign(Tm_sd=9.0, length=300))
    assert "saturation" in catalog.load_study(study).prior.names
    assert search(run, 2, study=study)
    after = catalog.open_run(run)
    pd.testing.assert_frame_equal(after.study().prior.table(), before.prior.table())
    assert after.evaluator().evaluate(after.particles).scores.equals(after.scores)
    assert "keeps the priors" in after.notices[0] and "keeps the unfolding" in after.notices[1]


def _with_defaults(spec, defaulted):
    spec.model_fields_set.difference_update(defaulted)
    return spec


@pytest.mark.parametrize("extending", [False, True])
def test_a_run_outlives_the_built_in_study_that_it_fitted(extending, tmp_path, monkeypatch, capsys):
    study = tmp_path / "mine.toml" if extending else "demo"
    (tmp_path / "mine.toml").write_text('extends = "demo"')
    assert search(tmp_path / "run", 0, study=study, datasets="anaerobic")
    built_in = shutil.copytree(sources.BUILT_IN / "demo", tmp_path / "studies/demo")
    edit(built_in, "study.toml", "oxygen = 0", "oxygen = 5")
    monkeypatch.setattr(sources, "BUILT_IN", built_in.parent)
    assert search(tmp_path / "run", 1, study=study, datasets="anaerobic")
    assert "The built-in study demo has changed" in capsys.readouterr().err
    run = catalog.open_run(tmp_path / "run")
    assert run.evaluator().evaluate(run.particles).scores.equals(run.scores)
    changed = run.evaluator(study=catalog.load_study(study).select("anaerobic"))
    assert not changed.evaluate(run.particles).scores.equals(run.scores)


def test_a_search_in_memory_can_record_a_run(tmp_path, demo):
    settings = Search(**TINY).run_settings
    for generations in (1, 3):
        recorder = RunRecorder(tmp_path, settings, print)
        asked = (settings.method, 0, generations)
        fit = infer(Evaluator(recorder.study), *asked, recorder=recorder, **settings.options)
    assert fit.history.equals(infer(Evaluator(demo), *asked, **settings.options).history)
    assert fit.history.equals(catalog.open_run(tmp_path).history)
