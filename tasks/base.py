"""The kinds of task to build on, each adding a group of shared options."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import luigi

import catalog
from catalog.storage.ownership import MANIFEST
from solvers.errors import EtcflowError
from tasks.parameters import Choice, CommaList, Integer, Location, Number, StudyName, Text
from tasks.task import Task, digest

if TYPE_CHECKING:
    from etcmodel.study import Study

RUNS_FOLDER = Path("checkpoints")
FORMULATIONS = ("three-stage", "lexicographic", "soft-target")
ENGINES = ("reduced", "as-written", "reframed")
SOLVER_OPTIONS = ("formulation", "solver", "engine", "slack")


def load_study(name: str | Path, datasets: tuple[str, ...] = ()) -> "Study":
    study = catalog.load_study(name)
    return study.select(datasets) if datasets else study


class FolderTask(Task):
    """A task with `--run-dir`. Without it, the folder's name follows from the settings."""

    run_dir = Location(
        default=None, description="Folder for the results (default: one under checkpoints/)"
    )

    @property
    def folder(self) -> Path:
        return self.run_dir or (RUNS_FOLDER / self.folder_name()).resolve()

    def folder_name(self) -> str:
        words = re.sub(r"(?<!^)(?=[A-Z])", "-", self.get_task_family()).lower()
        return f"{words}-{digest(self.settings())}"

    def is_done(self) -> bool:
        self.require_own_folder()
        return super().is_done()

    def require_own_folder(self) -> None:
        """Refuse a folder in which the task would replace a file that it did not write."""
        kind = self.get_task_family()
        if (self.folder / MANIFEST).exists():
            raise EtcflowError(f"{self.folder} holds a run: give {kind} another --run-dir")
        self.entry.require_own(self.paths)


class Computing(luigi.Task):
    """Where to compute. These options never change a result."""

    processes = Integer(
        least=1,
        most=1024,
        default=None,
        significant=False,
        description="Processes that evaluate particles (default: this task's share of the cores)",
    )
    cluster = Text(
        default=None, significant=False, description="Address of a Dask scheduler to evaluate on"
    )

    def placement(self) -> dict[str, Any]:
        """`processes` and `cluster`, as an Evaluator takes them."""
        from etcmodel.evaluation.executors import available_cores

        share = max(1, available_cores() // (Task.concurrent_tasks + Task.neighbours))
        return {"processes": self.processes or share, "cluster": self.cluster}


class StudyTask(FolderTask):
    """A task on a study. Its outputs are stale when any of the study's files changes."""

    study = StudyName(default="demo", description="A built-in study, or the path of a study.toml")
    datasets = CommaList(default=(), description="Datasets to use, as a,b (default: all)")

    def load_study(self) -> "Study":
        return load_study(self.study, self.datasets)

    def sources(self) -> dict[str, str]:
        return {**catalog.study_inputs(self.study), **super().sources()}


class EvaluationTask(Computing, StudyTask):
    """A task that evaluates particles."""

    formulation = Choice(
        FORMULATIONS, default="lexicographic", description="How a chemostat is posed"
    )
    solver = Text(default="highs", description="highs, gurobi or pyomo:NAME")
    engine = Choice(ENGINES, default="reduced", description="How the model is solved")
    slack = Number(
        least=0, default=0.0, description="Relative slack on three-stage's substrate bound"
    )

    def solver_options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in SOLVER_OPTIONS}
