"""A stored run, finished or not."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from catalog.files import read_parquet, write_table
from catalog.runs.folder import compare_study
from catalog.runs.inputs import read_lineage, read_prior
from catalog.runs.lineage import Chunk, Lineage
from catalog.runs.manifest import OBSERVATIONS, RESULTS, TOY, Manifest
from catalog.runs.study_record import StudyMismatch
from catalog.runs.writer import snapshot
from etcmodel.evaluation.result import prediction_table, score_table
from etcmodel.inference.method import Ids
from etcmodel.inference.search import history_table
from etcmodel.prior import Prior
from solvers.errors import EtcflowError, unknown
from solvers.program import Floats

if TYPE_CHECKING:
    from etcmodel import Evaluator
    from etcmodel.study import Study


def open_run(folder: str | Path) -> "Run":
    """Open a run's folder. Only `study` and `evaluator` need the study's own files."""
    return Run(Path(folder).expanduser().resolve())


class Run:
    """The run as it stood when opened. `particles`, `scores` and `predictions` are those of the
    newest population, row for row, and `evaluated`, `chunks` and `take` reach every particle."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        manifest = self.manifest = Manifest.read(folder)
        self.settings, self.versions = manifest.settings, manifest.versions
        self.warnings = manifest.warnings
        self._survey, self._sources = snapshot(folder)

    def __repr__(self) -> str:
        settings = self.settings
        return f"<Run {self.folder}: {settings.study}, {settings.method}, seed {settings.seed}>"

    @cached_property
    def notices(self) -> tuple[str, ...]:
        """What a reader of the results must know: `warnings`, and any edited or misread input."""
        try:
            found = compare_study(self.folder, self.manifest)
        except StudyMismatch as mismatch:
            found = (f"{mismatch}.",)
        except EtcflowError:  # the study's files have gone, and the results stand without them
            found = ()
        return tuple(dict.fromkeys([*found, *self.warnings]))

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
    def ended(self) -> bool:
        """Whether the method itself stopped the run."""
        return self._survey.ended

    @property
    def population(self) -> Ids:
        """The ids of `particles`."""
        return self.lineage.head.population

    @property
    def tables(self) -> list[str]:
        return sorted({*RESULTS, *(path.stem for path in self.folder.glob("*.parquet"))})

    def table(self, name: str) -> pd.DataFrame:
        """Any of `tables`, such as "fva"."""
        if name not in self.tables:
            raise EtcflowError(f"{self.folder}: {unknown('table', name, self.tables)}")
        return getattr(self, name) if name in RESULTS else self._read(name)

    @cached_property
    def observations(self) -> pd.DataFrame:
        return read_parquet(self.folder / OBSERVATIONS)

    @cached_property
    def prior(self) -> Prior:
        return read_prior(self.folder)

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

    def study(self) -> "Study":
        """The study as the run fitted it, from files that must still give the same values."""
        from catalog.runs.fitted_study import fitted_study

        if self.settings.study == TOY:
            raise EtcflowError(f"{self.folder} is a run on the toy problem, which has no model")
        return fitted_study(self.folder, self.manifest).study

    def evaluator(
        self, processes: int = 1, cluster: str | None = None, study: "Study | None" = None
    ) -> "Evaluator":
        """With the run's formulation, solver and engine, on its study or on a variant."""
        return self.settings.evaluator(study or self.study(), processes, cluster)

    @cached_property
    def lineage(self) -> Lineage:
        self._survey.require_whole(self.folder)
        if self._written_generation > self._survey.generation:
            raise EtcflowError(
                f"{self.folder} has lost its checkpoints after generation "
                f"{self._survey.generation}: repeat the run's command, which computes them again"
            )
        return read_lineage(self.folder, self._sources)

    def write_results(self) -> None:
        for name, table in self._tabulate(read_lineage(self.folder, self._sources)).items():
            write_table(self.folder / f"{name}.parquet", table)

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
    def _written_generation(self) -> int:
        if not (self.folder / "history.parquet").exists():
            return -1
        return int(self._read("history")["generation"].iloc[-1])

    @cached_property
    def _from_checkpoints(self) -> dict[str, pd.DataFrame]:
        return self._tabulate(self.lineage)

    def _result(self, name: str) -> pd.DataFrame:
        current = self._written_generation >= max(self._survey.generation, 0)
        if current and (self.folder / f"{name}.parquet").exists():
            return self._read(name)
        return self._from_checkpoints[name]

    def _read(self, name: str) -> pd.DataFrame:
        return read_parquet(self.folder / f"{name}.parquet")

    @property
    def _datasets(self) -> list[str]:
        return list(self.observations["dataset"].unique())
