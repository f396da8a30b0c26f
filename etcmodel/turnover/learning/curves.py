"""Learning curves and partial dependence."""

import math
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from etcmodel.turnover.examples import LEVELS, Examples, Mapper
from etcmodel.turnover.learning.ensemble import MEMBERS, LearnerEnsemble, TrainedLearners
from etcmodel.turnover.learning.validation import TEST, Split, agreement, splits

SHARES = (0.2, 0.4, 0.6, 0.8, 1.0)
GRID_POINTS = 12
MOST_ROWS = 100  # Partial dependence is a mean over at most this many rows, evenly spaced.


def _point(examples: Examples, job: tuple[Split, float]) -> list[dict[str, object]]:
    """One fold's errors with a share of its training rows, which a larger share includes."""
    split, share = job
    rng, rows = np.random.default_rng(split.seed), []
    order = rng.permutation(split.training)
    part = examples.take(order[: max(10, round(share * len(order)))])
    fitted = TrainedLearners(part, MEMBERS, True, split.tuning, rng)
    for name, seen in (("training", part), ("held out", examples.take(split.held_out))):
        for learner, predicted in fitted.predict(seen.features).items():
            about = {"learner": learner, "share": share, "scored_on": name, "rows": len(part)}
            rows.append({**about, "rmse": agreement(seen.labels, predicted)["rmse"]})
    return rows


def learning_curves(examples: Examples, seed: int = 0, mapper: Mapper = map) -> pd.DataFrame:
    """The error on training and held-out rows as the training set grows, over five folds."""
    folds = [split for split in splits(examples, "random", 1, seed) if split.repeat != TEST]
    points = mapper(partial(_point, examples), product(folds, SHARES))
    table = pd.DataFrame(row for rows in points for row in rows)
    means = table.groupby(["learner", "scored_on", "share"], as_index=False, sort=False).mean()
    return means.assign(target=examples.target)


def partial_dependence(ensemble: LearnerEnsemble) -> pd.DataFrame:
    """The mean prediction for the training rows, with one feature set to each of its values."""
    examples, parts = ensemble.examples, []
    usual = ensemble.fitted[True].imputer(
        examples.features[:: math.ceil(len(examples) / MOST_ROWS)]
    )
    for j, name in enumerate(examples.names):
        known = examples.features[~np.isnan(examples.features[:, j]), j]
        quantiles = np.quantile(known, np.linspace(0.05, 0.95, GRID_POINTS), method="nearest")
        grid = np.unique(known if name in LEVELS else quantiles)
        rows = np.tile(usual, (len(grid), 1))
        rows[:, j] = np.repeat(grid, len(usual))
        means = ensemble.predict(rows)["ensemble"].reshape(len(grid), -1).mean(axis=1)
        parts.append(pd.DataFrame({"feature": name, "value": grid, "log10_turnover": means}))
    return pd.concat(parts, ignore_index=True).assign(target=examples.target)
