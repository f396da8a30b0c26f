"""A prior for any organism, on the pattern of Li et al. 2021 (Nat Commun 12:190)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from etcmodel.network.network import Enzyme
from etcmodel.thermal import ZERO_CELSIUS

COLUMNS = ("Tm", "Tm_sd", "Topt", "Topt_sd", "dCpt", "dCpt_sd", "T90", "length", "Tm_measured")
MEASURED_TM_SD, UNMEASURED_TM_SD, TOPT_SD = 3.4, 5.9, 13.0  # K
DCPT, DCPT_SD = -6300.0, 2000.0  # J/mol/K
TM_ABOVE_BEST, TOPT_ABOVE_BEST = 18.5, 2.7  # K above the best growth temperature
LEAST_GAP = 5.0  # K between a default Tm or Topt and the other of the two
ENOUGH_MEASURED = 20  # melting points, for their mean to stand for the organism's
RESIDUE_KILODALTONS, LENGTH = 0.110, 400.0
# The unfolding rules were fitted to mesophiles. Below about 303 K the length rule's ΔCpu turns
# negative and then its curve inverts, which a prior centred under 315 K reaches within 2 sd.
MESOPHILE_TM, REFERENCE_TM = (315.0, 340.0), 324.5


def complete(
    known: pd.DataFrame, enzymes: Sequence[Enzyme], best_celsius: float | None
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
        tm = (
            known.Tm[measured].mean() if measured.sum() >= ENOUGH_MEASURED else best + TM_ABOVE_BEST
        )
        table["Tm"] = known.Tm.fillna(np.fmax(known.Topt + LEAST_GAP, tm))
        table["Topt"] = known.Topt.fillna(np.fmin(table.Tm - LEAST_GAP, best + TOPT_ABOVE_BEST))
    table["Tm_sd"] = known.Tm_sd.fillna(
        measured.map({True: MEASURED_TM_SD, False: UNMEASURED_TM_SD})
    )
    table["T90"] = known.T90.where(given)  # only its distance from the same protein's Tm is used
    table["length"] = known.length.fillna(pd.Series(map(_length, enzymes), known.index))
    table["Tm_measured"] = measured
    return table.fillna({"Topt_sd": TOPT_SD, "dCpt": DCPT, "dCpt_sd": DCPT_SD})


def _length(enzyme: Enzyme) -> float:
    return float(
        len(enzyme.sequence) or round((enzyme.kilodaltons or 0) / RESIDUE_KILODALTONS) or LENGTH
    )


def is_mesophile(tm: pd.Series) -> bool:
    return bool(MESOPHILE_TM[0] <= tm.median() <= MESOPHILE_TM[1])
