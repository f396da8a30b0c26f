from typing import ClassVar

import luigi
import pytest

from catalog.storage.files import write_text
from solvers.errors import EtcflowError
from tasks.base import FolderTask
from tasks.inference import Search
from tasks.parameters import InputFile, Integer
from tasks.task import Task
from tests.runs import build, search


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


def test_work_without_outputs_runs_every_time(options):
    class Look(Task):
        def work(self):
            Repeat.log.append("look")

    assert build(Look()) and build(Look()) and Repeat.log == ["look", "look"]


def test_users_and_folders_share_no_task_id(tmp_path, monkeypatch):
    def task_id(user, folder):
        luigi.task_register.Register.clear_instance_cache()
        monkeypatch.setattr("os.getuid", lambda: user)
        monkeypatch.chdir(folder)
        return Search(study="toy").task_id

    assert task_id(1, tmp_path) == task_id(1, tmp_path)
    assert len({task_id(1, tmp_path), task_id(2, tmp_path), task_id(1, tmp_path.parent)}) == 3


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


@pytest.mark.parametrize(
    ("workers", "neighbours", "share"), [(1, 0, 8), (2, 0, 4), (2, 2, 2), (20, 0, 1)]
)
def test_tasks_divide_the_cores(workers, neighbours, share, monkeypatch):
    monkeypatch.setattr("etcmodel.evaluation.executors.available_cores", lambda: 8)
    monkeypatch.setattr(Task, "concurrent_tasks", workers)
    monkeypatch.setattr(Task, "neighbours", neighbours)
    assert Search().placement()["processes"] == share
    assert Search(processes=3).placement()["processes"] == 3
