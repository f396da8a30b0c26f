"""Several runs side by side, as `CompareRuns` and `etcflow.compare` give them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import pandas as pd

from catalog.results.analyses import stack
from catalog.study.orthologs import read_orthologs
from etcmodel.analysis.answers import Answers
from etcmodel.analysis.fva import FRACTION, summarise
from etcmodel.analysis.matched_steps import Organism, matched_steps
from etcmodel.report.agreement import agreement_table
from etcmodel.report.comparison import SharedParameters, comparison_report
from etcmodel.report.page import Report
from etcmodel.report.run import ModelAnalyses
from etcmodel.report.run_view import RunView
from etcmodel.report.species import GrowthComparison
from etcmodel.report.variability import Intervals


@dataclass(frozen=True, eq=False)
class RunComparison:
    """Compares the runs' growth if they have a model, and their parameters if they share them."""

    runs: Sequence[RunView]
    own_table: Callable[[str, str], pd.DataFrame]  # by a run's label and the table's name
    joint_table: Callable[[str], pd.DataFrame]  # "pca" or "clusters", of all the runs
    orthologs: str | Path | pd.DataFrame | None = None
    fva_name: str = "fva"
    fraction: float = FRACTION

    @cached_property
    def growth(self) -> GrowthComparison | None:
        studies = {run.label: run.study for run in self.runs if run.study}
        if not studies:
            return None
        groups: Mapping = {}
        notes: list[str] = []
        if self.orthologs is not None:
            namings = {label: study.naming for label, study in studies.items()}
            groups, notes = read_orthologs(self.orthologs, namings)
        organisms = {
            label: Organism(
                study, Answers.read(partial(self.own_table, label)), groups.get(label, {})
            )
            for label, study in studies.items()
        }
        steps = matched_steps(organisms)
        steps.attrs["notes"] = notes
        curves, cardinal = map(self._stacked, ("growth_curve", "cardinal_temperatures"))
        return GrowthComparison(curves, cardinal, steps)

    @cached_property
    def parameters(self) -> SharedParameters | None:
        if len({run.prior.names for run in self.runs}) > 1:
            return None
        model = None
        if self.runs[0].study:
            ranges = self._stacked(self.fva_name), self.fraction, f"{self.fva_name}.parquet"
            model = ModelAnalyses(self._stacked("fit"), Intervals(*ranges))
        pca, clusters = map(self.joint_table, ("pca", "clusters"))
        return SharedParameters(agreement_table(self.runs), pca, clusters, model)

    def tables(self) -> dict[str, pd.DataFrame]:
        """The comparison's tables by name, without those of `joint_table`."""
        found = self.growth._asdict() if self.growth else {}
        if shared := self.parameters:
            found["agreement"] = shared.agreement
            if shared.model:
                fva = shared.model.fva.table
                found |= {self.fva_name: fva, f"{self.fva_name}_summary": summarise(fva)}
        return found

    def report(self) -> Report:
        return comparison_report(self.runs, self.growth, self.parameters)

    def _stacked(self, name: str) -> pd.DataFrame:
        table = stack({run.label: self.own_table(run.label, name) for run in self.runs})
        table.attrs = {}  # Each run has claims of its own.
        return table
