"""From features with gaps to a design matrix. No function here is ever given a label."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler

from etcmodel.turnover.examples import LEVELS
from solvers.program import Floats, Indices

DONORS = 5
RIDGE = 1.0


def fit_encoder(
    names: Sequence[str], features: Floats
) -> tuple[Callable[[Floats], Floats], Indices]:
    """The steps from features to a standardised design matrix, and the feature of each column.

    A gap takes the training rows' median, or their commonest category. Values are clipped to the
    training range, outside which a linear model would run away.
    """
    categorical = np.isin(names, list(LEVELS))
    medians = SimpleImputer(strategy="median", keep_empty_features=True)
    indicators = make_pipeline(
        SimpleImputer(strategy="most_frequent", keep_empty_features=True),
        OneHotEncoder(drop="if_binary", handle_unknown="ignore", sparse_output=False),
    )
    columns = make_column_transformer((medians, ~categorical), (indicators, categorical))
    encoder = make_pipeline(columns, MinMaxScaler(clip=True), StandardScaler()).fit(features)
    made = columns.get_feature_names_out([f"{j}:" for j in range(len(names))])  # as step__7:_level
    source = np.array([int(name.split("__")[1].split(":")[0]) for name in made])
    order = np.argsort(source, kind="stable")  # the columns in the order of their features
    varies = encoder[1].data_range_ > 0  # a constant column stays zero in new rows too
    return lambda rows: (encoder.transform(rows) * varies)[:, order], source[order]


class Imputer:
    """Predictive mean matching for numbers, and logistic regression for categories.

    Each feature is predicted from the others as measured, so a row's result depends on that row
    and the training rows alone. A gap takes the mean of its nearest donors, not a random one.
    """

    def __init__(self, names: Sequence[str], features: Floats, sparse: NDArray[np.bool_]) -> None:
        self.names, self.features, self.sparse = names, features, sparse
        self.encoder, self.source = fit_encoder(names, features)
        self.design = self.encoder(features)
        self.classifiers: dict[int, LogisticRegression] = {}

    def __call__(self, features: Floats) -> Floats:
        filled, design = features.copy(), self.encoder(features)
        for j in np.flatnonzero(np.isnan(features).any(axis=0) & ~self.sparse).tolist():
            gaps, donors = np.isnan(features[:, j]), ~np.isnan(self.features[:, j])
            values, others = self.features[donors, j], self.source != j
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
