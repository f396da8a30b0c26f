"""A run that is kept in memory, in the form that its checkpoints would have."""

from collections.abc import Sequence
from functools import cached_property

from catalog.runs.base import BaseRun
from catalog.runs.lineage import Lineage, Shape
from catalog.runs.manifest import RunSettings, library_versions
from catalog.runs.segments import Segment
from catalog.runs.writer import MERGE_BYTES, MERGE_GENERATIONS
from etcmodel.inference.search import Generation, Recorder, Search
from etcmodel.study import Study


class MemoryRun(BaseRun, Recorder):
    """Give it to a search on `study` as its recorder, and read it once the search has stopped."""

    def __init__(self, study: Study, settings: RunSettings, warnings: Sequence[str] = ()) -> None:
        self._study, self.name, self.inputs = study, study.name, study.inputs
        self.observations, self.prior = study.observations, study.prior
        self.settings, self.versions, self.warnings = settings, library_versions(), tuple(warnings)
        self._merged: list[bytes] = []
        self._newest: list[Segment] = []

    def save(self, search: Search, generation: Generation) -> None:
        self._newest.append(Segment.of(generation, before=""))
        self.ended = generation.finished
        size = sum(segment.table.nbytes for segment in self._newest)
        if len(self._newest) >= MERGE_GENERATIONS or size >= MERGE_BYTES:
            self._merge()

    def study(self) -> Study:
        return self._study

    @cached_property
    def lineage(self) -> Lineage:  # type: ignore[override]
        self._merge()
        shape = Shape(len(self.prior.names), len(self._datasets), len(self.observations))
        return Lineage(self._merged, shape)

    def _merge(self) -> None:
        if self._newest:
            self._merged.append(Segment.joining(self._newest).encode())
            self._newest = []
