"""Outcomes as the tables that users read."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etcmodel.evaluation.outcomes import Outcomes
from etcmodel.status import Status
from solvers.program import Floats

LABELS = np.array([status.label for status in Status])


@dataclass(frozen=True, eq=False)
class Result:
    """`derivatives`, if asked for, has a row for each of `predictions` and a column a parameter."""

    predictions: pd.DataFrame
    scores: pd.DataFrame
    outcomes: Outcomes
    derivatives: pd.DataFrame | None = None


def prediction_table(
    observations: pd.DataFrame, names: pd.Index, predicted: Floats, status: NDArray[np.int8]
) -> pd.DataFrame:
    """A row for each particle and observation. `dilution` appears if a dataset has several."""
    varies = (observations.groupby("dataset")["dilution"].nunique() > 1).any()
    repeated = observations.iloc[np.tile(np.arange(len(observations)), len(names))]
    table = repeated.reset_index(drop=True).assign(
        particle=names.to_flat_index().repeat(len(observations)),
        predicted=predicted.ravel(),
        status=LABELS[status.ravel()],
    )
    condition = ["temperature", "dilution"] if varies else ["temperature"]
    return table[
        ["particle", "dataset", *condition, "observable", "predicted", "observed", "status"]
    ]


def prediction_arrays(predictions: pd.DataFrame, particles: int) -> tuple[Floats, NDArray[np.int8]]:
    """The predictions and statuses of a `prediction_table`, each as (particle, observation)."""
    status = predictions["status"].map({status.label: status.value for status in Status})
    predicted = predictions["predicted"].to_numpy()
    return predicted.reshape(particles, -1), status.to_numpy(np.int8).reshape(particles, -1)


def score_table(
    observations: pd.DataFrame, names: pd.Index, scores: Floats, r2: Floats, formulation: str
) -> pd.DataFrame:
    """A column for each dataset, and their mean. `attrs` records the formulation."""
    table = pd.DataFrame(scores, names, observations["dataset"].unique()).assign(r2=r2)
    table.attrs["formulation"] = formulation
    return table
