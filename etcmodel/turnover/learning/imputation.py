"""From features with gaps to a design matrix. No function here is ever given a label."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from etcmodel.turnover.examples import LEVELS
from solvers.program import Floats

DONORS = 5
RIDGE = 1.0


class Encoder:
    """From features to a standardised design matrix, with a column for each level of a category.

    A gap takes the training rows' median, or their commonest category. Values are clipped to the
    training range, outside which a linear model would run away. A pipeline of scikit-learn's
    transformers does the same, but takes as long to fit as the learners do.
    """

    def __init__(self, names: Sequence[str], features: Floats) -> None:
        usual, columns = [], list[tuple[int, float]]()
        for j, (name, values) in enumerate(zip(names, features.T, strict=True)):
            known = np.zeros(1) if np.isnan(values).all() else values[~np.isnan(values)]
            if name in LEVELS:
                levels, counts = np.unique(known, return_counts=True)
                usual.append(levels[counts.argmax()])
                columns += [(j, level) for level in (levels[1:] if len(levels) == 2 else levels)]
            else:
                usual.append(np.median(known))
                columns.append((j, np.nan))
        self._usual = np.array(usual)
        # Each column's feature, and the level that it marks, or NaN if it holds a number.
        self.source, self._levels = map(np.array, zip(*columns, strict=True))
        design = self._columns(features)
        self._range, self._mean = (design.min(axis=0), design.max(axis=0)), design.mean(axis=0)
        self._sd = np.where(np.ptp(design, axis=0) > 0, design.std(axis=0), np.inf)

    def _columns(self, features: Floats) -> Floats:
        values = np.where(np.isnan(features), self._usual, features)[:, self.source]
        return np.where(np.isnan(self._levels), values, values == self._levels)

    def __call__(self, features: Floats) -> Floats:
        return (np.clip(self._columns(features), *self._range) - self._mean) / self._sd


class Imputer:
    """Predictive mean matching for numbers, and logistic regression for categories.

    Each feature is predicted from the others as measured, so a row's result depends on that row
    and the training rows alone. A gap takes the mean of its nearest donors, not a random one.
    """

    def __init__(self, names: Sequence[str], features: Floats, sparse: NDArray[np.bool_]) -> None:
        self.names, self.features, self.sparse = names, features, sparse
        self.encoder = Encoder(names, features)
        self.design = self.encoder(features)
        self._fitted: dict[int, Callable[[Floats], Floats] | None] = {}

    def __call__(self, features: Floats) -> Floats:
        filled, design = features.copy(), self.encoder(features)
        for j in np.flatnonzero(np.isnan(features).any(axis=0) & ~self.sparse).tolist():
            gaps, others = np.isnan(features[:, j]), self.encoder.source != j
            if j not in self._fitted:
                self._fitted[j] = self._fit(j, others)
            if predict := self._fitted[j]:
                filled[gaps, j] = predict(design[gaps][:, others])
        return filled

    def _fit(self, j: int, others: NDArray[np.bool_]) -> Callable[[Floats], Floats] | None:
        """Feature `j` from the design's `others` columns, or None if there is nothing to learn."""
        donors = ~np.isnan(self.features[:, j])
        known, values = self.design[donors][:, others], self.features[donors, j]
        if len(np.unique(values)) < 2 or not others.any():
            return None
        return (_classifier if self.names[j] in LEVELS else _matcher)(known, values)


def _classifier(known: Floats, levels: Floats) -> Callable[[Floats], Floats]:
    from sklearn.linear_model import LogisticRegression

    weights = np.full(len(levels), 0.1)  # a penalty ten times the default
    return LogisticRegression().fit(known, levels, weights).predict


def _matcher(known: Floats, values: Floats) -> Callable[[Floats], Floats]:
    centred = known - known.mean(axis=0)
    gram = centred.T @ centred + RIDGE * np.eye(known.shape[1])
    slope = np.linalg.solve(gram, centred.T @ values)
    order = np.argsort(known @ slope, kind="stable")
    expected, count = (known @ slope)[order], min(DONORS, len(values))

    def match(wanted: Floats) -> Floats:
        place = np.searchsorted(expected, wanted @ slope) - count // 2
        nearest = np.clip(place, 0, len(values) - count)[:, None] + np.arange(count)
        return values[order][nearest].mean(axis=1)

    return match
