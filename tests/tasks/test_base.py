import fcntl
from typing import ClassVar

import luigi
import pytest

from catalog.files import read_parquet, write_text
from solvers.errors import EtcflowError
from tasks.base import FolderTask, Task
from tasks.evaluate import EvaluateParticles
from tasks.inference import Search
from tasks.parameters import CommaList, InputFile, Integer
from tests.runs import build, demo_copy, edit_an_observation, search


class Repeat(FolderTask):
    source = InputFile()
    times = Integer(least=1, default=1)
    writes = ("a.txt", "b.txt")
    log: ClassVar[list[str]] = []
    mishap = None

    def work(self):
        self.log.append("repeat")
        write_text(self.folder / "a.txt", self.source.read_text().strip() * self.times)
        if self.mishap == "raises":
            raise EtcflowError("it went wrong")
        if self.mishap != "forgets":
            write_text(self.folder / "b.txt", "")


class Measure(Repeat):
    writes = ("length.txt",)

    def sources(self):
        return {}

    def requires(self):
        return self.clone(Repeat)

    def work(self):
        self.log.append("measure")
        write_text(self.folder / "length.txt", str((self.folder / "a.txt").stat().st_size))


class MeasureLater(Measure):
    def requires(self):
        return []

    def then(self):
        return [self.clone(Repeat)]


@pytest.fixture
def options(tmp_path):
    Repeat.log.clear()
    (tmp_path / "source").write_text("ab")
    return {"source": tmp_path / "source", "run_dir": tmp_path / "out"}


@pytest.mark.parametrize("kind", [Measure, MeasureLater])
def test_exactly_what_is_stale_runs_again(kind, options):
    def ran(**more):
        Repeat.log.clear()
        assert build(kind(**options, **more))
        return Repeat.log

    assert ran() == ["repeat", "measure"]
    assert ran() == []
    options["source"].write_text("ab\n")
    assert ran() == ["repeat"]  # which writes what it wrote before
    options["source"].write_text("abc")
    assert ran() == ["repeat", "measure"]
    assert ran(times=2) == ["repeat", "measure"]
    (options["run_dir"] / "length.txt").write_text("tampered")
    assert ran(times=2) == ["measure"]
    assert (options["run_dir"] / "length.txt").read_text() == "6"


@pytest.mark.parametrize(
    ("mishap", "message"), [("raises", "it went wrong"), ("forgets", "did not write")]
)
def test_a_task_that_writes_one_output_of_two_has_failed(
    mishap, message, options, monkeypatch, capsys
):
    monkeypatch.setattr(Repeat, "mishap", mishap)
    assert not build(Repeat(**options)) and not Repeat(**options).complete()
    assert capsys.readouterr().err.count(message) == 1
    monkeypatch.undo()
    assert build(Repeat(**options)) and Repeat.log == ["repeat", "repeat"]


def test_a_failed_rerun_does_not_pass_old_outputs_off_as_new(options, monkeypatch):
    assert build(Repeat(**options))
    monkeypatch.setattr(Repeat, "mishap", "raises")
    assert not build(Repeat(**options, times=2))
    assert not Repeat(**options, times=2).complete() and not Repeat(**options).complete()


def test_a_list_survives_being_sent_to_the_scheduler_as_text():
    option, names = CommaList(), ("a", "1,3-glucan", 'say "b"')
    assert option.parse(option.serialize(names)) == names
    assert option.parse(" a, b,,") == ("a", "b") and option.parse(option.serialize(())) == ()


def test_work_without_outputs_runs_every_time(options):
    class Look(Task):
        def work(self):
            Repeat.log.append("look")

    assert build(Look()) and build(Look()) and Repeat.log == ["look", "look"]


