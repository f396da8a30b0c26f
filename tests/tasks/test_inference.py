import errno
import fcntl
import json
import os
import shutil
from dataclasses import replace

import highspy
import numpy as np
import pytest

import catalog
from benchmarks.faults import fingerprint
from catalog.runs.checkpoints import survey
from catalog.storage.files import read_parquet
from etcmodel.evaluation.evaluator import ParticleBatch
from etcmodel.evaluation.executors import Abandoned
from etcmodel.evaluation.outcomes import Failure
from etcmodel.inference.choice import METHODS
from etcmodel.inference.toy import Toy
from etcmodel.status import Status
from solvers.errors import EtcflowError
from solvers.program import SolverFailure
from solvers.solver import Solver
from tasks.inference import RunInference, Search
from tasks.session import Session
from tests.mishaps import fail_writes, flip_a_bit, leave_unproved
from tests.runs import TINY, build, contents, demo_copy, edit_an_observation, search


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    assert search(folder, 80)
    return folder


@pytest.fixture
def run(unbroken, tmp_path):
    return shutil.copytree(unbroken, tmp_path / "run")


@pytest.fixture
def evaluated(monkeypatch):
    """The size of each batch that the toy problem is given."""
    sizes, run = [], Toy.run
    monkeypatch.setattr(
        Toy, "run", lambda toy, p, *rest: sizes.append(len(p)) or run(toy, p, *rest)
    )
    return sizes


@pytest.mark.parametrize("method", METHODS)
def test_a_demo_run_in_steps_is_the_unbroken_run(method, tmp_path):
    children = None if METHODS[method].posterior else 3
    options = {"study": "demo", "method": method, "children": children}
    assert search(tmp_path / "whole", 4, **options)
    for generations in (0, 2, 4):
        assert search(tmp_path / "steps", generations, **options)
        assert catalog.open_run(tmp_path / "steps").generation == generations
    assert contents(tmp_path / "steps") == contents(tmp_path / "whole")


def test_a_finished_run_recomputes_nothing_and_is_never_cut_short(run, unbroken, evaluated, capsys):
    written = {path: path.stat().st_mtime_ns for path in run.rglob("*")}
    assert search(run, 80) and search(run, 40)
    assert not evaluated and written == {path: path.stat().st_mtime_ns for path in run.rglob("*")}
    assert "already had more than the 40 asked for" in capsys.readouterr().out


def test_more_generations_renew_the_analyses_and_the_report(tmp_path, capsys):
    def report(generations):
        assert build(RunInference(study="toy", run_dir=tmp_path, generations=generations, **TINY))
        return (tmp_path / "report.html").stat().st_mtime_ns

    assert report(2) == report(2) != report(4)
    assert len(catalog.open_run(tmp_path).table("pca")) == 6 + 4 * 3
    assert f"Report:  {tmp_path / 'report.html'}" in capsys.readouterr().out


def test_a_method_that_finishes_early_completes_the_run(tmp_path, evaluated):
    options = {"method": "gauss-newton", "children": None}
    assert search(tmp_path, 5_000, **options)
    assert catalog.open_run(tmp_path).generation < 5_000
    evaluated.clear()
    assert search(tmp_path, 9_000, **options) and not evaluated


@pytest.mark.parametrize(
    ("index", "harm", "generations"),
    [
        (0, lambda path: flip_a_bit(path, 100), 25),
        (1, lambda path: flip_a_bit(path, -40), 25),
        (4, lambda path: path.write_bytes(path.read_bytes()[:500]), 1),
        (-1, lambda path: path.write_bytes(b""), 1),
    ],
)
def test_a_damaged_checkpoint_alone_is_recomputed(
    index, harm, generations, run, unbroken, evaluated, capsys
):
    path = survey(run).chain[index].path
    harm(path)
    with pytest.raises(EtcflowError, match=f"{path.name} is damaged"):
        catalog.open_run(run).take([0])
    assert search(run, 80)
    assert f"{path} is damaged" in capsys.readouterr().err
    assert len(evaluated) == generations
    (path.parent / "set-aside" / path.name).unlink()
    assert contents(run) == contents(unbroken)


def test_missing_checkpoints_and_results_are_recomputed(run, unbroken, capsys):
    for file in survey(run).chain[1:5:2]:
        file.path.unlink()
    flip_a_bit(run / "scores.parquet", 50)
    assert search(run, 10)
    assert "generations 25 to 49 are missing" in capsys.readouterr().err
    assert contents(run) == contents(unbroken)


def test_a_damaged_copy_of_the_prior_is_written_again(run, unbroken, evaluated):
    (run / "inputs" / "prior.parquet").write_bytes(b"")
    assert search(run, 80) and not evaluated
    assert contents(run) == contents(unbroken)


