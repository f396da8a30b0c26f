"""The five learners, and their tuning by cross-validation."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product

import numpy as np
import sklearn
from sklearn.cross_decomposition import PLSRegression
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import ElasticNet, LinearRegression
from sklearn.model_selection import PredefinedSplit
from sklearn.neural_network import MLPRegressor
from sklearn.tree import DecisionTreeRegressor

from solvers.program import Floats, Indices

Predictor = Callable[[Floats], Floats]
Setting = tuple[float, ...]


class Forest:
    """Breiman's forest of scikit-learn's trees.

    On a few hundred rows RandomForestRegressor spends most of its time around the trees, not in
    them, and the importance test grows tens of thousands.
    """

    def __init__(
        self, x: Floats, y: Floats, rng: np.random.Generator, trees: int, share: float = 1 / 3
    ) -> None:
        state = np.random.RandomState(rng.integers(2**32))
        self.draws = rng.multinomial(len(y), np.full(len(y), 1 / len(y)), trees).astype(float)
        single = np.asfortranarray(x, np.float32)
        self.trees = [
            DecisionTreeRegressor(max_features=share, min_samples_split=5, random_state=state)
            .fit(single, y, sample_weight=draw, check_input=False)
            .tree_
            for draw in self.draws
        ]

    def predict(self, x: Floats) -> Floats:
        single = np.ascontiguousarray(x, np.float32)
        return np.mean([tree.predict(single)[:, 0] for tree in self.trees], axis=0)


def _linear(x: Floats, y: Floats, _: Setting, rng: np.random.Generator, final: bool) -> Predictor:
    return LinearRegression().fit(x, y).predict


def _pls(x: Floats, y: Floats, at: Setting, rng: np.random.Generator, final: bool) -> Predictor:
    components = max(1, min(int(at[0]), np.linalg.matrix_rank(x - x.mean(axis=0))))
    return PLSRegression(components, scale=False).fit(x, y).predict


def _elastic(x: Floats, y: Floats, at: Setting, rng: np.random.Generator, final: bool) -> Predictor:
    net = ElasticNet(alpha=at[0], l1_ratio=at[1], tol=1e-3)
    net.fit(np.array(x, order="F"), y.copy(), check_input=False)
    return lambda new: new @ net.coef_ + net.intercept_


def _forest(x: Floats, y: Floats, at: Setting, rng: np.random.Generator, final: bool) -> Predictor:
    return Forest(x, y, rng, 150 if final else 15, at[0]).predict


def _network(x: Floats, y: Floats, at: Setting, rng: np.random.Generator, final: bool) -> Predictor:
    centre = y.mean()
    nets = [
        MLPRegressor(
            hidden_layer_sizes=(16,), alpha=at[0], solver="lbfgs", max_iter=40, random_state=seed
        ).fit(x, y - centre)
        for seed in rng.integers(2**32, size=3 if final else 1)
    ]
    return lambda new: centre + np.mean([net.predict(new) for net in nets], axis=0)


@dataclass(frozen=True)
class Learner:
    """`fit` grows fewer trees or networks while it is only comparing settings."""

    fit: Callable[[Floats, Floats, Setting, np.random.Generator, bool], Predictor]
    grid: tuple[Setting, ...]


LEARNERS = {
    "linear": Learner(_linear, ((),)),
    "pls": Learner(_pls, ((1,), (2,), (4,), (8,))),  # components
    "elastic net": Learner(_elastic, tuple(product((0.01, 0.03, 0.1, 0.3), (0.2, 0.9)))),
    "random forest": Learner(_forest, ((1 / 3,), (2 / 3,))),  # share of features tried at a split
    "neural network": Learner(_network, ((3.0,), (10.0,), (30.0,))),  # L2 penalty
}


@contextmanager
def unchecked() -> Iterator[None]:
    """Design matrices are finite by construction, and the network's step limit is deliberate."""
    with (
        sklearn.config_context(assume_finite=True, skip_parameter_validation=True),
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "Found unknown categories")  # as a small fold may have
        yield


def assign_folds(groups: Indices, folds: int, rng: np.random.Generator) -> Indices:
    """A random fold for each row. Rows of one group share it, and folds come out near equal.

    scikit-learn's GroupKFold gives either random folds or equal ones, but not both.
    """
    _, member, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    order = rng.permutation(len(sizes))
    load, fold = np.zeros(folds), np.empty(len(sizes), int)
    for group in order[np.argsort(-sizes[order], kind="stable")]:
        fold[group] = rng.choice(np.flatnonzero(load == load.min()))
        load[fold[group]] += sizes[group]
    return fold[member]


def tune(
    learner: Learner, x: Floats, y: Floats, splits: list[Indices], rng: np.random.Generator
) -> Predictor:
    """Fit with the setting of least cross-validated error. A split gives each row's fold.

    The fits are so small that scikit-learn's own searches would add a tenth to their time.
    """
    errors = np.zeros(len(learner.grid))
    for split in splits if len(learner.grid) > 1 else []:
        for train, test in PredefinedSplit(split).split():
            if len(np.unique(y[train])) > 1:  # otherwise there is nothing to learn
                for i, setting in enumerate(learner.grid):
                    predict = learner.fit(x[train], y[train], setting, rng, False)
                    errors[i] += np.sum((predict(x[test]) - y[test]) ** 2)
    return learner.fit(x, y, learner.grid[errors.argmin()], rng, True)
