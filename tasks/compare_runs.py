"""Several runs side by side."""

from tasks.analyses import (
    ClusterParticles,
    FluxOptions,
    FluxVariability,
    OrdinateParticles,
    PredictMeasurements,
    has_model,
)
from tasks.base import Computing, FolderTask
from tasks.parameters import CommaList, Location, refuse
from tasks.task import Task


class CompareRuns(FluxOptions, Computing, FolderTask):
    """Joint PCA, clustering and FVA of several runs, and whether they agree."""

    runs = CommaList(Location(), description="The folders of two or more runs, as a,b")

    @property
    def has_model(self) -> bool:
        return has_model(self.runs[0])

    @property
    def writes(self) -> tuple[str, ...]:
        return ("report.html", "agreement.parquet", *(self.fva_files if self.has_model else ()))

    def is_done(self) -> bool:
        from catalog.results.analyses import require_comparable

        if len(self.runs) < 2 or len(set(self.runs)) < len(self.runs):
            refuse("--runs takes the folders of two or more different runs, as a,b")
        self.require_own_folder()
        require_comparable(self.runs)
        return super().is_done()

    def requires(self) -> list[Task]:
        joint = [
            self.clone(kind, run_dir=self.folder) for kind in (OrdinateParticles, ClusterParticles)
        ]
        kinds = (PredictMeasurements, FluxVariability) if self.has_model else ()
        return [*joint, *(self.clone(kind, run_dir=run) for run in self.runs for kind in kinds)]

    def work(self) -> None:
        from catalog.results.reports import report_on_runs
        from tasks.command_lines import commands_for

        fva = self.fva_file, self.fraction
        report, tables = report_on_runs(self.runs, self.folder, *fva, commands_for)
        self.write(*tables)
        self.write_report(report)

    def summary(self) -> str:
        from catalog.results.analyses import assess, open_runs
        from catalog.results.summary import describe_cautions
        from etcmodel.analysis.claims import joint_cautions
        from etcmodel.report.agreement import agreement_answers

        claims = {label: assess(run)[0] for label, run in open_runs(self.runs).items()}
        answers = map(str, agreement_answers(self.read("agreement.parquet")))
        return self.pointing_to_report(*describe_cautions(joint_cautions(claims)), *answers)
