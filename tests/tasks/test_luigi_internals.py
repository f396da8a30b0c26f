"""Luigi's private interfaces are used in one file, and behave as that file assumes."""

import ast
import os
import signal
from importlib import metadata
from pathlib import Path

import luigi
import pytest
from luigi.cmdline import luigi_run
from luigi.rpc import RemoteScheduler
from luigi.scheduler import RPC_METHODS, Scheduler
from luigi.worker import Worker
from packaging.requirements import Requirement

import tasks
from tasks.luigi_internals import SchedulerClient, command_line, was_told_to_stop


def test_the_minor_version_is_pinned():
    project = Path(__file__).parents[2] / "pyproject.toml"
    pin = next(line for line in project.read_text().split('"') if line.startswith("luigi>"))
    major, minor = metadata.version("luigi").split(".")[:2]
    allowed = Requirement(pin).specifier
    assert metadata.version("luigi") in allowed and f"{major}.{int(minor) + 1}" not in allowed


def test_no_other_file_uses_a_private_name_of_luigi():
    owners = luigi.interface, luigi.Task(), luigi.Parameter(), luigi.task_register.Register
    owners += luigi.cmdline_parser.CmdlineParser, RemoteScheduler(), Scheduler()
    owners += (Worker(no_install_shutdown_handler=True),)
    private = {name for owner in owners for name in dir(owner) if name[0] == "_" != name[1]}
    private.add("CmdlineParser")  # its module says that all of it is internal
    used = {
        path.name: private.intersection(
            getattr(node, "attr", getattr(node, "name", None))
            for node in ast.walk(ast.parse(path.read_text()))
        )
        for path in Path(tasks.__file__).parent.rglob("*.py")
    }
    assert used.pop("luigi_internals.py") and not any(used.values()), used


def test_every_call_to_a_scheduler_goes_through_send():
    class Echo(SchedulerClient):
        def send(self, path, arguments):
            return path, arguments

    assert Echo().ping(worker="w") == ("/api/ping", {"worker": "w"})
    assert all("_request" in method.__code__.co_names for method in RPC_METHODS.values())


def test_a_worker_knows_that_it_was_told_to_stop():
    usual = signal.getsignal(signal.SIGUSR1)
    try:
        worker = Worker()
        assert not was_told_to_stop(worker)
        os.kill(os.getpid(), signal.SIGUSR1)
        assert was_told_to_stop(worker)
    finally:
        signal.signal(signal.SIGUSR1, usual)


def test_the_help_lists_each_option_once(capsys):
    with pytest.raises(SystemExit):
        luigi_run(["RunInference", "--help"])
    shown = capsys.readouterr().out
    assert shown.startswith("usage: luigi --module tasks RunInference [--help] [options]")
    assert "--seed" in shown and "--RunInference-seed" not in shown


def test_another_project_s_task_runs_as_luigi_runs_it(capsys):
    seen = []

    class Foreign(luigi.Task):
        word = luigi.Parameter()

        def run(self):
            seen.append(command_line()["word"])

    with pytest.raises(SystemExit) as ended:
        luigi_run(["Foreign", "--word", "hello", "--local-scheduler"])
    assert ended.value.code == 0 and seen == ["hello"] and not command_line()
