"""What every task shares: a lock, clean errors, and knowing when it is stale."""

import hashlib
import json
import multiprocessing
import os
import signal
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar
from weakref import WeakValueDictionary

import luigi
from luigi.task import flatten

from catalog.storage.files import checksum, read_parquet, split_sheet, write_table
from catalog.storage.ledger import Entry
from solvers.errors import EtcflowError
from tasks.luigi_internals import command_line
from tasks.parameters import InputFile, NameOrFile, explain, flag, refuse, refusing

if TYPE_CHECKING:
    import pandas as pd

    from etcmodel.report.page import Report


def say(message: str) -> None:
    """Tell the user something that is not a result."""
    print(message, file=sys.stderr, flush=True)


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:8]


class Task(luigi.Task):
    """Subclasses name their files in `writes` and define `work`.

    A task is complete when its last `work` returned, and its settings, input files,
    requirements and outputs are all as they were then. Work with no outputs always runs.
    """

    exclusive: ClassVar[bool] = False  # hold the lock from the start of the command to its end
    concurrent_tasks: ClassVar[int] = 1  # Luigi's --workers
    neighbours: ClassVar[int] = 0  # our tasks that other commands are running on this machine
    by_id: ClassVar["WeakValueDictionary[str, Task]"] = WeakValueDictionary()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # A shared scheduler must not take one user's or folder's task for another's.
        self.task_id += "_" + digest([os.getuid(), str(self.folder)])
        Task.by_id[self.task_id] = self
        self.has_run = False

    @classmethod
    def get_param_values(cls, params: Any, args: Any, kwargs: Any) -> Any:
        family, typed = cls.get_task_family(), command_line()
        for name, option in params[len(args) :]:
            # Luigi would take the default for `--seed "$UNSET"`, and a script's runs would be one.
            if "" in (typed.get(name), typed.get(f"{family}_{name}")):
                refuse(f"{flag(name)} is empty: give it a value, or leave it out")
            if name not in kwargs and not option.has_task_value(family, name):
                refuse(f"{family} needs {flag(name)}. {option.description or ''}")
        return super().get_param_values(params, args, kwargs)

    @property
    def folder(self) -> Path:
        """Where the outputs go."""
        return Path.cwd()

    @property
    def writes(self) -> tuple[str, ...]:
        return ()

    @property
    def paths(self) -> list[Path]:
        return [self.folder / name for name in self.writes]

    @property
    def entry(self) -> Entry:
        names = [path.name for path in self.paths]
        return Entry(self.folder, f"{self.get_task_family()}-{digest(names)}")

    def output(self) -> Any:
        return [luigi.LocalTarget(path) for path in self.paths]

    def write(self, *tables: "pd.DataFrame") -> None:
        """The Parquet files of `writes`, in order."""
        files = [path for path in self.paths if path.suffix == ".parquet"]
        for path, table in zip(files, tables, strict=True):
            write_table(path, table)

    def write_named(self, tables: "Mapping[str, pd.DataFrame]") -> None:
        for name, table in tables.items():
            write_table(self.folder / f"{name}.parquet", table)

    def write_report(self, report: "Report", processes: int = 1) -> None:
        from catalog.storage.reports import write_report

        write_report(self.folder, report, processes)

    def read(self, name: str) -> "pd.DataFrame":
        return read_parquet(self.folder / name)

    def pointing_to_report(self, *lines: str) -> str:
        return "\n".join([*lines, f"Report:  {self.folder / 'report.html'}"])

    def work(self) -> None:
        """Write the outputs. Slow imports go here."""

    def then(self) -> "Sequence[Task]":
        """Further requirements, which can be made only once those in `requires` are complete."""
        return []

    def summary(self) -> str:
        """What the command prints at its end, whether or not anything had to run."""
        return "\n".join(f"Wrote {path}" for path in self.paths)

    def settings(self) -> dict[str, str]:
        """The options that change the outputs."""
        options = self.to_str_params(only_significant=True)
        return {name: text for name, text in options.items() if name != "run_dir"}

    def sources(self) -> dict[str, str]:
        """Checksums of what the task reads. Extend it for inputs that no option names."""
        return {label: checksum(path) for label, path in self._named_files().items()}

    def _named_files(self) -> dict[str, Path]:
        found = {}
        for name, option in self.get_params():
            item = getattr(option, "item", option)
            for index, value in enumerate(flatten(getattr(self, name))):
                named_file = isinstance(item, NameOrFile) and Path(value).is_absolute()
                if isinstance(item, InputFile) or named_file:
                    if not (path := split_sheet(Path(value))[0]).exists():
                        raise EtcflowError(f"{flag(name)}: there is no file {value}")
                    found[f"{flag(name)} {index}"] = path
        return found

    def is_done(self) -> bool:
        outputs = self.paths
        self._named_files()  # a missing one is reported now, not after the requirements' work
        if not all(task.complete() for task in self.deps()):
            return False
        if not all(task.complete() for task in self.then()):
            return False
        if not outputs:
            return self.has_run or type(self).work is Task.work
        return self.entry.is_current(self._origin(), outputs)

    def execute(self) -> None:
        outputs = self.paths
        if not outputs:
            self.work()
            self.has_run = True
            return
        with self.entry.claimed():
            origin = self._origin()
            self.entry.begin(outputs)
            self.work()
            for path in outputs:
                if not path.exists():
                    raise EtcflowError(f"{self.get_task_family()} did not write {path}")
            self.entry.finish(origin, outputs)

    def _origin(self) -> dict[str, object]:
        targets = flatten([self.input(), [task.output() for task in self.then()]])
        required = [checksum(Path(target.path)) for target in targets]
        return {"settings": self.settings(), "sources": self.sources(), "required": required}

    def complete(self) -> bool:
        with refusing():
            return self.is_done()

    def deps(self) -> Any:
        with refusing():
            return super().deps()

    def run(self) -> Any:
        if (parent := multiprocessing.parent_process()) and Task.concurrent_tasks > 1:
            # One of several Luigi workers: it ends with the command, which does the talking.
            from etcmodel.evaluation.executors import exit_with_parent

            signal.signal(signal.SIGINT, signal.SIG_IGN)
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            exit_with_parent(parent.pid or 0)
        if waiting := [task for task in self.then() if not task.complete()]:
            return self._after(waiting)
        if not self.is_done():  # a scheduler that was restarted may hand a task out twice
            self.execute()

    def _after(self, waiting: "list[Task]") -> Iterator["list[Task]"]:
        yield waiting  # Luigi runs them, and then calls `run` afresh
        self.execute()

    def on_failure(self, exception: BaseException) -> str:
        if message := explain(exception):
            say(f"error: {message}")
            return f"error: {message}"
        return str(super().on_failure(exception))


@Task.event_handler(luigi.Event.PROCESS_FAILURE)
def _report_death(task: Task, explanation: str) -> None:
    say(f"error: {explanation}. What was finished is saved: repeat the command to resume")
