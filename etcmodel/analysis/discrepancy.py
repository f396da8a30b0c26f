"""An ensemble's predictions, with the error that the data show the model to have."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.intervals import interval
from etcmodel.model_error import Quantity, learned_quantities
from solvers.program import Floats


class Corrected(NamedTuple):
    """Predictions with draws of the model's error, as (draw, member, row) arrays.

    Where no error is learned, there is one draw.
    """

    values: Floats
    scales: Floats  # on σ

    def interval(self) -> dict[str, Floats]:
        """The members' median and 90% interval, averaged over the draws."""
        return {end: v.mean(axis=0) for end, v in interval(self.values.swapaxes(0, 1)).items()}

    def measured(self, sd: Floats | float) -> dict[str, Floats]:
        """The `low` and `high` end of a measurement that has this stated noise."""
        rows = self.values.shape[-1]
        found = interval(self.values.reshape(-1, rows), self.scales.reshape(-1, rows) * sd)
        return {"low": found["low"], "high": found["high"]}


def corrected(ensemble: Ensemble, rows: pd.DataFrame, values: Floats) -> Corrected:
    """Adds the learned error to predictions.

    `values` are (member, row), and `rows` give each row's dataset, observable and condition.
    """
    rows = rows.reset_index(drop=True)
    rows = rows.assign(dilution=rows.get("dilution", 0.0), medium=rows.get("medium", ""))
    result = Corrected(
        np.tile(values, (ensemble.draws, 1, 1)), np.ones((ensemble.draws, *values.shape))
    )
    for key, part in rows.groupby(["dataset", "observable", "dilution", "medium"]):
        celsius, at = part["temperature"].to_numpy(float), part.index.to_numpy()
        for member, draws in enumerate(ensemble.errors.get(key[:2], ())):
            result.values[:, member, at] = draws.corrected(values[member, at], celsius, key[2:])
            result.scales[:, member, at] = draws.scales[:, None]
    return result


def corrected_observations(
    observations: pd.DataFrame,
    predicted: Floats,
    draws: int = 1,
    left_out: NDArray[np.bool_] | None = None,
) -> Corrected:
    """Adds the model's error to (member, observation) predictions of a study's measurements.

    If the fit had some `left_out`, only those are corrected, and by the others alone.
    """
    seen, rng = observations.reset_index(drop=True), np.random.default_rng(0)
    result = Corrected(np.tile(predicted, (draws, 1, 1)), np.ones((draws, *predicted.shape)))
    for quantity in learned_quantities(seen).values():
        asked = known = quantity.rows
        if left_out is not None:
            asked, known = asked[left_out[asked]], known[~left_out[known]]
        if not len(asked):
            continue
        if len(known):
            fitted = Quantity(seen.loc[known])
            errors = [fitted.draw(row, rng, draws) for row in predicted[:, known]]
        else:  # The predictions stand in for the data, to say how high the peak is and where.
            median = np.nan_to_num(interval(predicted[:, asked])["median"])
            unseen = Quantity(seen.loc[asked].assign(observed=median))
            errors = [unseen.draw_unseen(rng, draws) for _ in predicted]
        for series, part in seen.loc[asked].groupby(["dilution", "medium"]):
            celsius, at = part["temperature"].to_numpy(float), part.index.to_numpy()
            for member, one in enumerate(errors):
                result.values[:, member, at] = one.corrected(predicted[member, at], celsius, series)
                result.scales[:, member, at] = one.scales[:, None]
    return result