def test_later_checkpoints_are_dropped_if_a_gap_comes_out_differently(run, monkeypatch, capsys):
    chain, run_toy = survey(run).chain, Toy.run
    chain[1].path.unlink()
    monkeypatch.setattr(Toy, "run", lambda *a: replace(run_toy(*a), r2=run_toy(*a).r2 * 1.01))
    assert search(run, 80)
    assert "Generation 49 came out differently" in capsys.readouterr().err
    assert len(list(run.glob("checkpoints/set-aside/*"))) == len(chain) - 2
    stored = catalog.open_run(run)
    changed = stored.evaluated.query("generation >= 25")
    assert (changed["r2"] == Toy().run(stored.take(changed.index)).r2).all()


def test_files_left_by_a_kill_in_a_merge_or_a_write_are_cleared(run, unbroken, tmp_path):
    assert search(tmp_path / "short", 5)
    shutil.copytree(tmp_path / "short" / "checkpoints", run / "checkpoints", dirs_exist_ok=True)
    (run / "checkpoints" / ".000081-000081.ab.parquet.12345678.partial").write_text("half")
    assert search(run, 80)
    assert sorted(os.listdir(run / "checkpoints")) == sorted(os.listdir(unbroken / "checkpoints"))


def test_a_disk_that_fills_at_any_write_loses_nothing(tmp_path, monkeypatch, capsys):
    assert search(tmp_path / "whole", 26)
    disk = fail_writes(monkeypatch, errno.ENOSPC)
    # In run.json, in the inputs, in a checkpoint, in a merge, and in the results.
    for room, saved in ((0, -1), (1, -1), (8, 4), (23, 24), (8, 26)):
        disk.writes_left = room
        assert not search(tmp_path / "run", 26)
        assert "no room left on the disk" in capsys.readouterr().err
        assert survey(tmp_path / "run").generation == saved
    disk.writes_left = 100
    assert search(tmp_path / "run", 26)
    assert contents(tmp_path / "run") == contents(tmp_path / "whole")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 1}, "--seed was 0, and is now 1"),
        ({"children": 4, "crossover": 0.1}, "--children was 3, and is now 4; --crossover was 0.5"),
        ({"method": "smc-abc"}, "--method was crowding-de, and is now smc-abc"),
        ({"study": "demo"}, "--study was toy, and is now demo"),
    ],
)
def test_other_settings_are_refused(change, message, run, unbroken):
    with pytest.raises(EtcflowError, match=message + ".*another --run-dir"):
        search(run, 90, **change)
    assert contents(run) == contents(unbroken)


def test_a_study_may_move_but_not_change(tmp_path):
    study, folder = demo_copy(tmp_path / "study"), tmp_path / "run"
    assert search(folder, 1, study=study)
    moved = study.parent.rename(tmp_path / "moved") / study.name
    assert search(folder, 1, study=moved, datasets="chemostat,aerobic,anaerobic")
    assert len(catalog.open_run(folder).study().datasets) == 3
    edit_an_observation(moved)
    with pytest.raises(EtcflowError, match=r"aerobic\.csv has changed"):
        search(folder, 1, study=moved)


def test_a_study_is_its_values_and_not_its_text(tmp_path):
    study, folder = demo_copy(tmp_path / "study"), tmp_path / "run"
    assert search(folder, 0, study=study)
    text = study.read_text().replace("step = 2.0", "step=2  # as before")
    study.write_text(f"# A remark\nknockouts = []\n{text}", newline="\r\n")
    assert search(folder, 1, study=study) and catalog.open_run(folder).study().name == "demo"

    study.write_text(text.replace("base = 0.7", "base = 0.8"))
    with pytest.raises(
        EtcflowError, match=r"study\.toml has changed .*base was 0.7, and is now 0.8"
    ):
        search(folder, 2, study=study)


