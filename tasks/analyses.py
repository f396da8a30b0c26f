"""Analyses of a finished run, each a table, and the report that shows them."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import luigi

from catalog.runs.checkpoints import run_token
from catalog.runs.manifest import TOY, Manifest
from tasks.base import Computing, Task, digest, say
from tasks.parameters import CommaList, Integer, Location, Number

if TYPE_CHECKING:
    from catalog.runs.run import Run

SAMPLES, FRACTION = 20, 0.999  # for FVA, as Pettersen and Almaas 2023 have them


class RunTask(Computing, Task):
    """A task on a stored run. Its outputs are stale once the run has gone further."""

    run_dir = Location(description="The folder of a run")

    @property
    def folder(self) -> Path:
        return Path(self.run_dir)

    def open_run(self) -> "Run":
        from catalog import open_run

        return open_run(self.folder)

    def settings(self) -> dict[str, str]:
        return {name: text for name, text in super().settings().items() if name != "run_dir"}

    def sources(self) -> dict[str, str]:
        return {**super().sources(), "run": run_token(self.folder)}


class FluxOptions(luigi.Task):
    """What flux variability analysis covers."""

    reactions = CommaList(
        default=(), description="Reactions for FVA, as a,b, or all (default: the study's panel)"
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
        words += ["net"] * self.net
        words += [f"samples{self.samples}"] * (self.samples != SAMPLES)
        words += [f"fraction{self.fraction}"] * (self.fraction != FRACTION)
        return "_".join(words) + ".parquet"

    def fva_outputs(self, folder: Path) -> list[Path]:
        table = folder / self.fva_file
        return [table, table.with_stem(f"{table.stem}_summary")]


class FluxVariability(FluxOptions, RunTask):
    """Flux variability analysis of a sample of the fitted particles, in every dataset."""

    def output(self) -> Any:
        return [luigi.LocalTarget(path) for path in self.fva_outputs(self.folder)]

    def work(self) -> None:
        from catalog.analyses import sampled
        from catalog.files import write_table
        from etcmodel.analysis.fva import flux_variability, summarise

        run = self.open_run()
        if "all" in self.reactions:
            say("FVA of all reactions can take seconds for each particle and condition")
        asked = (self.reactions, self.net, self.fraction)
        fva = flux_variability(run.study(), sampled(run, self.samples), *asked, **self.placement())
        for path, table in zip(self.fva_outputs(self.folder), (fva, summarise(fva)), strict=True):
            write_table(path, table)


class PredictMeasurements(RunTask):
    """The fitted particles' predictions of every measurement, the held-out ones too."""

    writes = ("fit.parquet",)

    def work(self) -> None:
        from catalog.analyses import sampled
        from catalog.files import write_table
        from etcmodel.analysis.fit import PARTICLES, fit_table, with_held_out

        run = self.open_run()
        study, particles = run.study(), sampled(run, PARTICLES)
        with run.evaluator(study=with_held_out(study), **self.placement()) as evaluator:
            outcomes = evaluator.run(particles.to_numpy())
        write_table(self.folder / self.writes[0], fit_table(study, particles.index, outcomes))


class ParticleTask(RunTask):
    """An analysis of the particles of one run, or of several together."""

    runs = CommaList(Location(), default=(), description="Runs to analyse together, as a,b")

    def sources(self) -> dict[str, str]:
        if not self.runs:
            return super().sources()
        return {str(folder): run_token(folder) for folder in self.runs}

    def write(self, tabulate: Any) -> None:
        from catalog.analyses import open_runs
        from catalog.files import write_table

        table = tabulate(open_runs(self.runs or [self.folder]))
        write_table(self.folder / self.writes[0], table if self.runs else table.drop(columns="run"))


class OrdinateParticles(ParticleTask):
    """Principal component analysis of every particle evaluated."""

    writes = ("pca.parquet",)

    def work(self) -> None:
        from catalog.analyses import pca_table

        self.write(pca_table)


class ClusterParticles(ParticleTask):
    """Single-linkage clustering of the fitted particles."""

    writes = ("clusters.parquet",)

    def work(self) -> None:
        from catalog.analyses import cluster_table

        self.write(cluster_table)


def has_model(run: Path) -> bool:
    return Manifest.read(run).settings.study != TOY


class AnalyseRun(FluxOptions, RunTask):
    """Every default analysis of a run, and its report."""

    writes = ("report.html",)

    def requires(self) -> list[Task]:
        from tasks.enzymes import AnalyseEnzymes

        kinds: list[type[Task]] = [OrdinateParticles, ClusterParticles]
        if has_model(self.folder):
            kinds += [PredictMeasurements, FluxVariability, AnalyseEnzymes]
        return [self.clone(kind) for kind in kinds]

    def work(self) -> None:
        from catalog.reports import write_report
        from catalog.run_reports import report_on_run

        write_report(self.folder, report_on_run(self.folder, self.fva_file, self.fraction))
