"""Fewer entries in equations, by subtracting them from each other."""

from collections import Counter

import numpy as np

from etcmodel.network.columns import Vector, mix, to_matrix

LARGEST_FACTOR = 16.0  # either way: with more, one equation's scale would swamp the other's


def thinned(equations: list[Vector], size: int) -> list[Vector]:
    """Equations with the same solutions. ATP's and ADP's mostly cancel, and NADH's vanishes."""
    equations, entries = list(equations), None
    while (pattern := (to_matrix(equations, size) != 0).astype(int)).nnz != entries:
        entries, lengths = pattern.nnz, np.diff(pattern.indptr)
        shared = (pattern @ pattern.T).tocoo()
        close = (2 * shared.data > lengths[shared.row]) & (shared.row != shared.col)
        sources, targets = shared.row[close], shared.col[close]
        for k in np.lexsort((targets, sources, lengths[sources])):
            equations[targets[k]] = _less(equations[targets[k]], equations[sources[k]])
    return equations


def _less(target: Vector, source: Vector) -> Vector:
    """`target` less the multiple of `source` that cancels most, if that leaves it shorter."""
    ratios = {key: target[key] / source[key] for key in sorted(source.keys() & target.keys())}
    if not ratios:
        return target
    rounded = {ratio: f"{ratio:.12e}" for ratio in ratios.values()}
    counts = Counter(rounded[ratio] for ratio in ratios.values())
    factor = max(rounded, key=lambda ratio: counts[rounded[ratio]])
    if not 1 / LARGEST_FACTOR <= abs(factor) <= LARGEST_FACTOR:
        return target
    return min(target, mix(target, 1.0, source, -factor), key=len)
