"""Where a new study's prior lies on the temperature axis, and how sure that is."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from etcmodel.cardinal import locate_optimum
from etcmodel.parameters.shifts import ShiftSettings
from etcmodel.prior_defaults import ENOUGH_MEASURED, LEAST_GAP, WITH_SHIFTS
from etcmodel.study import Observation

# Where data stop short of the peak, the cardinal curve's own deviation proves too small.
WIDENING = 1.5
UNSURE_KELVIN = 3.0  # an optimum with a larger deviation is worth a note


class Placement(NamedTuple):
    best_celsius: float
    sd: float = 0.0  # K
    headroom: float = 1.0  # the peak of growth, as a multiple of the fastest measured rate

    def shifts(self, prior: pd.DataFrame) -> dict[str, float]:
        """The keys of [fit.shifts] that a new study states."""
        usual = ShiftSettings()
        both = math.hypot(usual.both_sd, WIDENING * self.sd)
        if prior.Tm_measured.sum() >= ENOUGH_MEASURED:  # so Tm owes nothing to the placement
            found = {
                "both_sd": 0.0,
                "Tm_sd": usual.Tm_sd,
                "Topt_sd": math.hypot(usual.Topt_sd, both),
            }
        else:
            # A cold-adapted organism's growth may end with enzymes that are far less stable than
            # the bulk, which is all that the Meltome describes.
            unexplained = max(WITH_SHIFTS.least_tm - WITH_SHIFTS.tm_above - self.best_celsius, 0)
            tm = math.hypot(usual.Tm_sd, unexplained / 2)
            found = {"both_sd": both, "Tm_sd": tm, "Topt_sd": usual.Topt_sd}
        return {key: round(min(sd, 20.0), 1) for key, sd in found.items()} | {
            "least_gap": LEAST_GAP
        }


def place(seen: Sequence[Observation], notes: list[str]) -> Placement:
    """By the whole curve of growth, on the medium with most temperatures."""
    rates = [o for o in seen if o.observable == "growth"] or seen
    medium = Counter(o.condition.medium for o in rates).most_common(1)[0][0]
    rates = [o for o in rates if o.condition.medium == medium]
    celsius = np.array([o.condition.celsius for o in rates])
    # A chemostat grows at its dilution rate, and a rate below a limit counts as half of it.
    values = [o.condition.dilution or o.value / (2 if o.relation == "<" else 1) for o in rates]
    best, sd, headroom = locate_optimum(celsius, np.array(values))
    if sd > UNSURE_KELVIN:
        where = f"The data show no clear peak, so the prior is placed at {best:.1f} ± {sd:.1f} °C."
        if not np.ptp(celsius):
            where = f"The prior is placed at {best:g} °C, the only temperature measured."
        notes.append(f"{where} If the organism grows best elsewhere, give --best-celsius.")
    return Placement(round(best, 1), sd, headroom)
