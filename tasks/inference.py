"""Inference: a chain of blocks of generations, then the result tables, then the analyses."""

import math
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import catalog
from catalog.runs.checkpoints import run_token, survey
from catalog.runs.folder import check_folder, is_described, moved_here
from catalog.runs.manifest import RESULTS, TOY, RunSettings
from catalog.storage.ledger import Entry
from etcmodel.inference.options import OPTIONS, MethodOption
from solvers.errors import EtcflowError
from tasks.analyses import AnalyseRun
from tasks.base import RUNS_FOLDER, EvaluationTask
from tasks.parameters import Integer, Location, Number, StudyName, Text, refuse
from tasks.task import Task, digest, say

if TYPE_CHECKING:
    from tasks.progress import Progress
    from tasks.session import Session

# Luigi's time to schedule a chain grows with the square of its length, and with several workers
# each block starts its own pool. So a long run gets longer blocks, not more of them.
BLOCK_GENERATIONS = 25
MOST_BLOCKS = 10


def _flag(option: MethodOption) -> Integer | Number:
    kind = Integer if option.whole else Number
    return kind(default=None, description=f"{option.description} (default: the method's)")


MethodOptions: Any = type("MethodOptions", (), {option.name: _flag(option) for option in OPTIONS})


class InferenceTask(EvaluationTask, MethodOptions):
    """The options of a run, which all of its tasks share."""

    study = StudyName(
        (TOY,),
        default="demo",
        description="A built-in study, toy, or the path of a study.toml",
    )
    method = Text(
        default=None,
        description="gauss-newton (the default), mcmc, crowding-de, adaptive-de or smc-abc",
    )
    seed = Integer(least=0, default=0, description="Fixes the whole run")
    generations = Integer(
        least=0,
        most=10_000_000,
        default=None,
        description="Generations after the first population (default: the method's)",
    )
    permute_prior = Integer(
        least=0, default=None, description="Shuffle the priors among the enzymes, with this seed"
    )
    leave_out = Text(default=None, description="A medium, or group of media, to hold out")
    part_of = Location(
        default=None, significant=False, description="Take the study as this other run stored it"
    )
    max_failures = Number(
        least=0,
        most=1,
        default=0.05,
        significant=False,
        description="Stop if the solver fails on more than this share of recent particles",
    )

    @cached_property
    def run_settings(self) -> RunSettings:
        from etcmodel.inference import toy
        from etcmodel.inference.choice import DEFAULT_METHOD, method_options

        method = self.method or DEFAULT_METHOD
        names = (option.name for option in OPTIONS)
        options = {name: value for name in names if (value := getattr(self, name)) is not None}
        if self.study == TOY:
            if self.datasets or self.permute_prior is not None or self.leave_out:
                refuse("the toy problem takes neither --datasets, --leave-out nor --permute-prior")
            options = toy.OPTIONS.get(method, {}) | options
        try:
            options = method_options(method, **options)
        except EtcflowError as error:
            refuse(error)
        datasets = tuple(sorted(set(self.datasets)))
        search = (method, options, self.seed, self.permute_prior)
        how = self.solver_options() | {"leave_out": self.leave_out}
        return RunSettings(self.study, datasets, *search, **how)

    @property
    def last_generation(self) -> int:
        from etcmodel.inference import toy
        from etcmodel.inference.choice import METHODS

        if self.generations is not None:
            return int(self.generations)
        return (
            toy.GENERATIONS if self.study == TOY else METHODS[self.run_settings.method].generations
        )

    def folder_name(self) -> str:
        settings, path = self.run_settings, Path(self.study)
        study = path.parent.name if path.name == "study.toml" else path.stem
        kind = f"{settings.method}-seed{settings.seed}"
        # A run keeps the folder's name that it had before this option existed.
        named = {k: v for k, v in asdict(settings).items() if (k, v) != ("leave_out", None)}
        name = f"{study}-{kind}-{digest(named)}"
        if (RUNS_FOLDER / name).exists():
            return name
        moved = moved_here(RUNS_FOLDER, f"*-{kind}-{'[0-9a-f]' * 8}", settings)
        return moved.name if moved else name

    def require_own_folder(self) -> None:
        """The blocks of generations check the folder against its run.json."""

    @property
    def entry(self) -> Entry:
        return Entry(self.folder, "inference")

    def block_ending(self, until: int) -> "Generations":
        return self.clone(Generations, until=until, run_dir=self.folder)  # type: ignore[no-any-return]


