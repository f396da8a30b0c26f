"""A prior for any organism, on the pattern of Li et al. 2021 (Nat Commun 12:190)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from etcmodel.network.network import Enzyme
from etcmodel.thermal import ZERO_CELSIUS

COLUMNS = ("Tm", "Tm_sd", "Topt", "Topt_sd", "dCpt", "dCpt_sd", "T90", "length", "Tm_measured")
MEASURED_TM_SD = 3.4  # K
LEAST_GAP = 5.0  # K between a default Tm or Topt and the other of the two
ENOUGH_MEASURED = 20  # melting points, for their mean to stand for the organism's
RESIDUE_KILODALTONS, LENGTH = 0.110, 400.0
# The unfolding rules were fitted to mesophiles. Below about 303 K the length rule's ΔCpu turns
# negative and then its curve inverts, which a prior centred under 315 K reaches within 2 sd.
MESOPHILE_TM, REFERENCE_TM = (315.0, 340.0), 324.5


class EnzymeDefaults(NamedTuple):
    """The prior of an enzyme of which nothing is known, in K and J/mol/K."""

    tm_above: float  # the best growth temperature
    tm_sd: float
    topt_above: float
    topt_sd: float
    dcpt: float
    dcpt_sd: float
    least_tm: float = -np.inf  # °C


# Li et al.'s deviations are all the uncertainty that a study without shared shifts has.
INDEPENDENT = EnzymeDefaults(18.5, 5.9, 2.7, 13.0, -6300.0, 2000.0)
# With shifts, they are only the spread within one organism. Tm follows the 13 species of the
# Meltome, and the rest was chosen on the development curves of benchmarks/curves.py.
WITH_SHIFTS = EnzymeDefaults(13.0, 4.5, 1.5, 4.0, -3500.0, 1200.0, least_tm=42.0)


def complete(
    known: pd.DataFrame,
    enzymes: Sequence[Enzyme],
    best_celsius: float | None,
    defaults: EnzymeDefaults = INDEPENDENT,
) -> pd.DataFrame:
    """Fill the gaps in `known`, which has COLUMNS and a row for each enzyme.

    Without a best growth temperature, Tm and Topt have no default and stay NaN.
    """
    table = known.copy()
    given = known.Tm.notna()
    narrow = ~(known.Tm_sd > MEASURED_TM_SD)
    measured = given & known.Tm_measured.fillna(narrow.astype(float)).astype(bool)
    if best_celsius is not None:
        best = best_celsius + ZERO_CELSIUS
        tm = max(best + defaults.tm_above, defaults.least_tm + ZERO_CELSIUS)
        if measured.sum() >= ENOUGH_MEASURED:
            tm = known.Tm[measured].mean()
        table["Tm"] = known.Tm.fillna(np.fmax(known.Topt + LEAST_GAP, tm))
        table["Topt"] = known.Topt.fillna(np.fmin(table.Tm - LEAST_GAP, best + defaults.topt_above))
    table["Tm_sd"] = known.Tm_sd.fillna(measured.map({True: MEASURED_TM_SD, False: defaults.tm_sd}))
    # A Topt that a table gives is most likely predicted, and Li et al.'s sd is a predictor's error.
    table["Topt_sd"] = known.Topt_sd.fillna(
        known.Topt.notna().map({True: INDEPENDENT.topt_sd, False: defaults.topt_sd})
    )
    table["T90"] = known.T90.where(given)  # only its distance from the same protein's Tm is used
    table["length"] = known.length.fillna(pd.Series(map(_length, enzymes), known.index))
    table["Tm_measured"] = measured
    return table.fillna({"dCpt": defaults.dcpt, "dCpt_sd": defaults.dcpt_sd})


def _length(enzyme: Enzyme) -> float:
    return float(
        len(enzyme.sequence) or round((enzyme.kilodaltons or 0) / RESIDUE_KILODALTONS) or LENGTH
    )


def is_mesophile(tm: pd.Series) -> bool:
    return bool(MESOPHILE_TM[0] <= tm.median() <= MESOPHILE_TM[1])
