"""A stored run, finished or not."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from catalog.runs.base import BaseRun
from catalog.runs.folder import compare_study
from catalog.runs.inputs import read_lineage, read_prior
from catalog.runs.lineage import Lineage
from catalog.runs.manifest import OBSERVATIONS, RESULTS, TOY, Manifest
from catalog.runs.study_record import StudyMismatch
from catalog.runs.writer import snapshot
from catalog.storage.files import read_parquet, write_table
from catalog.storage.ledger import was_made_from
from etcmodel.prior import Prior
from solvers.errors import EtcflowError, unknown

if TYPE_CHECKING:
    from etcmodel.study import Study


def open_run(folder: str | Path) -> "Run":
    """Open a run's folder. Only `study` and `evaluator` need the study's own files."""
    return Run(Path(folder).expanduser().resolve())


class Run(BaseRun):
    """The run in a folder, as it stood when opened."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.name = folder, folder.name
        manifest = self.manifest = Manifest.read(folder)
        self.settings, self.versions = manifest.settings, manifest.versions
        self.warnings, self.inputs = manifest.warnings, manifest.inputs
        self._survey, self._sources = snapshot(folder)
        self.ended = self._survey.ended

    def __repr__(self) -> str:
        settings = self.settings
        return f"<Run {self.folder}: {settings.study}, {settings.method}, seed {settings.seed}>"

    @cached_property
    def notices(self) -> tuple[str, ...]:  # type: ignore[override]
        """What a reader of the results must know: `warnings`, and any edited or misread input."""
        try:
            found = compare_study(self.folder, self.manifest)
        except StudyMismatch as mismatch:
            found = (f"{mismatch}.",)
        except EtcflowError:  # the study's files have gone, and the results stand without them
            found = ()
        return tuple(dict.fromkeys([*found, *self.warnings]))

    @property
    def tables(self) -> list[str]:
        return sorted({*RESULTS, *(path.stem for path in self.folder.glob("*.parquet"))})

    def table(self, name: str) -> pd.DataFrame:
        """Any of `tables`, such as "fva"."""
        if name not in self.tables:
            raise EtcflowError(f"{self.folder}: {unknown('table', name, self.tables)}")
        return getattr(self, name) if name in RESULTS else self._read(name)

    def current_table(self, name: str) -> pd.DataFrame | None:
        current = was_made_from(self.folder / f"{name}.parquet", "run", self._survey.token)
        return self._read(name) if current else None

    @cached_property
    def observations(self) -> pd.DataFrame:
        return read_parquet(self.folder / OBSERVATIONS)

    @cached_property
    def prior(self) -> Prior:  # type: ignore[override]
        return read_prior(self.folder)

    def study(self) -> "Study":
        """The study as the run fitted it, from files that must still give the same values."""
        from catalog.runs.fitted_study import fitted_study

        if self.settings.study == TOY:
            raise EtcflowError(f"{self.folder} is a run on the toy problem, which has no model")
        return fitted_study(self.folder, self.manifest).study

    @cached_property
    def lineage(self) -> Lineage:  # type: ignore[override]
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

    @cached_property
    def _written_generation(self) -> int:
        if not (self.folder / "history.parquet").exists():
            return -1
        return int(self._read("history")["generation"].iloc[-1])

    def _result(self, name: str) -> pd.DataFrame:
        current = self._written_generation >= max(self._survey.generation, 0)
        if current and (self.folder / f"{name}.parquet").exists():
            return self._read(name)
        return super()._result(name)

    def _read(self, name: str) -> pd.DataFrame:
        return read_parquet(self.folder / f"{name}.parquet")
