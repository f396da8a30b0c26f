"""A random forest for regression (Breiman 2001), compiled.

Validation and the importance test grow about 100,000 trees on a few hundred rows each. At that
size scikit-learn takes about eight times as long a tree. The tests hold this forest to its answers.
"""

import numpy as np

from solvers.compiled import compiled, subroutine
from solvers.program import Floats, Indices

LEAST_SPLIT = 5  # A node with fewer distinct rows is a leaf.
LEAF = -1

Nodes = tuple[Indices, Indices, Floats]
Work = tuple[Indices, Indices, Indices]  # Arrays that each tree uses in turn while it grows.


class Forest:
    """A tree for each of `shares`, which is the share of the columns that it tries at a split."""

    def __init__(self, x: Floats, y: Floats, shares: Floats, rng: np.random.Generator) -> None:
        self.x, self.y = np.array(x, float, order="C"), np.array(y, float)
        trees, (height, width) = len(shares), x.shape
        picks = rng.integers(height, size=(trees, height)) + height * np.arange(trees)[:, None]
        self.draws = np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape)
        # A node has its column, its left child, which the right one follows, and its threshold.
        # A leaf has its value in the threshold's place.
        shape = trees, 2 * height
        self.nodes = np.empty(shape, np.int32), np.empty(shape, np.uint32), np.empty(shape)
        columns = np.ascontiguousarray(self.x.T)
        ranked = np.argsort(columns, kind="stable").astype(np.uint32)
        tried = np.maximum(shares * width, 1).astype(np.int64)
        work = (
            np.empty((width + 2, height + 1), np.uint32),
            np.empty((2 * height, 2), np.int64),
            np.arange(width),
        )
        _grow_all(self.nodes, columns, ranked, self.y, 1.0 * self.draws, tried, work, rng)

    def predict(self, x: Floats) -> Floats:
        return _predict(self.nodes, np.array(x, float, order="C"))

    def error_rises(self, source: Indices, rng: np.random.Generator) -> Floats:
        """For each tree and feature, the rise in the mean squared error of the rows that the tree
        did not see, when the feature is shuffled among them. `source` is each column's feature."""
        unseen = self.draws == 0
        # Each tree's unseen rows come first, in a random order.
        rows = np.argsort(rng.random(unseen.shape) - unseen)
        counts, rises = unseen.sum(axis=1), np.zeros((len(rows), source.max() + 1))
        _add_rises(rises, self.nodes, self.x, self.y, rows, counts, source.astype(np.int64))
        return rises[counts > 0]


@compiled()
def _grow_all(
    nodes: Nodes,
    columns: Floats,
    ranked: Indices,
    y: Floats,
    draws: Floats,
    tried: Indices,
    work: Work,
    rng: np.random.Generator,
) -> None:
    for tree in range(len(draws)):
        _grow(nodes, tree, columns, ranked, y, draws[tree], tried[tree], work, rng)


@subroutine
def _grow(
    nodes: Nodes,
    tree: int,
    columns: Floats,
    ranked: Indices,
    y: Floats,
    weights: Floats,
    tried: int,
    work: Work,
    rng: np.random.Generator,
) -> None:
    """A node's rows are one span of `rows`, in which each column has them in its own order."""
    split_on, left, threshold = nodes
    rows, spans, candidates = work
    width, goes_left, spare = len(columns), rows[-2], rows[-1]
    drawn = np.uint32(0)
    for j in range(width):
        drawn = np.uint32(0)
        for row in ranked[j]:
            rows[j, drawn] = row
            drawn = np.uint32(drawn + (weights[row] > 0))
    spans[0, 0], spans[0, 1] = 0, drawn
    node, made = 0, 1
    while node < made:
        start, end = spans[node, 0], spans[node, 1]
        weight, total = 0.0, 0.0
        for row in rows[0, start:end]:
            weight, total = weight + weights[row], total + weights[row] * y[row]
        mean, best, chosen, count = total / weight, 1e-12, LEAF, 0
        for k in range(width if end - start >= LEAST_SPLIT else 0):
            if k >= tried and chosen != LEAF:
                break
            pick = k + int(rng.random() * (width - k))
            j = candidates[pick]
            candidates[pick], candidates[k] = candidates[k], j
            gain, below = _best_cut(columns[j], rows[j, start:end], y, weights, mean, weight)
            if gain > best:
                best, chosen, count = gain, j, below
        split_on[tree, node], threshold[tree, node] = chosen, mean
        if chosen != LEAF:
            order, values = rows[chosen, start:end], columns[chosen]
            left[tree, node] = made
            threshold[tree, node] = (values[order[count - 1]] + values[order[count]]) / 2
            for k in range(len(order)):
                goes_left[order[k]] = k < count
            # Two leaves need their rows in one order only.
            for j in range(width if max(count, len(order) - count) >= LEAST_SPLIT else 1):
                _partition(rows[j, start:end], goes_left, spare)
            spans[made, 0], spans[made, 1] = start, start + count
            spans[made + 1, 0], spans[made + 1, 1] = start + count, end
            made += 2
        node += 1