@pytest.mark.parametrize("name", ["particles.parquet", "pca.parquet", "report.html", "run.json"])
def test_files_of_unknown_origin_are_not_overwritten(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(EtcflowError, match=f"{name}.*another --run-dir"):
        search(tmp_path, 1)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_changed_libraries_are_reported_and_recorded(run, capsys):
    manifest = json.loads((run / "run.json").read_text())
    manifest["versions"]["numpy"] = "1.0"
    (run / "run.json").write_text(json.dumps(manifest))
    assert search(run, 81)
    notice = f"before generation 81 (numpy 1.0 to {np.__version__})"
    assert notice in capsys.readouterr().err and notice in catalog.open_run(run).warnings[-1]


def test_the_default_folder_follows_from_what_changes_the_particles():
    def folder(**options):
        return Search(**{"method": "crowding-de", **options}).folder

    assert folder() == folder(generations=7, processes=3, population=128, max_failures=0.5)
    assert folder(datasets="aerobic,anaerobic") == folder(datasets="anaerobic, aerobic")
    others = [{"seed": 1}, {"population": 9}, {"datasets": "aerobic"}, {"permute_prior": 0}]
    assert len({folder(), *(folder(**options) for options in others)}) == 5


def test_a_failing_solver_stops_the_run_and_leaves_its_programs(tmp_path, monkeypatch, capsys):
    options = {"study": "demo", "datasets": "aerobic"}
    assert search(tmp_path / "whole", 3, **options)
    advance = Session.advance

    def fail(solver):
        raise SolverFailure("time limit", solver.program)

    def advance_with_a_broken_solver(session):
        if session.generation == 1:
            leave_unproved(monkeypatch, slice(None))
            monkeypatch.setattr(Solver, "claim", fail)
        advance(session)

    monkeypatch.setattr(Session, "advance", advance_with_a_broken_solver)
    assert not search(tmp_path / "run", 3, **options)
    monkeypatch.undo()
    error = capsys.readouterr().err
    assert "stopped in generation 2: the solver failed on 3 of the last 12" in error
    assert "particle 9, aerobic at" in error and survey(tmp_path / "run").generation == 1
    kept = tmp_path / "run" / "failures" / "particle-9"
    whole = catalog.open_run(tmp_path / "whole")
    assert (read_parquet(kept / "particle.parquet").to_numpy() == whole.take([9])).all()
    highs = highspy.Highs()
    highs.silent()
    assert highs.readModel(str(next(kept.glob("*.lp")))) == highspy.HighsStatus.kOk
    assert search(tmp_path / "run", 3, **options)
    assert fingerprint(tmp_path / "run") == fingerprint(tmp_path / "whole")


def test_rare_failures_are_counted_kept_out_and_reported(tmp_path, monkeypatch, capsys):
    run_toy = Toy.run

    def fail_the_first(*arguments):
        outcomes = run_toy(*arguments)
        outcomes.r2[0], outcomes.status[0] = np.nan, Status.FAILED
        outcomes.counts.update(status_failed=1, recovery_cold=2)
        return replace(outcomes, failures=(Failure(0, "toy", 30.0, "time limit", None),))

    assert search(tmp_path, 0)
    monkeypatch.setattr(Toy, "run", fail_the_first)
    assert search(tmp_path, 2, max_failures=0.5)
    run = catalog.open_run(tmp_path)
    counts = run.history[["failed", "status_failed", "recovery_cold"]]
    assert counts.to_numpy().tolist() == [[0, 0, 0], [1, 1, 2], [1, 1, 2]]
    assert run.scores["r2"].notna().all() and run.evaluated["r2"].isna().sum() == 2
    assert "time limit" in (tmp_path / "failures" / "particle-9" / "reasons.txt").read_text()
    assert "The solver failed on 2" in capsys.readouterr().out


def test_particles_that_kill_every_worker_are_saved(run, monkeypatch, capsys):
    def lose_workers(toy, particles, wants, targets):
        raise Abandoned("gave up", ParticleBatch(0, particles[:2], wants, targets))

    monkeypatch.setattr(Toy, "run", lose_workers)
    assert not search(run, 81)
    assert "stopped in generation 81: gave up" in capsys.readouterr().err
    assert read_parquet(run / "failures" / "generation-81.parquet").shape == (2, 2)


def test_an_ensemble_that_was_cut_short_says_so(tmp_path):
    options = {"study": "toy", "method": "gauss-newton", "population": 4, "processes": 1}
    for generations, warned in ((1, True), (600, False)):
        task = Search(run_dir=tmp_path, generations=generations, **options)
        assert build(task)
        assert ("stopped before its particles had settled" in task.summary()) == warned


def test_a_run_that_another_process_holds_is_refused(tmp_path):
    assert search(tmp_path, 1)
    with open(tmp_path / ".etcflow" / "inference.lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with pytest.raises(EtcflowError, match=r"is in use by process \d+ on "):
            search(tmp_path, 2)
    assert search(tmp_path, 2)


@pytest.mark.parametrize("given", [{"datasets": "aerobik"}, {"solver": "cplex"}])
def test_a_run_that_cannot_start_leaves_no_folder(given, tmp_path, capsys):
    assert not search(tmp_path / "runs" / "run", 1, study="demo", **given)
    assert repr(*given.values()) in capsys.readouterr().err
    assert not any(tmp_path.iterdir())
