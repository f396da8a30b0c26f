"""Which enzymes limit growth at each temperature."""

from collections.abc import Sequence
from itertools import zip_longest

import numpy as np
import pandas as pd

from etcmodel.analysis.claims import FEWEST_FOR_SPREAD, MeasuredGrowth
from etcmodel.analysis.enzymes.ranking import TOP, enzyme_table, places
from etcmodel.analysis.enzymes.scan import GrowthScan
from etcmodel.analysis.intervals import interval, prefixed
from solvers.program import Floats

LEAST_CONTROL = 1e-9
COLUMNS = [
    *("dataset", "medium", "temperature", "enzyme", "gene", "tm_measured"),
    *("control_low", "control_median", "control_high", "share", "first", "top_five", "growing"),
    "prior_first",
]


def _control(scan: GrowthScan, state: int) -> Floats:
    """(member, enzyme), for the members that grow."""
    control = scan.control[scan.state_growth[:, state] > 0, state]
    return np.where(control > LEAST_CONTROL, control, 0.0)


def _first(control: Floats) -> Floats:
    if len(control) < FEWEST_FOR_SPREAD:
        return np.full(control.shape[1], np.nan)
    return np.asarray((places(control, 0.0) == 1).mean(axis=0))


def limiting_enzymes(
    scans: Sequence[GrowthScan], unfitted: Sequence[GrowthScan] = ()
) -> pd.DataFrame:
    """A row for each dataset, medium, temperature and enzyme that has control in some member.

    The control coefficient is the percentage that growth gains when the enzyme gets 1% faster.
    `share` is the enzyme's mean part of all enzymes' control. `first` and `top_five` are the
    shares of the `growing` members that rank it there. Placeholders keep their control and their
    rank, but get no row. Nor does a temperature outside the fitted range, or one without growth.
    `prior_first` is `first` in the `unfitted` scans, which are of draws from the prior.
    """
    tables = []
    for scan, prior in zip_longest(scans, unfitted):
        named, measured = enzyme_table(scan.study), MeasuredGrowth(scan.dataset, scan.medium)
        inside = np.flatnonzero(~measured.outside(scan.state_celsius))
        for k in inside[measured.grows(scan.state_celsius[inside], scan.state_growth[:, inside])]:
            control = _control(scan, k)
            table = named[control[:, named.index].any(axis=0)]
            if not len(table):
                continue
            shares = control / np.maximum(control.sum(axis=1, keepdims=True), LEAST_CONTROL)
            place = places(control, 0.0)[:, table.index]
            table = table.assign(
                dataset=scan.dataset.name,
                medium=scan.medium,
                temperature=scan.state_celsius[k],
                **prefixed("control", interval(control[:, table.index])),
                share=shares[:, table.index].mean(axis=0),
                first=(place == 1).mean(axis=0),
                top_five=(place <= TOP).mean(axis=0),
                growing=len(control),
                prior_first=_first(_control(prior, k))[table.index] if prior else np.nan,
            )
            tables.append(table.sort_values(["first", "share"], ascending=False)[COLUMNS])
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=COLUMNS)
