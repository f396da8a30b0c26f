"""Predictions against measurements."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etcmodel.evaluation.outcomes import Status
from solvers.program import Floats

DEAD = (Status.NO_GROWTH, Status.WASHOUT, Status.INFEASIBLE)


def residuals(predicted: Floats, observed: Floats, ceiling: NDArray[np.bool_]) -> Floats:
    """Predicted minus observed, in the unit of each observation's standard deviation.

    A cell may hold more of an enzyme than it needs, so a measured abundance is a ceiling on use:
    its residual is the log10 of the factor by which use passes it, and zero below.
    """
    residual = predicted - observed
    if ceiling.any():
        ratio = predicted[..., ceiling] / observed[..., ceiling]
        residual[..., ceiling] = np.log10(np.maximum(ratio, 1.0))
    return residual


class Scorer:
    """R² for each dataset, over all its observations pooled. It is NaN if they do not vary.

    A dead culture uses no enzyme and so passes no ceiling. It explains none of a proteome either:
    there, each abundance counts as if the dataset's mean had been predicted.
    """

    def __init__(self, observations: pd.DataFrame) -> None:
        self._observed = observations["observed"].to_numpy(float)
        self._ceiling = observations["ceiling"].to_numpy(bool)
        values = self._observed.copy()
        values[self._ceiling] = np.log10(values[self._ceiling])
        names = observations["dataset"].to_numpy()
        self._starts = np.flatnonzero(np.append(True, names[1:] != names[:-1]))
        parts = np.split(values, self._starts[1:])
        self._unexplained = np.concatenate([(part - part.mean()) ** 2 for part in parts])
        # The variance of equal values can round to above zero, and their range cannot.
        self._totals = np.array([len(p) * p.var() if np.ptp(p) else np.nan for p in parts])

    def __call__(self, predicted: Floats, status: NDArray[np.int8]) -> Floats:
        """From (particle, observation) to (particle, dataset)."""
        squares = residuals(predicted, self._observed, self._ceiling) ** 2
        squares = np.where(self._ceiling & np.isin(status, DEAD), self._unexplained, squares)
        return 1 - np.add.reduceat(squares, self._starts, axis=1) / self._totals
