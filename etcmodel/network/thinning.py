"""Fewer entries in equations, by subtracting them from each other."""

from collections import Counter

import numpy as np

from etcmodel.network.columns import Vector, mix, to_matrix

LARGEST_FACTOR = 16.0  # either way: with more, one equation's scale would swamp the other's


def thinned(equations: list[Vector], size: int) -> list[Vector]:
    """Equations with the same solutions. ATP's and ADP's mostly cancel, and NADH's vanishes."""
    equations, entries = [dict(equation) for equation in equations], None
    while (pattern := (to_matrix(equations, size) != 0).astype(int)).nnz != entries:
        entries, lengths = pattern.nnz, np.diff(pattern.indptr)
        shared = (pattern @ pattern.T).tocoo()
        close = (2 * shared.data > lengths[shared.row]) & (shared.row != shared.col)
        sources, targets = shared.row[close], shared.col[close]
        for k in np.lexsort((targets, sources, lengths[sources])):
            _subtract(equations[sources[k]], equations[targets[k]])
    return equations


def _subtract(source: Vector, target: Vector) -> None:
    """Take from `target` the multiple of `source` that cancels most, if that leaves it shorter."""
    shared = {key: target[key] for key in sorted(source) if key in target}
    if 2 * len(shared) <= len(source):
        return
    ratios = [value / source[key] for key, value in shared.items()]
    rounded = {ratio: f"{ratio:.12e}" for ratio in ratios}
    counts = Counter(rounded[ratio] for ratio in ratios)
    factor = max(rounded, key=lambda ratio: counts[rounded[ratio]])
    if 1 / LARGEST_FACTOR <= abs(factor) <= LARGEST_FACTOR:
        left = mix(shared, 1.0, source, -factor)
        if len(left) < len(shared):
            for key in shared.keys() - left.keys():
                del target[key]
            target.update(left)