def test_a_run_that_another_process_holds_is_refused(tmp_path):
    assert search(tmp_path, 1)
    with open(tmp_path / ".etcflow" / "inference.lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with pytest.raises(EtcflowError, match=r"is in use by process \d+ on "):
            search(tmp_path, 2)
    assert search(tmp_path, 2)


def test_users_and_folders_share_no_task_id(tmp_path, monkeypatch):
    def task_id(user, folder):
        luigi.task_register.Register.clear_instance_cache()
        monkeypatch.setenv("LOGNAME", user)
        monkeypatch.chdir(folder)
        return Search(study="toy").task_id

    assert task_id("a", tmp_path) == task_id("a", tmp_path)
    assert len({task_id("a", tmp_path), task_id("b", tmp_path), task_id("a", tmp_path.parent)}) == 3


@pytest.mark.parametrize(
    ("workers", "neighbours", "share"), [(1, 0, 8), (2, 0, 4), (2, 2, 2), (20, 0, 1)]
)
def test_tasks_divide_the_cores(workers, neighbours, share, monkeypatch):
    monkeypatch.setattr("etcmodel.evaluation.executors.available_cores", lambda: 8)
    monkeypatch.setattr(Task, "concurrent_tasks", workers)
    monkeypatch.setattr(Task, "neighbours", neighbours)
    assert Search().placement()["processes"] == share
    assert Search(processes=3).placement()["processes"] == 3


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"seed": "1.5"}, "--seed takes a whole number of at least 0, not '1.5'"),
        ({"slack": "nan"}, "--slack takes a number"),
        ({"max_failures": 5}, "at least 0 and at most 1"),
        ({"engine": "fast"}, "unknown engine 'fast': choose from reduced, reframed"),
        ({"method": "magic"}, "unknown method 'magic'"),
        ({"population": 2}, "population for"),
        ({"study": "yeest"}, "unknown study 'yeest'"),
        ({"study": "gone/study.toml"}, "does not exist"),
        ({"study": "~no-such-user/study.toml"}, "does not exist"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(given, message, tmp_path):
    with pytest.raises(EtcflowError, match=message):
        search(tmp_path / "run", 1, **given)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("given", [{"datasets": "aerobik"}, {"solver": "cplex"}])
def test_a_run_that_cannot_start_leaves_no_folder(given, tmp_path, capsys):
    assert not search(tmp_path / "runs" / "run", 1, study="demo", **given)
    assert repr(*given.values()) in capsys.readouterr().err
    assert not any(tmp_path.iterdir())


def test_evaluated_particles_follow_their_study_and_their_file(demo, tmp_path):
    study, file = demo_copy(tmp_path / "study"), tmp_path / "particles.csv"
    particles = demo.frame(demo.prior.mean)
    task = EvaluateParticles(study=study, particles=file, run_dir=tmp_path / "out", processes=1)
    with pytest.raises(EtcflowError, match="--particles: there is no file"):
        build(task)

    def score(table):
        table.to_csv(file, index=False)
        assert build(task)
        return read_parquet(tmp_path / "out" / "scores.parquet")["aerobic"].item()

    before = [score(particles), score(particles - 1)]
    edit_an_observation(study)
    assert len({*before, score(particles - 1)}) == 3
    assert len(read_parquet(tmp_path / "out" / "predictions.parquet")) == len(demo.observations)


def test_evaluating_into_a_run_s_folder_is_refused(tmp_path):
    assert search(tmp_path, 0)
    with pytest.raises(EtcflowError, match="holds a run"):
        build(EvaluateParticles(particles=tmp_path / "particles.parquet", run_dir=tmp_path))


def test_a_file_that_the_task_did_not_write_is_never_replaced(options):
    write_text(options["run_dir"] / "b.txt", "mine")
    for _ in range(2):  # a refusal is no claim on the folder
        with pytest.raises(EtcflowError, match=r"b\.txt exists, and Repeat did not write it"):
            build(Measure(**options))
    assert [path.read_text() for path in options["run_dir"].iterdir()] == ["mine"]


def test_the_systems_refusal_of_a_file_is_one_message(options, monkeypatch, capsys):
    with pytest.raises(EtcflowError, match=r"cannot use .*: File name too long"):
        search(options["run_dir"], 0, study="x" * 300)
    monkeypatch.setattr(Repeat, "work", lambda self: (self.source / "inside").read_text())
    assert not build(Repeat(**options))
    assert f"error: cannot use {options['source']}/inside: Not a" in capsys.readouterr().err
