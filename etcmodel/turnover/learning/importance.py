"""Which features a forest relies on: out-of-bag permutation importance, and its significance."""

from functools import partial

import numpy as np
import pandas as pd

from etcmodel.turnover.examples import Examples, Mapper
from etcmodel.turnover.learning.forest import Forest
from etcmodel.turnover.learning.imputation import Encoder
from solvers.program import Floats, Indices

TREES = 500
NULL_TREES = 50  # noisier than the real forest, which can only raise a p-value
BATCH = 25


def _importance(
    x: Floats, source: Indices, y: Floats, trees: int, rng: np.random.Generator
) -> Floats:
    """The mean rise in a tree's out-of-bag error, over its standard deviation among trees."""
    rises = Forest(x, y, np.full(trees, 1 / 3), rng).error_rises(source, rng)
    spread = np.std(rises, axis=0)
    return np.mean(rises, axis=0) / np.where(spread > 0, spread, 1.0)


def _forest(x: Floats, source: Indices, y: Floats, seed: int, shuffles: range | None) -> Floats:
    """The importances with the true labels, or a row of them for each of the `shuffles`."""
    if shuffles is None:
        return _importance(x, source, y, TREES, np.random.default_rng((seed, 0)))
    generators = (np.random.default_rng((seed, 1, number)) for number in shuffles)
    return np.array([_importance(x, source, r.permutation(y), NULL_TREES, r) for r in generators])


def importance(
    examples: Examples, permutations: int = 500, seed: int = 0, mapper: Mapper = map
) -> pd.DataFrame:
    """A p-value is the share of forests on shuffled labels that rate the feature as high."""
    examples = examples.complete_if_enough()
    encoder = Encoder(examples.names, examples.features)
    x, source, y = encoder(examples.features), encoder.source, examples.labels
    batches = [range(permutations)[k : k + BATCH] for k in range(0, permutations, BATCH)]
    found, *null = mapper(partial(_forest, x, source, y, seed), [None, *batches])
    p_value = (1 + np.sum(np.vstack(null) >= found, axis=0)) / (1 + permutations)
    columns = {"feature": examples.names, "importance": found, "p_value": p_value}
    return pd.DataFrame({"target": examples.target, **columns})


def rank_correlation(table: pd.DataFrame) -> tuple[float, float, int]:
    """Spearman's ρ between the two targets' importances, its p-value, and the features shared."""
    from scipy.stats import spearmanr

    both = table.pivot(index="feature", columns="target", values="importance").dropna()
    if both.shape[1] < 2 or len(both) < 3:
        return np.nan, np.nan, len(both)
    rho, p_value = spearmanr(both.iloc[:, 0], both.iloc[:, 1])
    return float(rho), float(p_value), len(both)
