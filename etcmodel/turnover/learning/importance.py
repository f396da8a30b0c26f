"""Which features a forest relies on: out-of-bag permutation importance, and its significance."""

from functools import partial

import numpy as np
import pandas as pd

from etcmodel.turnover.examples import Examples, Mapper
from etcmodel.turnover.learning.imputation import fit_encoder
from etcmodel.turnover.learning.learners import Forest, unchecked
from solvers.program import Floats, Indices

TREES = 500
NULL_TREES = 50  # noisier than the real forest, which can only raise a p-value
BATCH = 25


def _importance(
    x: Floats, source: Indices, y: Floats, trees: int, rng: np.random.Generator
) -> Floats:
    """The mean rise in a tree's out-of-bag error, over its standard deviation among trees."""
    with unchecked():
        forest = Forest(x, y, rng, trees)
    # Variant 0 is untouched; variant f + 1 has the columns of feature f shuffled together.
    shuffled = (source == np.arange(-1, source.max() + 1)[:, None])[:, None, :]
    single, rises = x.astype(np.float32), []
    for tree, draw in zip(forest.trees, forest.draws, strict=True):
        bag = np.flatnonzero(draw == 0)
        if len(bag):
            variants = np.where(shuffled, single[rng.permutation(bag)], single[bag])
            predicted = tree.predict(variants.reshape(-1, x.shape[1])).reshape(len(variants), -1)
            errors = np.mean((predicted - y[bag]) ** 2, axis=1)
            rises.append(errors[1:] - errors[0])
    spread = np.std(rises, axis=0)
    return np.mean(rises, axis=0) / np.where(spread > 0, spread, 1.0)


def _null(x: Floats, source: Indices, y: Floats, seed: int, numbers: range) -> Floats:
    generators = (np.random.default_rng((seed, 1, number)) for number in numbers)
    return np.array([_importance(x, source, r.permutation(y), NULL_TREES, r) for r in generators])


def importance(
    examples: Examples, permutations: int = 500, seed: int = 0, mapper: Mapper = map
) -> pd.DataFrame:
    """A p-value is the share of forests on shuffled labels that rate the feature as high."""
    examples = examples.complete_if_enough()
    encoder, source = fit_encoder(examples.names, examples.features)
    x, y = encoder(examples.features), examples.labels
    found = _importance(x, source, y, TREES, np.random.default_rng((seed, 0)))
    batches = [range(permutations)[k : k + BATCH] for k in range(0, permutations, BATCH)]
    null = np.concatenate(list(mapper(partial(_null, x, source, y, seed), batches)))
    p_value = (1 + np.sum(null >= found, axis=0)) / (1 + permutations)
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
