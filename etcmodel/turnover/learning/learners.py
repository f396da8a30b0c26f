"""The five learners, each with its own way to settle its settings."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np

from etcmodel.evaluation.executors import one_thread
from etcmodel.turnover.learning.forest import Forest
from solvers.program import Floats, Indices

Predictor = Callable[[Floats], Floats]
Folds = list[tuple[Indices, Indices]]  # the training rows and the held-out rows of each

COMPONENTS = (1, 2, 4, 8)
NET_PENALTIES, L1_RATIOS = (0.3, 0.1, 0.03, 0.01), (0.2, 0.9)
TREE_SHARES = np.repeat((1 / 3, 2 / 3), 75)  # of the columns, tried at each split
NETWORK_PENALTIES = (3.0, 10.0, 30.0)


def _linear(x: Floats, y: Floats, folds: Folds, rng: np.random.Generator) -> Predictor:
    from sklearn.linear_model import LinearRegression

    return LinearRegression().fit(x, y).predict


def _tuned(
    path: Callable[[Floats, Floats], Floats],
    x: Floats,
    y: Floats,
    folds: Folds,
    rng: np.random.Generator,
) -> Predictor:
    """The linear model, of those on a path, with the least squared error on the folds.

    `path` takes centred rows, and gives a column of coefficients for each setting. On so few rows,
    GridSearchCV and ElasticNetCV spend most of their time on checks and on repeated fits.
    """

    def fitted(x: Floats, y: Floats) -> Predictor:
        centre, level = x.mean(axis=0), y.mean()
        slopes = path(np.asfortranarray(x - centre), y - level)
        return lambda new: level + (new - centre) @ slopes

    errors = [fitted(x[train], y[train])(x[test]) - y[test, None] for train, test in folds]
    best, predict = np.argmin(np.sum(np.vstack(errors) ** 2, axis=0)), fitted(x, y)
    return lambda new: predict(new)[:, best]


def _pls_path(x: Floats, y: Floats) -> Floats:
    """One fit serves every number of components, since each adds to those before it."""
    from sklearn.cross_decomposition import PLSRegression

    counts = np.minimum(COMPONENTS, max(np.linalg.matrix_rank(x), 1))
    model = PLSRegression(counts[-1], scale=False).fit(x, y)
    return np.cumsum(model.x_rotations_ * model.y_loadings_, axis=1)[:, counts - 1]


def _elastic_net_path(x: Floats, y: Floats) -> Floats:
    from sklearn.linear_model import enet_path

    # Without its checks, enet_path must be given both products.
    options = {"precompute": x.T @ x, "Xy": x.T @ y, "check_input": False}
    options |= {"alphas": NET_PENALTIES, "tol": 1e-3}
    return np.hstack([enet_path(x, y, l1_ratio=ratio, **options)[1] for ratio in L1_RATIOS])


def _forest(x: Floats, y: Floats, folds: Folds, rng: np.random.Generator) -> Predictor:
    return Forest(x, y, TREE_SHARES, rng).predict


def _network(x: Floats, y: Floats, folds: Folds, rng: np.random.Generator) -> Predictor:
    from sklearn.neural_network import MLPRegressor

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
LEARNERS: dict[str, Callable[..., Predictor]] = {
    "linear": _linear,
    "pls": partial(_tuned, _pls_path),
    "elastic net": partial(_tuned, _elastic_net_path),
    "random forest": _forest,
    "neural network": _network,
}


@contextmanager
def unchecked() -> Iterator[None]:
    """Design matrices are finite by construction, and a fit that stops early is good enough."""
    import sklearn
    from sklearn.exceptions import ConvergenceWarning

    with (
        sklearn.config_context(assume_finite=True, skip_parameter_validation=True),
        warnings.catch_warnings(),
        one_thread(),  # for the BLAS library that this import may have loaded
    ):
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "[yY] residual is constant")  # as in a small fold
        yield
