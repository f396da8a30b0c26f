"""Predicted growth over temperature, its optimum and its upper limit."""

from collections.abc import Sequence
from itertools import zip_longest

import numpy as np
import pandas as pd

from etcmodel.analysis.claims import MeasuredGrowth
from etcmodel.analysis.datasets import growth_sd
from etcmodel.analysis.enzymes.scan import GrowthScan
from etcmodel.analysis.intervals import interval, prefixed

CARDINAL = ("optimum", "peak_growth", "upper_limit")


def growth_curve(scans: Sequence[GrowthScan]) -> pd.DataFrame:
    """A row for each dataset, medium and temperature, in 1/h.

    `low` to `high` holds 90% of the members, with the model's learned error. `measured_low` to
    `measured_high` adds the dataset's noise, and is the one to hold a new measurement against.
    """
    tables = []
    for scan in scans:
        noisy = scan.corrected.measured(growth_sd(scan.dataset))
        measured = {end: np.maximum(noisy[end], 0) for end in ("low", "high")}
        columns = {
            "dataset": scan.dataset.name,
            "medium": scan.medium,
            "temperature": scan.grid,
            **scan.corrected.interval(),
            **prefixed("measured", measured),
            "extrapolated": MeasuredGrowth(scan.dataset, scan.medium).outside(scan.grid),
            "growing": (scan.growth > 0).sum(axis=0),
            "failed": np.isnan(scan.growth).sum(axis=0),
            "members": len(scan.growth),
        }
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def cardinal_temperatures(
    scans: Sequence[GrowthScan], unfitted: Sequence[GrowthScan] = ()
) -> pd.DataFrame:
    """For each growth curve: the optimum (°C), the growth there (1/h) and the upper limit (°C).

    The upper limit is where a member's growth falls to 1% of its peak. `members` counts those
    that have the quantity: one that grows nowhere has no optimum. A quantity is
    `extrapolated` if it comes from the model and its prior more than from the data, and `caveat`
    then says why. It also says if the cultures died before the model does. The `prior_` columns
    come from the `unfitted` scans, which are of draws from the prior.
    """
    tables = []
    for scan, prior in zip_longest(scans, unfitted):
        measured, found = MeasuredGrowth(scan.dataset, scan.medium), interval(scan.cardinal)
        optimum, _, limit = found["median"]
        caveats = [*[measured.why_no_optimum(optimum)] * 2, measured.why_no_upper_limit(limit)]
        extrapolated = [bool(caveat) for caveat in caveats]
        caveats[-1] = measured.earlier_end(limit) or caveats[-1]
        columns = {
            "dataset": scan.dataset.name,
            "medium": scan.medium,
            "quantity": CARDINAL,
            **found,
            **(prefixed("prior", interval(prior.cardinal)) if prior else {}),
            "extrapolated": extrapolated,
            "caveat": caveats,
            "members": np.isfinite(scan.cardinal).sum(axis=0),
            "failed": np.isnan(scan.cardinal[:, 1]).sum(),
        }
        tables.append(pd.DataFrame(columns)[: None if scan.is_curve else 0])
    return pd.concat(tables, ignore_index=True)