@subroutine
def _best_cut(
    values: Floats, order: Indices, y: Floats, weights: Floats, mean: float, weight: float
) -> tuple[float, int]:
    """The greatest fall in squared error, over the node's weight, and the rows below that cut."""
    best, count, below, excess = 0.0, 0, 0.0, 0.0
    for k in range(len(order) - 1):
        row = order[k]
        below, excess = below + weights[row], excess + weights[row] * (y[row] - mean)
        sides = below * (weight - below)
        gain = excess * excess / sides * (values[row] < values[order[k + 1]])
        count = k + 1 if gain > best else count
        best = max(gain, best)
    return best, count


@subroutine
def _partition(order: Indices, goes_left: Indices, spare: Indices) -> None:
    """Move the left child's rows to the front, and keep the order within each child."""
    front = back = 0
    for k in range(len(order)):
        row = order[k]
        order[np.uint32(front)] = spare[np.uint32(back)] = row
        front, back = front + goes_left[row], back + 1 - goes_left[row]
    for k in range(back):
        order[np.uint32(front + k)] = spare[k]


@subroutine
def _leaf_value(nodes: Nodes, tree: int, row: Floats) -> float:
    split_on, left, threshold = nodes
    node = np.int64(0)
    while split_on[tree, node] != LEAF:
        node = left[tree, node] + (row[split_on[tree, node]] > threshold[tree, node])
    return threshold[tree, node]


@compiled()
def _predict(nodes: Nodes, x: Floats) -> Floats:
    trees, mean = len(nodes[0]), np.zeros(len(x))
    for tree in range(trees):
        for i in range(len(x)):
            mean[i] += _leaf_value(nodes, tree, x[i]) / trees
    return mean


@compiled()
def _add_rises(
    rises: Floats,
    nodes: Nodes,
    x: Floats,
    y: Floats,
    rows: Indices,
    counts: Indices,
    source: Indices,
) -> None:
    """Each of a tree's first `counts` rows takes one feature at a time from the row before it."""
    split_on, left, threshold = nodes
    moved = np.zeros(rises.shape[1], np.bool_)
    for tree in range(len(rows)):
        count = counts[tree]
        for k in range(count):
            i, donor = rows[tree, k], rows[tree, (k - 1) % count]
            usual = (_leaf_value(nodes, tree, x[i]) - y[i]) ** 2
            # Only a feature on the row's way to its leaf can lead it to another.
            fork = np.int64(0)
            while split_on[tree, fork] != LEAF:
                column = split_on[tree, fork]
                feature, node = source[column], fork
                right = x[i, column] > threshold[tree, fork]
                if right != (x[donor, column] > threshold[tree, fork]) and not moved[feature]:
                    moved[feature] = True
                    while split_on[tree, node] != LEAF:
                        j = split_on[tree, node]
                        value = x[donor if source[j] == feature else i, j]
                        node = left[tree, node] + (value > threshold[tree, node])
                    rises[tree, feature] += ((threshold[tree, node] - y[i]) ** 2 - usual) / count
                fork = left[tree, fork] + right
            moved[:] = False
