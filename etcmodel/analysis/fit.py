"""The fitted particles' predictions of every measurement, whether or not it was fitted."""

from dataclasses import replace

import numpy as np
import pandas as pd

from etcmodel.analysis.intervals import interval
from etcmodel.evaluation.outcomes import Outcomes, Status
from etcmodel.inference.method import Ids
from etcmodel.study import Study

PARTICLES = 128  # enough for a 5th and a 95th percentile


def with_held_out(study: Study) -> Study:
    """The study to evaluate for `fit_table`."""
    datasets = (
        replace(d, observations=d.observations + d.held_out, held_out=()) for d in study.datasets
    )
    return replace(study, datasets=tuple(datasets))


def fit_table(study: Study, ids: Ids, outcomes: Outcomes) -> pd.DataFrame:
    """A row for each particle and measurement."""
    columns = ["dataset", "temperature", "dilution", "observable", "observed", "sd", "ceiling"]
    measurements = with_held_out(study).observations[columns].reset_index(names="measurement")
    measurements["held_out"] = [
        k >= len(d.observations)
        for d in study.datasets
        for k in range(len(d.observations) + len(d.held_out))
    ]
    table = pd.DataFrame({"particle": ids}).merge(measurements, how="cross")
    labels = np.array([status.label for status in Status])
    return table.assign(
        predicted=outcomes.predicted.ravel(), status=labels[outcomes.status.ravel()]
    )


def spread(fit: pd.DataFrame) -> pd.DataFrame:
    """A row for each run and measurement, with the 5th, 50th and 95th percentile of predictions."""
    keys = ["run", "measurement"]
    table = fit.drop_duplicates(keys).drop(columns=["particle", "predicted", "status"])
    groups = fit.groupby(keys, sort=False)
    predicted = np.full((groups.size().to_numpy().max(initial=1), len(table)), np.nan)
    predicted[groups.cumcount(), groups.ngroup()] = fit["predicted"]
    return table.assign(**interval(predicted)).reset_index(drop=True)
