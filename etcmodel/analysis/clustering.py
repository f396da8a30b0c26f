"""Single-linkage clustering of standardised particles."""

import numpy as np
import pandas as pd

from etcmodel.analysis.pca import inverse_sd
from solvers.program import Floats

MAX_LEAVES = 2000  # time and memory grow with the square, and a page shows no more


def cluster(particles: Floats) -> pd.DataFrame:
    """A row for each particle, which together hold the whole dendrogram.

    `position` is its place among the leaves, and `height` the distance at which its branch joins
    that of the next leaf (NaN for the last). `cluster` cuts the tree at half the root-mean-square
    distance between particles.
    """
    from scipy.cluster.hierarchy import leaves_list, linkage
    from scipy.spatial.distance import squareform

    count = len(particles)
    if count == 1:
        return pd.DataFrame({"position": [0], "height": [np.nan], "cluster": [1]})
    mean = particles.mean(axis=0)
    standard = (particles - mean) * inverse_sd(particles.var(axis=0), mean)
    products = standard @ standard.T
    norms = products.diagonal()
    squares = np.maximum(squareform(norms + norms[:, None] - 2 * products, checks=False), 0)
    tree = linkage(np.sqrt(squares), "single")

    position = np.argsort(leaves_list(tree))
    last_leaf = np.concatenate([position, np.empty(count - 1, int)])  # of each leaf, then branch
    heights = np.full(count, np.nan)
    for branch, (left, right, height, _) in enumerate(tree, start=count):
        heights[last_leaf[int(left)]] = height
        last_leaf[branch] = last_leaf[int(right)]
    labels = np.cumsum([1, *(heights[:-1] > np.sqrt(squares.mean()) / 2)])
    return pd.DataFrame(
        {"position": position, "height": heights[position], "cluster": labels[position]}
    )
