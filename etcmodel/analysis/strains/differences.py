"""Each strain's predictions minus the reference's, and where they clearly differ."""

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etcmodel.analysis.discrepancy import Corrected, corrected
from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.intervals import prefixed
from etcmodel.analysis.strains.pairs import PLACE, StrainPair
from solvers.problem import GROWTH
from solvers.program import Floats

# A band around the median holds this share of the members in all of a strain's conditions at once.
BAND = 0.9
# Where hardly any member grows, the spread vanishes. It counts as at least this share of the noise.
LEAST_SPREAD = 0.25


def strain_differences(ensemble: Ensemble, pairs: Sequence[StrainPair]) -> pd.DataFrame:
    """A row for each measurement and each degree of a growth curve, in 1/h or mmol/gDW/h.

    `low` to `high` is the strain minus the reference, taken within each member. The `strain_` and
    `reference_` columns have the two themselves. Among many rows some intervals miss zero by
    chance, so a difference is `clear` only if zero lies outside a band that holds for all of the
    strain's rows at once. A row is `extrapolated` unless both strains were measured around it.
    """
    tables = []
    for strain in dict.fromkeys(pair.dataset.strain for pair in pairs):
        own = (_compared(ensemble, pair) for pair in pairs if pair.dataset.strain == strain)
        parts, draws = zip(*own, strict=True)
        table = pd.concat(parts, ignore_index=True)
        judged = ~table["extrapolated"].to_numpy() & ensemble.claims.may_compare
        clear, noise = np.zeros(len(table), bool), table.pop("sd").to_numpy()
        clear[judged] = _outside_band(np.hstack(draws)[:, judged], noise[judged])
        tables.append(table.assign(clear=clear))
    return pd.concat(tables, ignore_index=True)


def _compared(ensemble: Ensemble, pair: StrainPair) -> tuple[pd.DataFrame, Floats]:
    """The rows of one pair, and their (draw, row) differences."""
    parts, values = [pair.measured], [(pair.strain, pair.reference)]
    for scan, other in pair.scans:
        place = {"temperature": scan.grid, "dilution": 0.0, "medium": scan.medium}
        parts.append(pd.DataFrame({**place, "observable": GROWTH}))
        values.append((scan.growth, other.growth))
    rows = pd.concat(parts, ignore_index=True).drop_duplicates(PLACE).sort_values(PLACE[::-1])
    strain, reference = (
        corrected(ensemble, rows.assign(dataset=dataset.name), np.hstack(own)[:, rows.index])
        for dataset, *own in zip((pair.dataset, pair.counterpart), *values, strict=True)
    )
    difference = Corrected(strain.values - reference.values, strain.scales)
    draws = difference.values.reshape(-1, len(rows))
    table = rows.assign(
        sd=rows["sd"].fillna(rows.groupby("observable")["sd"].transform("median")),
        **difference.interval(),
        **prefixed("strain", strain.interval()),
        **prefixed("reference", reference.interval()),
        extrapolated=~pair.supports(rows),
        members=len(ensemble),
        failed=np.isnan(difference.values[0]).sum(axis=0),
    )
    return table.assign(**pair.names)[[*pair.names, *table]], draws


def _outside_band(draws: Floats, noise: Floats) -> NDArray[np.bool_]:
    """Where zero is further from the median, in deviations, than BAND of the draws are anywhere."""
    if not draws.size:
        return np.zeros(0, bool)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # NaN is never clear.
        centre = np.nanmedian(draws, axis=0)
        spread = np.hypot(np.nanstd(draws, axis=0), LEAST_SPREAD * noise)
        furthest = np.nanmax(np.abs(draws - centre) / spread, axis=1)
        return np.abs(centre) / spread > np.nanquantile(furthest, BAND, method="weibull")
