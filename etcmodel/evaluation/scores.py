"""R², the score by which the paper's methods rank particles."""

import numpy as np
import pandas as pd

from etcmodel.likelihood import Likelihood, Statuses
from solvers.program import Floats


class Scorer:
    """Gives each particle a score for each dataset and one for the study.

    The paper's score is the mean of the datasets' R². That needs values that vary, and each dataset
    to measure one quantity or to ask that its quantities be pooled. Any other study is scored by
    the likelihood instead, as 1 − χ² / χ₀². There χ₀² is the misfit of predicting each quantity's
    mean, or zero for a quantity whose values do not vary.
    """

    def __init__(self, observations: pd.DataFrame) -> None:
        self._likelihood = likelihood = Likelihood(observations)
        names = observations["dataset"].to_numpy()
        self._starts = np.flatnonzero(np.append(True, names[1:] != names[:-1]))
        parts = np.split(likelihood.on_scale, self._starts[1:])
        single = [np.ptp(part) == 0 for part in np.split(likelihood.quantity, self._starts[1:])]
        pooled = observations["pooled"].to_numpy(bool)[self._starts]
        # The variance of equal values can round to above zero, and their range cannot.
        self.by_likelihood = not (np.all(single | pooled) and all(map(np.ptp, parts)))
        self._totals = np.array([len(part) * part.var() for part in parts])
        if self.by_likelihood:
            varies = pd.Series(likelihood.on_scale).groupby(likelihood.quantity).transform(np.ptp)
            null = np.where(varies > 0, likelihood.from_mean, likelihood.on_scale) / likelihood.sd
            self._totals = np.maximum(np.add.reduceat(null**2, self._starts), 1.0)

    def __call__(self, predicted: Floats, status: Statuses) -> tuple[Floats, Floats]:
        """From (particle, observation) arrays to (particle, dataset) and (particle,) scores."""
        likelihood = self._likelihood
        misses = likelihood.residuals if self.by_likelihood else likelihood.errors
        squares = np.add.reduceat(misses(predicted, status) ** 2, self._starts, axis=1)
        scores = 1 - squares / self._totals
        if self.by_likelihood:
            return scores, 1 - squares.sum(axis=1) / self._totals.sum()
        return scores, scores.mean(axis=1)
