"""Compiled passes over the rows of sparse Jacobians, each of which is (start, column, value)."""

import numpy as np
from numpy.typing import NDArray

from solvers.compiled import compiled
from solvers.program import Floats, Indices

Sparse = tuple[NDArray[np.int32], NDArray[np.int32], Floats]


@compiled()
def weighted_sum(matrices: tuple[Sparse, Sparse], amounts: Floats, width: int) -> Floats:
    """The sum of all the rows, each times its amount."""
    total, row = np.zeros(width), 0
    for start, column, value in matrices:
        for i in range(len(start) - 1):
            if amounts[row] != 0.0:
                for k in range(start[i], start[i + 1]):
                    total[column[k]] += amounts[row] * value[k]
            row += 1
    return total


@compiled()
def gathered(
    matrices: tuple[Sparse, Sparse], weights: Floats, scales: Floats
) -> tuple[Indices, Indices, Floats]:
    """See `Linearised.gradients`."""
    rows, place = np.empty(len(weights), np.int64), np.zeros(len(scales), np.int64)
    row = height = 0
    for start, column, _ in matrices:
        for i in range(len(start) - 1):
            if weights[row] != 0.0 and start[i + 1] > start[i]:
                rows[height], height = row, height + 1
                for k in range(start[i], start[i + 1]):
                    place[column[k]] = 1
            row += 1
    width = place.sum()
    seen = 0
    for j in range(len(place)):
        place[j], seen = seen if place[j] else width, seen + place[j]
    dense, count = np.zeros((height, width + 1)), len(weights) // len(matrices)
    for at in range(height):
        (start, column, value), i = matrices[rows[at] // count], rows[at] % count
        for k in range(start[i], start[i + 1]):
            dense[at, place[column[k]]] = value[k] * weights[rows[at]] * scales[column[k]]
    return rows[:height], place, dense
