"""Predicted growth over temperature, its optimum and its upper limit."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from etcmodel.analysis.claims import MeasuredGrowth
from etcmodel.analysis.enzymes.batch import growth_sd
from etcmodel.analysis.enzymes.survey import Survey
from etcmodel.analysis.intervals import interval, prefixed

CARDINAL = ("optimum", "peak_growth", "upper_limit")


def growth_curve(surveys: Sequence[Survey]) -> pd.DataFrame:
    """A row for each dataset and temperature, in 1/h.

    `low` to `high` holds 90% of the members. `measured_low` to `measured_high` adds the dataset's
    noise, and is the one to hold a new measurement against.
    """
    tables = []
    for survey in surveys:
        noisy = interval(survey.growth, growth_sd(survey.dataset))
        measured = {end: np.maximum(noisy[end], 0) for end in ("low", "high")}
        columns = {
            "dataset": survey.dataset.name,
            "temperature": survey.grid,
            **interval(survey.growth),
            **prefixed("measured", measured),
            "extrapolated": MeasuredGrowth(survey.dataset).outside(survey.grid),
            "growing": (survey.growth > 0).sum(axis=0),
            "failed": np.isnan(survey.growth).sum(axis=0),
            "members": len(survey.growth),
        }
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def cardinal_temperatures(surveys: Sequence[Survey]) -> pd.DataFrame:
    """For each dataset: the optimum (°C), the growth there (1/h) and the upper limit (°C).

    The upper limit is where a member's growth falls to 1% of its peak. `members` counts those
    that have the quantity: one that grows nowhere has no optimum. A quantity is
    `extrapolated` if it comes from the model and its prior more than from the data, and `caveat`
    then says why.
    """
    tables = []
    for survey in surveys:
        measured, found = MeasuredGrowth(survey.dataset), interval(survey.cardinal)
        optimum, _, limit = found["median"]
        caveats = [*[measured.why_no_optimum(optimum)] * 2, measured.why_no_upper_limit(limit)]
        columns = {
            "dataset": survey.dataset.name,
            "quantity": CARDINAL,
            **found,
            "extrapolated": [bool(caveat) for caveat in caveats],
            "caveat": caveats,
            "members": np.isfinite(survey.cardinal).sum(axis=0),
            "failed": np.isnan(survey.cardinal[:, 1]).sum(),
        }
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)
