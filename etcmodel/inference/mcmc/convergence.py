"""Whether chains have converged, judged on what the data inform.

Single parameters would say little: the data ignore most, so they are simply drawn from the prior.
"""

import warnings
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etcmodel.inference.mcmc.point import ChainPoint
from etcmodel.likelihood import Likelihood
from etcmodel.prior import Prior
from solvers.errors import EtcflowError
from solvers.program import Floats

MOST_RHAT, LEAST_ESS = 1.05, 400
FEWEST_DRAWS = 20  # of each chain. Fewer cannot show how slowly it moves.
LEAST_SHARE = 0.05  # of the draws, for an enzyme's turn at limiting growth to be watched
LEAST_SPREAD = 0.01  # in σ. A prediction that varies less is constant but for rounding.
NO_ENZYME = -1


def require_arviz() -> None:
    if find_spec("arviz") is None:
        raise EtcflowError(
            "mcmc needs ArviZ to judge whether its chains have converged: install it with "
            "pip install arviz"
        )


class Watched:
    """The quantities that are monitored for convergence.

    They are the log-likelihood, the predictions, and the enzyme that limits each dataset in the
    heat: the one whose Tm matters most to the hottest culture that clearly grew. The sum of the
    parameters' standard scores is watched too, to show that the rest have been redrawn.
    """

    def __init__(self, prior: Prior, observations: pd.DataFrame, likelihood: Likelihood) -> None:
        self._tm, seen = prior.where("Tm"), observations.reset_index(drop=True)
        self._mean, self._scale = prior.mean, np.where(prior.sd > 0, prior.sd, np.inf)
        self._rows = np.flatnonzero(~likelihood.ceiling)  # A proteome has too many to store.
        self._sd = likelihood.sd[self._rows]
        grew = seen["driver"] & (likelihood.side <= 0) & (seen["observed"].abs() > 3 * seen["sd"])
        hottest = seen[grew].groupby("dataset", sort=False)["temperature"].idxmax()
        self.hottest = hottest if len(self._tm) else hottest.head(0)  # rows, by dataset

    def limiting(self, jacobian: Any) -> NDArray[np.intp]:
        """For each of `hottest`, an enzyme's position or NO_ENZYME."""
        slopes = np.abs(jacobian[self.hottest.to_numpy(int)].toarray()[:, self._tm])
        return np.column_stack((np.zeros(len(slopes)), slopes)).argmax(axis=1) + NO_ENZYME

    def at(self, points: Sequence[ChainPoint]) -> NDArray[np.float32]:
        """A row for each point, with the predictions in σ."""
        rows = []
        for point in points:
            total = ((point.particle - self._mean) / self._scale).sum()
            predicted = point.predicted[self._rows] / self._sd
            rows.append([point.log_likelihood, total, *predicted, *self.limiting(point.jacobian)])
        return np.array(rows, np.float32)

    def diagnose(self, trace: NDArray[np.float32]) -> tuple[float, float]:
        """The largest R-hat and the least effective size, over (draw, chain, column of `at`).

        Both are rank-normalised (Vehtari et al. 2021), and NaN if nothing varies.
        """
        values, enzymes = np.split(trace.T.astype(float), [2 + len(self._rows)])
        series = [one for one in values if one.std() > LEAST_SPREAD]
        for limiting in enzymes:
            turns = (limiting == enzyme for enzyme in np.unique(limiting))
            series += [turn for turn in turns if LEAST_SHARE <= turn.mean() <= 1 - LEAST_SHARE]
        return _worst(np.array(series, float)) if series else (np.nan, np.nan)


def _worst(series: Floats) -> tuple[float, float]:
    # ArviZ announces its next version, and divides by zero where chains stand still.
    with warnings.catch_warnings(action="ignore"):
        import arviz
        import xarray

        draws = xarray.Dataset({"watched": (("quantity", "chain", "draw"), series)})
        rhat, ess = (test(draws)["watched"].to_numpy() for test in (arviz.rhat, arviz.ess))
    return float(np.where(np.isnan(rhat), np.inf, rhat).max()), float(ess.min())
