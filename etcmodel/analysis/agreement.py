"""Whether a classifier can tell two ensembles apart."""

import numpy as np
import pandas as pd

from etcmodel.prior import Prior
from solvers.errors import EtcflowError
from solvers.program import Floats, Indices

FOLDS, REPEATS = 5, 4
CONSTRAINED = 30  # parameters: thousands of free ones would hide a difference in these


def separation(first: Floats, second: Floats, prior: Prior, paired: bool = False) -> float:
    """The cross-validated AUC: about 0.5 for two samples of one distribution, and 1 if disjoint.

    The classifier is kernel ridge regression. It sees the parameters that are furthest from their
    prior in both ensembles together.

    Runs with one seed are `paired`: each particle has a twin from the same draw of the prior. Twins
    share a fold, or each would be taken for the other's run, and the AUC would fall towards 0.
    """
    if min(len(first), len(second)) < FOLDS:
        raise EtcflowError(
            f"a comparison needs {FOLDS} particles in each, not {len(first)} and {len(second)}"
        )
    features = constrained(np.vstack([first, second]), prior)
    spread = features.std(axis=0)
    varying = spread > 1e-9 * np.abs(features).max(axis=0)
    points = (features - features.mean(axis=0))[:, varying] / spread[varying]
    lengths = (points**2).sum(axis=1)
    distances = lengths[:, None] + lengths - 2 * points @ points.T
    kernel = np.exp(-distances / max(points.shape[1], 1))
    labels = np.repeat([1.0, -1.0], [len(first), len(second)])
    rng, areas = np.random.default_rng(0), []
    own, twin = _twins(first, second, prior) if paired else np.empty((2, 0), int)
    for _ in range(REPEATS):
        folds = np.concatenate([rng.permutation(len(part)) % FOLDS for part in (first, second)])
        folds[len(first) + twin] = folds[own]
        for fold in range(FOLDS):
            test, train = folds == fold, folds != fold
            if len(set(labels[test])) < 2:
                continue
            known = labels[train] - labels[train].mean()
            weights = np.linalg.solve(kernel[train][:, train] + np.eye(len(known)), known)
            scores = kernel[test][:, train] @ weights
            leads = scores[labels[test] > 0, None] - scores[labels[test] < 0]
            areas.append((np.sign(leads).mean() + 1) / 2)
    return float(np.mean(areas))


def _twins(first: Floats, second: Floats, prior: Prior) -> tuple[Indices, Indices]:
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    scale = np.where(prior.sd > 0, prior.sd, 1.0)
    own, twin = linear_sum_assignment(cdist(first / scale, second / scale))
    return own, twin


def data_difference(first: pd.DataFrame, second: pd.DataFrame) -> pd.Series | None:
    """The condition where two runs' observations differ most, if they have any in common.

    It has `observed` and `observed_other`, and their difference in `sigmas`. Datasets are matched
    by name, unless each run has only one.
    """
    keys = ["temperature", "dilution", "medium", "observable"]
    if max(first["dataset"].nunique(), second["dataset"].nunique()) > 1:
        keys.append("dataset")
    both = first[~first["ceiling"]].merge(second, on=keys, suffixes=("", "_other"))
    sigmas = (both["observed"] - both["observed_other"]).abs() / np.hypot(both.sd, both.sd_other)
    return both.assign(sigmas=sigmas).loc[sigmas.idxmax()] if len(both) else None


def constrained(particles: Floats, prior: Prior) -> Floats:
    """The columns whose mean and spread diverge most from the prior's, in prior deviations."""
    free = prior.sd > 0
    scaled = (particles - prior.mean)[:, free] / prior.sd[free]
    variance = scaled.var(axis=0) + 1e-12
    divergence = variance + scaled.mean(axis=0) ** 2 - np.log(variance)  # Kullback-Leibler
    return scaled[:, np.argsort(-divergence, kind="stable")[:CONSTRAINED]]
