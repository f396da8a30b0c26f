"""How far each strain's growth curve lies from the reference's along the temperature axis."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from etcmodel.analysis.claims import MeasuredGrowth
from etcmodel.analysis.enzymes.growth_curve import CARDINAL
from etcmodel.analysis.enzymes.scan import GrowthScan, falls_to
from etcmodel.analysis.intervals import interval
from etcmodel.analysis.strains.pairs import StrainPair
from solvers.program import Floats

HALF_GROWTH = "half_growth"


def strain_shifts(pairs: Sequence[StrainPair], cardinal: pd.DataFrame) -> pd.DataFrame:
    """The strain minus the reference, within each member, for each quantity of a growth curve.

    The quantities are those of `cardinal_temperatures`, and `half_growth`: the temperature above
    the optimum at which growth is half its peak. Data often reach that but not the upper limit.
    A shift is `extrapolated` if either strain's value is, and `caveat` then says whose and why.
    """
    tables = [pd.DataFrame(columns=["strain"])]
    for pair in pairs:
        for scans in pair.scans:
            ours, theirs = (np.column_stack((s.cardinal, _half_growth(s))) for s in scans)
            medians = [interval(values)["median"] for values in (ours, theirs)]
            reasons = [_caveats(s, cardinal, m[-1]) for s, m in zip(scans, medians, strict=True)]
            caveats = ["\n".join(filter(None, both)) for both in zip(*reasons, strict=True)]
            columns = {
                **pair.names,
                "medium": scans[0].medium,
                "quantity": (*CARDINAL, HALF_GROWTH),
                **interval(ours - theirs),
                "strain_median": medians[0],
                "reference_median": medians[1],
                "extrapolated": list(map(bool, caveats)),
                "caveat": caveats,
                "members": np.isfinite(ours - theirs).sum(axis=0),
            }
            tables.append(pd.DataFrame(columns))
    return pd.concat(tables[1:] or tables, ignore_index=True)


def _half_growth(scan: GrowthScan) -> Floats:
    """Where each member's growth is half its peak, with the model's error. NaN beyond the grid."""
    return np.array([falls_to(0.5, scan.grid, growth) for growth in scan.corrected.values[0]])


def _caveats(scan: GrowthScan, cardinal: pd.DataFrame, half_celsius: float) -> list[str]:
    """For each quantity, why the data do not support this strain's value."""
    rows = cardinal[
        (cardinal["dataset"] == scan.dataset.name) & (cardinal["medium"] == scan.medium)
    ]
    reasons = list(rows["caveat"].where(rows["extrapolated"], ""))
    hottest = MeasuredGrowth(scan.dataset, scan.medium).hottest
    beyond = f"Growth has not fallen to half its peak at {hottest:g} °C, the hottest measured."
    reasons.append(reasons[1] or ("" if half_celsius <= hottest else beyond))
    return [reason and f"{scan.dataset.strain}: {reason}" for reason in reasons]
