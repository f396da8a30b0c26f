"""Reading particles back. A child is stored as its changes, so it needs its ancestors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from catalog.runs.segments import Segment
from etcmodel.inference.method import NO_PARENT, Ids
from solvers.errors import EtcflowError
from solvers.program import Floats

CHUNK_BYTES = 32_000_000


@dataclass(frozen=True, eq=False)
class Chunk:
    """Evaluated particles, a row each. `predicted` and `status` follow the run's observations."""

    ids: Ids
    generation: NDArray[np.int32]
    r2: Floats
    scores: Floats
    predicted: Floats
    status: NDArray[np.int8]
    particles: Floats


@dataclass(frozen=True)
class Shape:
    parameters: int
    datasets: int
    observations: int


class Lineage:
    """An index of every particle in an unbroken chain of checkpoints. An id is a position."""

    def __init__(self, sources: Sequence[Path | bytes], shape: Shape) -> None:
        self._sources, self._shape = sources, shape
        self.history, parts = [], []
        for source in sources:
            segment = Segment.read(source, ("generation", "parent", "whole", "r2", "scores"))
            self.history += segment.header.history
            flat = map(segment.column, ("generation", "parent", "whole", "r2"))
            parts.append((*flat, segment.matrix("scores", shape.datasets)))
        self.head = segment.header
        self.generation, self.parent, whole, self.r2, self.scores = map(
            np.concatenate, zip(*parts, strict=True)
        )
        self._base = np.where(whole, NO_PARENT, self.parent)
        self._starts = np.cumsum([0, *(len(part[0]) for part in parts)])

    def chunks(self, ids: Ids | None = None) -> Iterator[Chunk]:
        """These particles, or all, each once and in order of id."""
        wanted = np.full(len(self.r2), ids is None)
        if ids is not None:
            wanted[self._checked(ids)] = True
        needed = self._with_ancestors(wanted)
        last_child = np.full(len(needed) + 1, -1)  # the spare place is NO_PARENT's
        np.maximum.at(last_child, self._base[needed], np.flatnonzero(needed))
        kept: dict[int, Floats] = {}
        limit = max(1, CHUNK_BYTES // (8 * self._shape.parameters))
        for source, start, end in zip(self._sources, self._starts, self._starts[1:], strict=False):
            rows = np.flatnonzero(needed[start:end])
            if not len(rows):
                continue
            segment = Segment.read(source, ("predicted", "status", "changed", "values"))
            (changed, changed_at), (values, values_at) = map(segment.lists, ("changed", "values"))
            predicted = segment.matrix("predicted", self._shape.observations)
            status = segment.matrix("status", self._shape.observations)
            for batch in np.split(rows, range(limit, len(rows), limit)):
                particles = np.empty((len(batch), self._shape.parameters))
                for particle, row in zip(particles, batch.tolist(), strict=True):
                    own, base = int(start + row), int(self._base[start + row])
                    stored = values[values_at[row] : values_at[row + 1]]
                    if base == NO_PARENT:
                        particle[:] = stored
                    else:
                        particle[:] = kept.pop(base) if last_child[base] == own else kept[base]
                        particle[changed[changed_at[row] : changed_at[row + 1]]] = stored
                    if last_child[own] >= 0:
                        kept[own] = particle.copy()
                chosen = wanted[start + batch]
                if chosen.any():
                    at, found = batch[chosen], start + batch[chosen]
                    yield Chunk(
                        found, self.generation[found], self.r2[found], self.scores[found],
                        predicted[at], status[at], particles if chosen.all() else particles[chosen],
                    )  # fmt: skip

    def take(self, ids: Ids) -> Chunk:
        """These particles in this order, repeats included."""
        ids, shape = self._checked(ids), self._shape
        taken = Chunk(
            ids, self.generation[ids], self.r2[ids], self.scores[ids],
            np.empty((len(ids), shape.observations)),
            np.empty((len(ids), shape.observations), np.int8),
            np.empty((len(ids), shape.parameters)),
        )  # fmt: skip
        order = np.argsort(ids)
        ascending = ids[order]
        for chunk in self.chunks(ids):
            first, end = np.searchsorted(ascending, [chunk.ids[0], chunk.ids[-1] + 1])
            rows = np.searchsorted(chunk.ids, ascending[first:end])
            for name in ("predicted", "status", "particles"):
                getattr(taken, name)[order[first:end]] = getattr(chunk, name)[rows]
        return taken

    def _checked(self, ids: Ids) -> Ids:
        given = np.atleast_1d(ids)
        if given.size and (given.dtype.kind not in "iu" or given.ndim > 1):
            raise EtcflowError(
                f"particle ids are a list of whole numbers, not {given.ravel()[0]!r}"
            )
        if len(stray := given[(given < 0) | (given >= len(self.r2))]):
            raise EtcflowError(f"no particle {stray[0]}: this run has 0 to {len(self.r2) - 1}")
        return given.astype(np.int64)

    def _with_ancestors(self, wanted: NDArray[np.bool_]) -> NDArray[np.bool_]:
        needed, newest = wanted.copy(), np.flatnonzero(wanted)
        while len(newest):
            bases = np.unique(self._base[newest])
            newest = bases[(bases != NO_PARENT) & ~needed[bases]]
            needed[newest] = True
        return needed
