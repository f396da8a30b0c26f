"""What a search has produced, whether it is kept in a folder or in memory."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd

from catalog.runs.lineage import Chunk, Lineage
from catalog.runs.manifest import RESULTS, RunSettings
from etcmodel.evaluation.result import prediction_table, score_table
from etcmodel.inference.method import Ids
from etcmodel.inference.search import history_table
from etcmodel.prior import Prior
from solvers.program import Floats

if TYPE_CHECKING:
    from etcmodel import Evaluator
    from etcmodel.study import Study


class BaseRun(ABC):
    """A run as the analyses and reports take it.

    `particles`, `scores` and `predictions` are those of the newest population, row for row.
    `evaluated`, `chunks` and `take` reach every particle.
    """

    name: str
    settings: RunSettings
    inputs: Mapping[str, str]  # file name to SHA-256
    versions: Mapping[str, str]
    warnings: tuple[str, ...]  # of the study's checks
    notices: tuple[str, ...] = ()
    ended: bool  # whether the method itself stopped the run
    observations: pd.DataFrame
    prior: Prior
    lineage: Lineage

    @abstractmethod
    def study(self) -> "Study":
        """The study as the run fitted it."""

    def current_table(self, name: str) -> pd.DataFrame | None:
        """An analysis's table, if a task has made it from the run as it now is."""
        return None

    @cached_property
    def history(self) -> pd.DataFrame:
        return self._result("history")

    @cached_property
    def particles(self) -> pd.DataFrame:
        return self._result("particles")

    @cached_property
    def scores(self) -> pd.DataFrame:
        return self._result("scores")

    @cached_property
    def predictions(self) -> pd.DataFrame:
        return self._result("predictions")

    @property
    def generation(self) -> int:
        """The last one."""
        return int(self.history["generation"].iloc[-1])

    @property
    def population(self) -> Ids:
        """The ids of `particles`."""
        return self.lineage.head.population

    @cached_property
    def evaluated(self) -> pd.DataFrame:
        """A row for every particle, indexed by id. A failed one has no R²."""
        lineage = self.lineage
        table = pd.DataFrame(
            {"generation": lineage.generation, "parent": lineage.parent, "r2": lineage.r2}
        )
        scores = pd.DataFrame(lineage.scores, columns=self._datasets)
        return pd.concat([table, scores], axis=1).rename_axis("id")

    def chunks(self, ids: Ids | None = None) -> Iterator[Chunk]:
        """These particles, or all, in order of id and at most 32 MB at a time."""
        return self.lineage.chunks(ids)

    def take(self, ids: Ids) -> Floats:
        """These particles' parameters, in the order given."""
        return self.lineage.take(ids).particles

    def evaluator(
        self, processes: int = 1, cluster: str | None = None, study: "Study | None" = None
    ) -> "Evaluator":
        """With the run's formulation, solver and engine, on its study or on a variant."""
        return self.settings.evaluator(study or self.study(), processes, cluster)

    def _tabulate(self, lineage: Lineage) -> dict[str, pd.DataFrame]:
        final = lineage.take(lineage.head.population)
        particles = pd.DataFrame(final.particles, columns=list(self.prior.names))
        rows, seen = particles.index, self.observations
        tables = (
            particles,
            score_table(seen, rows, final.scores, final.r2, self.settings.formulation),
            prediction_table(seen, rows, final.predicted, final.status),
            history_table(lineage.history),
        )
        return dict(zip(RESULTS, tables, strict=True))

    @cached_property
    def _from_checkpoints(self) -> dict[str, pd.DataFrame]:
        return self._tabulate(self.lineage)

    def _result(self, name: str) -> pd.DataFrame:
        return self._from_checkpoints[name]

    @property
    def _datasets(self) -> list[str]:
        return list(self.observations["dataset"].unique())
