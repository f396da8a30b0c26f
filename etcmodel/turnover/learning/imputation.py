"""From features with gaps to a design matrix. No function here is ever given a label."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from etcmodel.turnover.examples import LEVELS
from solvers.program import Floats

DONORS = 5
RIDGE = 1.0


class Encoder:
    """Fills gaps with the training rows' medians, spreads categories out, and standardises.

    Values are held inside the training range, where a linear model would run away.
    """

    def __init__(self, names: Sequence[str], features: Floats) -> None:
        self.fill = np.zeros(len(names))
        source, level = [], []
        for j, name in enumerate(names):
            known = features[~np.isnan(features[:, j]), j]
            values, counts = np.unique(known, return_counts=True)
            if len(known):
                self.fill[j] = values[counts.argmax()] if name in LEVELS else np.median(known)
            levels = values[-1:] if len(values) <= 2 else values
            for value in levels if name in LEVELS and len(known) else [np.nan]:
                source.append(j)
                level.append(value)
        self.source, self.level = np.array(source), np.array(level)
        spread = self._spread(features)
        self.low, self.high = spread.min(axis=0), spread.max(axis=0)
        self.mean = spread.mean(axis=0)
        self.scale = np.where(self.high > self.low, spread.std(axis=0), 1.0)

    def _spread(self, features: Floats) -> Floats:
        filled = np.where(np.isnan(features), self.fill, features)[:, self.source]
        return np.where(np.isnan(self.level), filled, filled == self.level)

    def __call__(self, features: Floats) -> Floats:
        return (np.clip(self._spread(features), self.low, self.high) - self.mean) / self.scale


class Imputer:
    """Predictive mean matching for numbers, and logistic regression for categories.

    Each feature is predicted from the others as measured, so a row's result depends on that row
    and the training rows alone. A gap takes the mean of its nearest donors, not a random one.
    """

    def __init__(self, names: Sequence[str], features: Floats, sparse: NDArray[np.bool_]) -> None:
        self.names, self.features, self.sparse = names, features, sparse
        self.encoder = Encoder(names, features)
        self.design = self.encoder(features)
        self.classifiers: dict[int, LogisticRegression] = {}

    def __call__(self, features: Floats) -> Floats:
        filled, design = features.copy(), self.encoder(features)
        for j in np.flatnonzero(np.isnan(features).any(axis=0) & ~self.sparse).tolist():
            gaps, donors = np.isnan(features[:, j]), ~np.isnan(self.features[:, j])
            values, others = self.features[donors, j], self.encoder.source != j
            if len(np.unique(values)) < 2 or not others.any():
                continue
            known, wanted = self.design[donors][:, others], design[gaps][:, others]
            if self.names[j] in LEVELS:
                if j not in self.classifiers:
                    weights = np.full(len(values), 0.1)  # a penalty ten times the default
                    self.classifiers[j] = LogisticRegression().fit(known, values, weights)
                filled[gaps, j] = self.classifiers[j].predict(wanted)
            else:
                filled[gaps, j] = _match(known, values, wanted)
        return filled


def _match(known: Floats, values: Floats, wanted: Floats) -> Floats:
    centred = known - known.mean(axis=0)
    gram = centred.T @ centred + RIDGE * np.eye(known.shape[1])
    slope = np.linalg.solve(gram, centred.T @ values)
    order = np.argsort(known @ slope, kind="stable")
    count = min(DONORS, len(values))
    place = np.searchsorted((known @ slope)[order], wanted @ slope) - count // 2
    nearest = np.clip(place, 0, len(values) - count)[:, None] + np.arange(count)
    return values[order][nearest].mean(axis=1)
