"""An ensemble's predictions, with the error that the data show the model to have."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.intervals import interval
from solvers.program import Floats


class Corrected(NamedTuple):
    """Arrays of (draw, member, row). Where no error is learned, there is one draw."""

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
    """`values` are (member, row). `rows` give each one's dataset, observable and condition."""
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
