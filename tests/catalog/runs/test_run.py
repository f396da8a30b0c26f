import json
import shutil
from pathlib import Path

import pytest

import catalog
from etcmodel.inference.search import infer
from etcmodel.inference.toy import OPTIONS, Toy
from solvers.errors import EtcflowError
from tests.runs import demo_copy, edit_an_observation, search


def test_a_stored_run_is_the_search_in_memory(tmp_path):
    assert search(tmp_path, 30, seed=3)
    options = OPTIONS["crowding-de"] | {"population": 6, "children": 3}
    run, expected = catalog.open_run(tmp_path), infer(Toy(), "crowding-de", 3, 30, **options)
    assert run.history.equals(expected.history)
    assert (run.population == expected.particles.index).all()
    assert (run.particles.to_numpy() == expected.particles.to_numpy()).all()
    assert (run.take(run.population) == run.particles.to_numpy()).all()
    assert (run.scores["r2"].to_numpy() == run.evaluated.loc[run.population, "r2"]).all()
    with pytest.raises(EtcflowError, match="no particle 96: this run has 0 to 95"):
        run.take([96])
    with pytest.raises(EtcflowError, match="unknown table 'fva'"):
        run.table("fva")


def test_an_open_run_stays_as_it_was_while_the_run_goes_on(tmp_path):
    assert search(tmp_path, 20)
    (tmp_path / "history.parquet").unlink()
    run = catalog.open_run(tmp_path)
    assert run.generation == 20
    assert search(tmp_path, 30)
    assert sum(len(chunk.ids) for chunk in run.chunks()) == 66


def test_a_run_opens_without_its_study_and_reloads_only_the_same_one(tmp_path):
    study = demo_copy(tmp_path / "study")
    assert search(tmp_path / "run", 1, study=study, datasets="aerobic", permute_prior=2)
    run = catalog.open_run(tmp_path / "run")
    assert (run.study().prior.mean == run.prior.mean).all()
    result = run.evaluator().evaluate(run.particles)
    assert result.scores.equals(run.scores) and result.predictions.equals(run.predictions)
    edit_an_observation(study)
    with pytest.raises(EtcflowError, match=r"aerobic\.csv has changed"):
        run.study()
    shutil.rmtree(study.parent)
    (tmp_path / "run").rename(tmp_path / "moved")
    moved = catalog.open_run(tmp_path / "moved")
    assert moved.predictions.equals(result.predictions) and len(moved.evaluated) == 9


def test_results_open_without_checkpoints(tmp_path):
    assert search(tmp_path, 3)
    shutil.rmtree(tmp_path / "checkpoints")
    run = catalog.open_run(tmp_path)
    assert run.generation == 3 and len(run.particles) == 6
    with pytest.raises(EtcflowError, match="no checkpoint for generation 0"):
        run.take([0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "not the folder of a run"),
        ("[", "cannot be read"),
        ("[]", "cannot be read"),
        ('{"format": 3}', "in format 3"),
    ],
)
def test_what_is_no_run_is_refused(text, message, tmp_path):
    if text:
        (tmp_path / "run.json").write_text(text)
    with pytest.raises(EtcflowError, match=message):
        catalog.open_run(tmp_path)


@pytest.mark.parametrize(
    "folder", sorted(Path(__file__).parent.glob("format-*")), ids=lambda p: p.name
)
def test_a_run_of_each_format_opens(folder):
    """These folders were written by the version that brought in each format. Never remake one."""
    run, expected = catalog.open_run(folder), json.loads((folder / "expected.json").read_text())
    assert run.take(run.evaluated.index).tolist() == expected["particles"]
    assert run.evaluated["r2"].tolist() == expected["r2"]
    assert run.particles.to_numpy().tolist() == [expected["particles"][i] for i in run.population]
    assert run.generation == expected["generation"] and run.prior.names == ("x", "y")
    assert len(run.predictions) == len(run.scores) * len(run.observations)
