"""Analyses of a finished run, each a table, and the report that shows them."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import luigi

import catalog
from catalog.runs.checkpoints import run_token
from catalog.runs.folder import require_same_study
from catalog.runs.manifest import TOY, Manifest
from tasks.base import Computing
from tasks.parameters import CommaList, Integer, Location, Number
from tasks.task import Task, digest, say

if TYPE_CHECKING:
    import pandas as pd

    from catalog.runs.run import Run

SAMPLES, FRACTION = 20, 0.999  # for FVA, as Pettersen and Almaas 2023 have them


class RunTask(Computing, Task):
    """A task on a stored run. Its outputs are stale once the run has gone further."""

    run_dir = Location(description="The folder of a run")

    uses_study: ClassVar[bool] = True

    @property
    def folder(self) -> Path:
        return Path(self.run_dir)

    def is_done(self) -> bool:
        if self.uses_study:  # an answer that is already written must not pass for a new table's
            require_same_study(self.run_dir)
        return super().is_done()

    def open_run(self) -> "Run":
        return catalog.open_run(self.run_dir)

    def sources(self) -> dict[str, str]:
        return {**super().sources(), "run": run_token(self.run_dir)}


class FluxOptions(luigi.Task):
    """What flux variability analysis covers."""

    reactions = CommaList(
        default=(), description="Reactions for FVA, as a,b, or all (default: the study's panel)"
    )
    on = CommaList(
        default=(), description="Media for FVA, as a,b, or all (default: each dataset's main one)"
    )
    net = luigi.BoolParameter(description="Sum each reaction over its directions and isozymes")
    samples = Integer(least=1, default=SAMPLES, description="Particles of each run for FVA")
    fraction = Number(
        least=0.01, most=1, default=FRACTION, description="Share of the optimum that FVA holds"
    )

    @property
    def fva_file(self) -> str:
        """Other options get a file of their own, so that no later command overwrites long work."""
        words = ["fva"]
        if self.reactions:
            words.append("all" if "all" in self.reactions else digest(self.reactions))
        words += [f"on{digest(self.on)}"] * bool(self.on)
        words += ["net"] * self.net
        words += [f"samples{self.samples}"] * (self.samples != SAMPLES)
        words += [f"fraction{self.fraction}"] * (self.fraction != FRACTION)
        return "_".join(words) + ".parquet"

    @property
    def fva_files(self) -> tuple[str, str]:
        return self.fva_file, self.fva_file.replace(".parquet", "_summary.parquet")


class FluxVariability(FluxOptions, RunTask):
    """Flux variability analysis of a sample of the fitted particles, in every dataset."""

    @property
    def writes(self) -> tuple[str, ...]:
        return self.fva_files

    def work(self) -> None:
        from catalog.results.analyses import sampled
        from etcmodel.analysis.fva import flux_variability, summarise

        run = self.open_run()
        if "all" in self.reactions:
            say("FVA of all reactions can take seconds for each particle and condition")
        asked = (self.reactions, self.net, self.fraction)
        particles = sampled(run, self.samples)
        fva = flux_variability(run.study(), particles, *asked, **self.placement(), media=self.on)
        self.write(fva, summarise(fva))


class PredictMeasurements(RunTask):
    """The fitted particles' predictions of every measurement, the held-out ones too."""

    writes = ("fit.parquet",)

    def work(self) -> None:
        from catalog.enzyme_answers import predicted_measurements

        self.write(predicted_measurements(self.open_run(), **self.placement()))


class AnalyseEnzymes(RunTask):
    """Growth curves, what limits growth, exchanges, kcats, constraints and what to measure."""

    writes = (
        "growth_curve.parquet",
        "cardinal_temperatures.parquet",
        "limiting_steps.parquet",
        "limiting_pathways.parquet",
        "limiting_enzymes.parquet",
        "drop_causes.parquet",
        "enzyme_curves.parquet",
        "constrained_steps.parquet",
        "constrained_parameters.parquet",
        "constrained_directions.parquet",
        "next_measurements.parquet",
        "exchanges.parquet",
        "kcats.parquet",
        "kcat_changes.parquet",
        "strain_differences.parquet",
        "strain_shifts.parquet",
        "strain_causes.parquet",
    )

    def work(self) -> None:
        from catalog.enzyme_answers import ensemble_of
        from etcmodel.analysis.answers import answer

        run = self.open_run()
        with run.evaluator(**self.placement()) as evaluator:
            self.write_named(answer(ensemble_of(run, evaluator)).tables())


class ParticleTask(RunTask):
    """An analysis of the particles of one run, or of several together."""

    runs = CommaList(Location(), default=(), description="Runs to analyse together, as a,b")

    uses_study = False

    def sources(self) -> dict[str, str]:
        if not self.runs:
            return super().sources()
        return {str(folder): run_token(folder) for folder in self.runs}

    def analyse(self, tabulate: "Callable[[Mapping[str, Run]], pd.DataFrame]") -> None:
        from catalog.results.analyses import open_runs

        table = tabulate(open_runs(self.runs or [self.folder]))
        self.write(table if self.runs else table.drop(columns="run"))


class OrdinateParticles(ParticleTask):
    """Principal component analysis of every particle evaluated."""

    writes = ("pca.parquet",)

    def work(self) -> None:
        from catalog.results.analyses import pca_table

        self.analyse(pca_table)


class ClusterParticles(ParticleTask):
    """Single-linkage clustering of the fitted particles."""

    writes = ("clusters.parquet",)

    def work(self) -> None:
        from catalog.results.analyses import cluster_table

        self.analyse(cluster_table)


def has_model(run: Path) -> bool:
    return Manifest.read(run).settings.study != TOY


class AnalyseRun(FluxOptions, RunTask):
    """Every default analysis of a run, and its report."""

    writes = ("report.html",)

    def requires(self) -> list[Task]:
        kinds: list[type[Task]] = [OrdinateParticles, ClusterParticles]
        if has_model(self.folder):
            kinds += [PredictMeasurements, FluxVariability, AnalyseEnzymes]
        return [self.clone(kind) for kind in kinds]

    def work(self) -> None:
        from catalog.results.reports import report_on_run
        from tasks.command_lines import commands_for

        report = report_on_run(self.folder, self.fva_file, self.fraction, commands_for)
        self.write_report(report, self.placement()["processes"])

    def headlines(self) -> list[str]:
        """The lines that a command prints of these analyses."""
        from catalog.results.summary import describe_answers

        return describe_answers(self.folder) if has_model(self.folder) else []
