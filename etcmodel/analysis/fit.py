"""The fitted particles' predictions of every measurement, whether or not it was fitted."""

from dataclasses import replace

import numpy as np
import pandas as pd

from etcmodel.analysis.claims import FEWEST_FOR_SPREAD
from etcmodel.analysis.intervals import interval
from etcmodel.evaluation.outcomes import Outcomes
from etcmodel.evaluation.result import LABELS
from etcmodel.inference.method import Ids
from etcmodel.study import Study

PARTICLES = 128  # enough for a 5th and a 95th percentile


def with_held_out(study: Study) -> Study:
    """The study with its held-out measurements among the fitted ones, for `fit_table`."""
    datasets = (
        replace(d, observations=d.observations + d.held_out, held_out=()) for d in study.datasets
    )
    return replace(study, datasets=tuple(datasets))


def fit_table(study: Study, ids: Ids, outcomes: Outcomes) -> pd.DataFrame:
    """A row for each particle and measurement. `residual` is in standard deviations."""
    columns = ["dataset", "temperature", "dilution", "medium", "observable", "observed", "sd"]
    whole = with_held_out(study)
    measurements = whole.observations[[*columns, "ceiling"]].reset_index(names="measurement")
    measurements["held_out"] = [
        k >= len(d.observations)
        for d in study.datasets
        for k in range(len(d.observations) + len(d.held_out))
    ]
    table = pd.DataFrame({"particle": ids}).merge(measurements, how="cross")
    return table.assign(
        predicted=outcomes.predicted.ravel(),
        status=LABELS[outcomes.status.ravel()],
        residual=whole.likelihood.residuals(outcomes.predicted, outcomes.status).ravel(),
    )


def spread(fit: pd.DataFrame) -> pd.DataFrame:
    """A row for each run and measurement: the predictions' interval, and their median residual."""
    keys = [key for key in ("run", "measurement") if key in fit]
    table = fit.drop_duplicates(keys).drop(columns=["particle", "predicted", "status"])
    groups = fit.groupby(keys, sort=False)
    members = groups.size().to_numpy()
    predicted = np.full((members.max(initial=1), len(table)), np.nan)
    predicted[groups.cumcount(), groups.ngroup()] = fit["predicted"]
    table = table.assign(**interval(predicted), residual=groups["residual"].median().to_numpy())
    table.loc[members < FEWEST_FOR_SPREAD, ["low", "high"]] = np.nan
    return table.reset_index(drop=True)
