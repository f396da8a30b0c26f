"""Every use of Luigi's private interfaces, each for something that it offers no public way to do.

pyproject.toml pins Luigi's minor version for the sake of this file. To move the pin, run
tests/tasks/test_luigi_internals.py and tests/tasks/test_command.py on the new version.
"""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

import luigi.interface
from luigi.cmdline_parser import CmdlineParser
from luigi.execution_summary import LuigiRunResult
from luigi.rpc import RemoteScheduler
from luigi.task_register import Register, TaskClassException
from luigi.worker import Worker


def command_line() -> dict[str, Any]:
    """The options of the `luigi` command as typed, by name. Empty under `luigi.build`."""
    parser = CmdlineParser.get_instance()
    return vars(parser.known_args) if parser else {}


def wrap_runs(wrapper: Callable[..., LuigiRunResult]) -> None:
    """Send the `luigi` command and `luigi.build` through `wrapper`.

    Luigi has no event for a command's start or end. `wrapper` is given Luigi's own function, and
    then that function's arguments: the tasks, a factory of schedulers, and the core options.
    """
    luigi.interface._schedule_and_run = partial(wrapper, luigi.interface._schedule_and_run)


def shorten_messages(base: type) -> None:
    """Make one line of a misspelt task's traceback, and a short help for subclasses of `base`.

    Luigi lists each option twice, and prints that list before every complaint.
    """
    usual = CmdlineParser._build_parser

    def build(root_task: str | None = None, help_all: bool = False) -> argparse.ArgumentParser:
        parser: argparse.ArgumentParser = usual(root_task, help_all)
        try:
            kind = Register.get_task_cls(root_task) if root_task else object
        except TaskClassException as error:
            raise SystemExit(f"error: {error}") from None
        if issubclass(kind, base):
            parser.usage = f"luigi --module tasks {root_task} [--help] [options]"
            parser.description = kind.__doc__
            for action in parser._actions:
                if action.dest == "root_task" or action.dest.startswith(f"{root_task}_"):
                    action.help = argparse.SUPPRESS
        return parser

    CmdlineParser._build_parser = staticmethod(build)  # type: ignore[method-assign]


def was_told_to_stop(worker: Worker) -> bool:
    """Whether SIGUSR1, or the button on the scheduler's page, asked it to take no more tasks."""
    return bool(worker._stop_requesting_work)


class SchedulerClient(RemoteScheduler):
    """Luigi's calls to a central scheduler, all of which a subclass sends through `send`."""

    def send(self, path: str, arguments: dict[str, Any]) -> Any:
        raise NotImplementedError

    def _request(self, url: str, data: Any, attempts: int = 3, allow_null: bool = True) -> Any:
        return self.send(url, data)