class Generations(InferenceTask):
    """A block of generations, with a checkpoint after each."""

    until = Integer(least=0, description="The block's last generation")

    _warm: ClassVar["tuple[object, Session, Progress] | None"] = None

    @property
    def first(self) -> int:
        blocks = BLOCK_GENERATIONS * MOST_BLOCKS
        length = BLOCK_GENERATIONS * max(1, math.ceil(self.last_generation / blocks))
        before = (self.until - 1) // length * length
        return before + 1 if before > 0 else 0

    def requires(self) -> list[Task]:
        return [self.block_ending(self.first - 1)] if self.first else []

    def is_done(self) -> bool:
        if not check_folder(self.folder, self.run_settings):
            self.run_settings.inputs()  # an unknown study or a missing file is reported at once
            return False
        found = survey(self.folder)
        # The last block answers for the whole folder, which may hold more than was asked for.
        if self.until == self.last_generation:
            untidy = found.damaged or found.later or found.covered
            if untidy or not is_described(self.folder, self.run_settings):
                return False
        return found.reaches(self.until)

    def execute(self) -> None:
        last = self.until == self.last_generation
        with self.entry.claimed():
            try:
                session, progress = self._warm_session()
                until = max(self.until, session.recorder.furthest) if last else self.until
                while session.generation < until and not session.finished:
                    session.advance()
                    progress.show(self, self.first, self.until)
            except BaseException:
                self.end_session()
                raise
            over = session.finished or session.generation >= self.last_generation
            if over or Task.concurrent_tasks > 1:
                self.end_session()

    def _warm_session(self) -> "tuple[Session, Progress]":
        """The workers and the search stay up from one block to the next."""
        from catalog.runs.recorder import RunRecorder
        from tasks.progress import Progress
        from tasks.session import Session

        key = self.param_kwargs | self.placement() | {"until": None}
        warm = Generations._warm
        if not (warm and warm[0] == key and warm[1].recorder.is_current()):
            self.end_session()
            recorder = RunRecorder(self.folder, self.run_settings, say, self.part_of)
            session = Session(recorder, self.run_settings, self.max_failures, **self.placement())
            warm = Generations._warm = key, session, Progress(session, self.last_generation)
        return warm[1:]

    @staticmethod
    def end_session() -> None:
        warm, Generations._warm = Generations._warm, None
        if warm:
            warm[2].close()
            warm[1].close()


class Search(InferenceTask):
    """A run and its result tables, without the analyses."""

    writes = tuple(f"{name}.parquet" for name in RESULTS)
    exclusive = True

    def requires(self) -> list[Task]:
        return [self.block_ending(self.last_generation)]

    def settings(self) -> dict[str, str]:
        return {}  # the blocks have checked them against run.json

    def sources(self) -> dict[str, str]:
        return {"run": run_token(self.folder)}

    def work(self) -> None:
        catalog.open_run(self.folder).write_results()

    def summary(self) -> str:
        from catalog.results.summary import describe_run

        return describe_run(self.folder, self.last_generation)


class RunInference(InferenceTask):
    """Fit a study, analyse the fit and write a report. Repeat the command to resume."""

    exclusive = True

    def requires(self) -> list[Task]:
        return [self.clone(Search, run_dir=self.folder)]

    def then(self) -> list[Task]:
        return [self.clone(AnalyseRun, run_dir=self.folder)]

    def summary(self) -> str:
        (search,), analyses = self.requires(), self.clone(AnalyseRun, run_dir=self.folder)
        return self.pointing_to_report(search.summary(), *analyses.headlines())
