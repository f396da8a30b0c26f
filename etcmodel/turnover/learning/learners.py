"""The five learners, each with its own way to settle its settings."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import sklearn
from sklearn.cross_decomposition import PLSRegression
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import ElasticNetCV, LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPRegressor

from etcmodel.turnover.learning.forest import Forest
from solvers.program import Floats, Indices

Predictor = Callable[[Floats], Floats]
Folds = list[tuple[Indices, Indices]]  # the training rows and the held-out rows of each

COMPONENTS = (1, 2, 4, 8)
NET_PENALTIES, L1_RATIOS = (0.3, 0.1, 0.03, 0.01), (0.2, 0.9)
TREE_SHARES = np.repeat((1 / 3, 2 / 3), 75)  # of the columns, tried at each split
NETWORK_PENALTIES = (3.0, 10.0, 30.0)


def _linear(x: Floats, y: Floats, folds: Folds, rng: np.random.Generator) -> Predictor:
    return LinearRegression().fit(x, y).predict


def _pls(x: Floats, y: Floats, folds: Folds, rng: np.random.Generator) -> Predictor:
    rank = min(np.linalg.matrix_rank(x[train] - x[train].mean(axis=0)) for train, _ in folds)
    grid = {"n_components": [n for n in COMPONENTS if n <= max(rank, 1)]}
    search = GridSearchCV(PLSRegression(scale=False), grid, scoring=_less_error, cv=folds)
    return search.fit(x, y).predict


def _less_error(model: PLSRegression, x: Floats, y: Floats) -> float:
    """The sum, since folds differ in size."""
    return -float(np.sum((model.predict(x) - y) ** 2))


def _elastic_net(x: Floats, y: Floats, folds: Folds, rng: np.random.Generator) -> Predictor:
    net = ElasticNetCV(alphas=NET_PENALTIES, l1_ratio=L1_RATIOS, tol=1e-3, cv=folds)
    return net.fit(x, y).predict


def _forest(x: Floats, y: Floats, folds: Folds, rng: np.random.Generator) -> Predictor:
    return Forest(x, y, TREE_SHARES, rng).predict


def _network(x: Floats, y: Floats, folds: Folds, rng: np.random.Generator) -> Predictor:
    centre, seeds = y.mean(), rng.integers(2**32, size=len(NETWORK_PENALTIES))
    networks = [
        MLPRegressor(
            hidden_layer_sizes=(16,), alpha=penalty, solver="lbfgs", max_iter=40, random_state=seed
        ).fit(x, y - centre)
        for penalty, seed in zip(NETWORK_PENALTIES, seeds, strict=True)
    ]
    return lambda new: centre + np.mean([network.predict(new) for network in networks], axis=0)


# PLS and the elastic net choose their settings on the folds. The forest and the network are means
# of random parts already, so they average over their settings, which takes no further fits.
LEARNERS = {
    "linear": _linear,
    "pls": _pls,
    "elastic net": _elastic_net,
    "random forest": _forest,
    "neural network": _network,
}


@contextmanager
def unchecked() -> Iterator[None]:
    """Design matrices are finite by construction, and the network's step limit is deliberate."""
    with (
        sklearn.config_context(assume_finite=True, skip_parameter_validation=True),
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "[yY] residual is constant")  # as in a small fold
        yield
