"""Several runs side by side."""

from pathlib import Path
from typing import Any

import luigi

from tasks.analyses import (
    ClusterParticles,
    FluxOptions,
    FluxVariability,
    OrdinateParticles,
    PredictMeasurements,
    has_model,
)
from tasks.base import Computing, FolderTask, Task
from tasks.parameters import CommaList, Location, refuse


class CompareRuns(FluxOptions, Computing, FolderTask):
    """Joint PCA, clustering and FVA of several runs, and whether they agree."""

    runs = CommaList(Location(), description="The folders of two or more runs, as a,b")

    @property
    def has_model(self) -> bool:
        return has_model(self.runs[0])

    def output(self) -> Any:
        paths = [self.folder / "report.html", self.folder / "agreement.parquet"]
        paths += self.fva_outputs(self.folder) if self.has_model else []
        return [luigi.LocalTarget(path) for path in paths]

    def is_done(self) -> bool:
        from catalog.analyses import require_comparable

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
        from catalog.files import write_table
        from catalog.reports import write_report
        from catalog.run_reports import report_on_runs

        report, tables = report_on_runs(self.runs, self.folder, self.fva_file, self.fraction)
        paths = [Path(target.path) for target in self.output()]
        for path, table in zip(paths[1:], tables, strict=True):
            write_table(path, table)
        write_report(self.folder, report)
