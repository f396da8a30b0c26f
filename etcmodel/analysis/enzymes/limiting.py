"""Which steps, pathways and enzymes limit growth at each temperature."""

from collections.abc import Callable, Sequence
from itertools import zip_longest

import numpy as np
import pandas as pd
import scipy.sparse as sp

from etcmodel.analysis.claims import FEWEST_FOR_SPREAD, MeasuredGrowth
from etcmodel.analysis.enzymes.ranking import TOP, enzyme_table, places, step_table
from etcmodel.analysis.enzymes.scan import GrowthScan
from etcmodel.analysis.intervals import interval, prefixed
from solvers.program import Floats

LEAST_CONTROL = 1e-9
CONDITION = ["dataset", "medium", "temperature"]
FIGURES = [
    *("control_low", "control_median", "control_high", "share", "first", "top_five", "growing"),
    *("prior_first", "control_mean", "control_when_first"),
]
Control = Callable[[GrowthScan], Floats]  # gives (member, state, step or pathway or enzyme)


def _growing(scan: GrowthScan, control: Floats, state: int) -> Floats:
    """The control at one temperature, in the members that grow."""
    control = control[scan.state_growth[:, state] > 0, state]
    return np.where(control > LEAST_CONTROL, control, 0.0)


def _first(control: Floats) -> Floats:
    if len(control) < FEWEST_FOR_SPREAD:
        return np.full(control.shape[1], np.nan)
    return np.asarray((places(control, 0.0) == 1).mean(axis=0))


def limiting_steps(
    scans: Sequence[GrowthScan], unfitted: Sequence[GrowthScan] = ()
) -> pd.DataFrame:
    """A row for each dataset, medium, temperature and step that has control in some member.

    The control coefficient is the percentage that growth gains when the step gets 1% faster, in
    all its isozymes. The rows are in order of `share`, the step's mean part of all control, of
    which limits on uptake may hold the rest. `first` and `top_five` are the shares of the `growing`
    members that rank it there, and `control_when_first` is the median in those that rank it first.
    Placeholders keep their control and their rank, but get no row. Nor does a temperature outside
    the fitted range, or one without growth. `prior_first` is `first` in the `unfitted` scans, which
    are of draws from the prior.
    """
    return _ranked(scans, unfitted, step_table(scans[0].study), lambda scan: scan.step_control)


def limiting_pathways(
    scans: Sequence[GrowthScan], unfitted: Sequence[GrowthScan] = ()
) -> pd.DataFrame:
    """As `limiting_steps`, for the sum of each pathway's steps. It is empty if none is known."""
    steps = scans[0].study.naming.steps
    codes, names = pd.factorize(pd.Series([step.pathway for step in steps], dtype=object))
    summing = sp.csr_array((np.ones(len(steps)), (np.arange(len(steps)), codes)))

    def control(scan: GrowthScan) -> Floats:
        members, states, _ = scan.step_control.shape
        sums = scan.step_control.reshape(members * states, -1) @ summing
        return np.asarray(sums).reshape(members, states, -1)

    named = pd.DataFrame({"pathway": names})
    return _ranked(scans, unfitted, named[named["pathway"] != ""], control)


def limiting_enzymes(
    scans: Sequence[GrowthScan], unfitted: Sequence[GrowthScan] = ()
) -> pd.DataFrame:
    """As `limiting_steps`, for each enzyme over all its steps, in order of `first`.

    A member uses only the cheapest of a step's isozymes, so each has control in some members alone.
    """
    named = enzyme_table(scans[0].study)
    return _ranked(scans, unfitted, named, lambda scan: scan.control, ("first", "share"))


def in_the_heat(rows: pd.DataFrame) -> pd.DataFrame:
    """One culture's rows at the highest temperature where growth has not nearly ended."""
    rows = rows[rows["growing"] >= rows["growing"].max() / 2]
    return rows[rows["temperature"] == rows["temperature"].max()]


def _ranked(
    scans: Sequence[GrowthScan],
    unfitted: Sequence[GrowthScan],
    named: pd.DataFrame,
    control_of: Control,
    order: Sequence[str] = ("share",),
) -> pd.DataFrame:
    """Ranks the steps, pathways or enzymes of `named`, whose index is their place in `control`."""
    tables, columns = [], [*CONDITION, *named.columns, *FIGURES]
    for scan, prior in zip_longest(scans, unfitted):
        measured = MeasuredGrowth(scan.dataset, scan.medium)
        inside = np.flatnonzero(~measured.outside(scan.state_celsius))
        fitted, drawn = control_of(scan), control_of(prior) if prior else np.empty(0)
        for k in inside[measured.grows(scan.state_celsius[inside], scan.state_growth[:, inside])]:
            control = _growing(scan, fitted, k)
            table = named[control[:, named.index].any(axis=0)]
            if not len(table):
                continue
            # By the summation theorem, enzymes and limits together have a control of 1 plus what
            # maintenance costs. The enzymes' own sum can pass that if a medium forces a flux.
            cost = _growing(scan, scan.maintenance_cost, k)
            total = np.maximum(control.sum(axis=1), 1 + cost)[:, None]
            own, place = control[:, table.index], places(control, 0.0)[:, table.index]
            leaders = np.flatnonzero((place == 1).any(axis=0))
            when_first = np.full(len(table), np.nan)
            when_first[leaders] = [np.median(own[place[:, j] == 1, j]) for j in leaders]
            table = table.assign(
                dataset=scan.dataset.name,
                medium=scan.medium,
                temperature=scan.state_celsius[k],
                **prefixed("control", interval(own)),
                share=(own / total).mean(axis=0),
                first=(place == 1).mean(axis=0),
                top_five=(place <= TOP).mean(axis=0),
                growing=len(control),
                prior_first=_first(_growing(prior, drawn, k))[table.index] if prior else np.nan,
                control_mean=own.mean(axis=0),
                control_when_first=when_first,
            )
            tables.append(table.sort_values([*order], ascending=False)[columns])
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=columns)
