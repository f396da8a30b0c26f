"""How far an ensemble's median is from the measurements, in their standard deviations (σ)."""

import numpy as np
import pandas as pd

from etcmodel.likelihood import Likelihood, Statuses
from solvers.program import Floats

ABUNDANCE = "enzyme abundances"


def misfit_of(observations: pd.DataFrame, predicted: Floats, status: Statuses) -> pd.DataFrame:
    """The `misfit_table` of predictions and statuses, which are (member, observation)."""
    sigmas = Likelihood(observations).residuals(predicted, status)
    median, residual = (pd.DataFrame(v).median().to_numpy() for v in (predicted, sigmas))
    return misfit_table(observations.assign(median=median, residual=residual))


def misfit_table(points: pd.DataFrame) -> pd.DataFrame:
    """A row for each dataset and observable, so that no figure pools units.

    `points` are observations with the members' `median` prediction and median `residual` in σ.
    `rms_sigmas` is about 1 or less where the model fits. `temperature`, `medium`, `predicted`
    and `observed` are those of the worst point. A dataset's abundances share one row.
    """
    points = points.dropna(subset="residual").reset_index(drop=True)
    points = points.assign(
        observable=points["observable"].mask(points["ceiling"], ABUNDANCE),
        square=points["residual"] ** 2,
    )
    squares = points.groupby(["dataset", "observable"], sort=False)["square"]
    worst = points.loc[squares.idxmax()].reset_index(drop=True)
    return worst[["dataset", "observable"]].assign(
        points=squares.size().to_numpy(),
        rms_sigmas=np.sqrt(squares.mean().to_numpy()),
        worst_sigmas=worst["residual"],
        temperature=worst["temperature"],
        medium=worst.get("medium", ""),
        predicted=worst["median"],
        observed=worst["observed"],
    )
