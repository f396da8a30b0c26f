"""Whether a classifier can tell two ensembles apart."""

import numpy as np

from etcmodel.prior import Prior
from solvers.errors import EtcflowError
from solvers.program import Floats

FOLDS, REPEATS = 5, 4
CONSTRAINED = 30  # parameters: thousands of free ones would hide a difference in these


def separation(first: Floats, second: Floats, prior: Prior, extra: Floats | None = None) -> float:
    """The cross-validated AUC: about 0.5 for two samples of one distribution, and 1 if disjoint.

    The classifier is kernel ridge regression. It sees the parameters that are furthest from their
    prior in both ensembles together, and the columns of `extra`, which has the rows of both.
    """
    if min(len(first), len(second)) < FOLDS:
        raise EtcflowError(
            f"a comparison needs {FOLDS} particles in each, not {len(first)} and {len(second)}"
        )
    features = constrained(np.vstack([first, second]), prior)
    features = features if extra is None else np.hstack([features, extra])
    spread = features.std(axis=0)
    varying = spread > 1e-9 * np.abs(features).max(axis=0)
    points = (features - features.mean(axis=0))[:, varying] / spread[varying]
    lengths = (points**2).sum(axis=1)
    distances = lengths[:, None] + lengths - 2 * points @ points.T
    kernel = np.exp(-distances / max(points.shape[1], 1))
    labels = np.repeat([1.0, -1.0], [len(first), len(second)])
    rng, areas = np.random.default_rng(0), []
    for _ in range(REPEATS):
        folds = np.concatenate([rng.permutation(len(part)) % FOLDS for part in (first, second)])
        for fold in range(FOLDS):
            test, train = folds == fold, folds != fold
            known = labels[train] - labels[train].mean()
            weights = np.linalg.solve(kernel[train][:, train] + np.eye(len(known)), known)
            scores = kernel[test][:, train] @ weights
            leads = scores[labels[test] > 0, None] - scores[labels[test] < 0]
            areas.append((np.sign(leads).mean() + 1) / 2)
    return float(np.mean(areas))


def constrained(particles: Floats, prior: Prior) -> Floats:
    """The columns whose mean and spread diverge most from the prior's, in prior deviations."""
    free = prior.sd > 0
    scaled = (particles - prior.mean)[:, free] / prior.sd[free]
    variance = scaled.var(axis=0) + 1e-12
    divergence = variance + scaled.mean(axis=0) ** 2 - np.log(variance)  # Kullback-Leibler
    return scaled[:, np.argsort(-divergence, kind="stable")[:CONSTRAINED]]
