"""The columns of a cone under reduction, as sparse vectors that are cheap to combine."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import scipy.sparse as sp

Vector = dict[int, float]
Shape = tuple[tuple[int, str], ...]
CANCELLED = 1e-12  # a sum this small, relative to its terms, is rounding error


@dataclass(slots=True, eq=False)
class ReducedColumn:
    """`recipe` and `demand` are sums in two graphs: of the cone's columns, and of enzymes.

    `span` is the largest entry that has gone into the column, cancelled or not. It sets the size of
    the rounding error in all of them.
    """

    entries: Vector
    recipe: Vector
    demand: Vector
    free: bool  # needs no protein from the pool
    span: float

    def scaled(self, factor: float) -> "ReducedColumn":
        entries, recipe, demand = (
            times(factor, v) for v in (self.entries, self.recipe, self.demand)
        )
        return ReducedColumn(entries, recipe, demand, self.free, factor * self.span)

    def joined(self, consumer: "ReducedColumn", row: int) -> "ReducedColumn":
        """This column with as much of `consumer` as balances the row."""
        a, b = -consumer.entries[row], self.entries[row]
        span = max(a * self.span, b * consumer.span)
        return ReducedColumn(
            mix(self.entries, a, consumer.entries, b, span),
            mix(self.recipe, a, consumer.recipe, b),
            mix(self.demand, a, consumer.demand, b),
            self.free and consumer.free,
            span,
        )


def times(factor: float, vector: Vector) -> Vector:
    return {key: factor * value for key, value in vector.items()}


def mix(first: Vector, a: float, second: Vector, b: float, span: float = 0.0) -> Vector:
    """a·first + b·second, without the sums that are rounding error of their terms or of `span`.

    Left in a balance that others imply, such a residue would forbid the column.
    """
    mixed = times(a, first)
    for key, value in second.items():
        if key not in mixed:
            mixed[key] = b * value
        elif abs(total := mixed[key] + b * value) > CANCELLED * max(abs(b * value), span):
            mixed[key] = total
        else:
            del mixed[key]
    return mixed


def size_of(vector: Vector) -> float:
    return max(map(abs, vector.values()), default=1.0)


def shape_of(vector: Vector, size: float | None = None) -> Shape:
    """A key for `vector / size`. By default it is equal for parallel vectors."""
    size = size or size_of(vector)
    return tuple([(key, f"{vector[key] / size:.12e}") for key in sorted(vector)])


def to_vectors(matrix: sp.csc_array) -> list[Vector]:
    """One for each column."""
    keys, values, starts = (a.tolist() for a in (matrix.indices, matrix.data, matrix.indptr))
    return [{keys[k]: values[k] for k in range(*span) if values[k]} for span in pairwise(starts)]


def to_matrix(vectors: Iterable[Vector], size: int) -> sp.csr_array:
    """A row for each vector."""
    rows = list(vectors)
    keys = np.array([key for row in rows for key in row], np.int32)
    values = np.array([value for row in rows for value in row.values()], float)
    starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    return sp.csr_array((values, keys, starts), (len(rows), size)).sorted_indices()
