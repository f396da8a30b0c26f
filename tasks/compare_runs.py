"""Several runs side by side."""

from functools import cached_property
from typing import TYPE_CHECKING

from tasks.analyses import (
    AnalyseEnzymes,
    ClusterParticles,
    FluxOptions,
    FluxVariability,
    OrdinateParticles,
    PredictMeasurements,
    has_model,
)
from tasks.base import Computing, FolderTask
from tasks.parameters import CommaList, InputFile, Location, refuse
from tasks.task import Task

if TYPE_CHECKING:
    import pandas as pd

GROWTH_FILES = ("growth_curve.parquet", "cardinal_temperatures.parquet", "matched_steps.parquet")


class CompareRuns(FluxOptions, Computing, FolderTask):
    """Growth and limiting steps of several runs. On one model, also PCA, FVA and agreement."""

    runs = CommaList(Location(), description="The folders of two or more runs, as a,b")
    orthologs = InputFile(
        default=None, description="A table with a column of genes for each model, to match steps"
    )

    @property
    def has_model(self) -> bool:
        return has_model(self.runs[0])

    @cached_property
    def same_parameters(self) -> bool:
        from catalog.results.analyses import have_same_parameters

        return have_same_parameters(self.runs)

    @property
    def writes(self) -> tuple[str, ...]:
        shared = ("agreement.parquet", *self.fva_files * self.has_model) * self.same_parameters
        return ("report.html", *GROWTH_FILES * self.has_model, *shared)

    def settings(self) -> dict[str, str]:
        # Without this option, a comparison keeps the folder that it had before the option came.
        return {k: v for k, v in super().settings().items() if k != "orthologs" or self.orthologs}

    def is_done(self) -> bool:
        if len(self.runs) < 2 or len(set(self.runs)) < len(self.runs):
            refuse("--runs takes the folders of two or more different runs, as a,b")
        self.require_own_folder()
        if len({has_model(run) for run in self.runs}) > 1:
            refuse("a run on the toy problem has no model: compare it with others of its kind")
        return super().is_done()

    def requires(self) -> list[Task]:
        joint: list[type[Task]] = [OrdinateParticles, ClusterParticles]
        each: list[type[Task]] = [AnalyseEnzymes, PredictMeasurements, FluxVariability]
        if not self.same_parameters:
            joint, each = [], [AnalyseEnzymes]
        tasks = [self.clone(kind, run_dir=run) for run in self.runs for kind in each]
        return [*(self.clone(kind, run_dir=self.folder) for kind in joint), *tasks * self.has_model]

    def work(self) -> None:
        from catalog.results.analyses import open_runs
        from catalog.results.comparison import RunComparison
        from catalog.results.reports import views
        from tasks.command_lines import commands_for

        runs = open_runs(self.runs)

        def own_table(label: str, name: str) -> "pd.DataFrame":
            return runs[label].table(name)

        compared = RunComparison(
            views(runs, commands_for),
            own_table,
            lambda name: self.read(f"{name}.parquet"),
            self.orthologs,
            self.fva_file.removesuffix(".parquet"),
            self.fraction,
        )
        self.write_named(compared.tables())
        self.write_report(compared.report())

    def summary(self) -> str:
        from catalog.results.analyses import assess, open_runs
        from catalog.results.summary import describe_cautions
        from etcmodel.analysis.claims import joint_cautions
        from etcmodel.report.comparison import comparison_answers
        from etcmodel.report.species import GrowthComparison

        claims = {label: assess(run)[0] for label, run in open_runs(self.runs).items()}
        growth = GrowthComparison(*map(self.read, GROWTH_FILES)) if self.has_model else None
        agreement = self.read("agreement.parquet") if self.same_parameters else None
        notes = growth.matched_steps.attrs["notes"] if growth else []
        answers = map(str, comparison_answers(claims, growth, agreement))
        return self.pointing_to_report(*describe_cautions(joint_cautions(claims)), *notes, *answers)
