"""Shifts of Tm, Topt and dCpt that all enzymes share.

Hundreds of independent priors would fix the enzymes' mean almost exactly, though it is only a
guess. These parameters carry the error of that guess.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from pydantic import Field

from etcmodel.network.network import Enzyme
from etcmodel.parameters.block import Block
from etcmodel.parameters.settings import BlockSettings
from etcmodel.parameters.traits import DatasetLike, Sensitivities, Traits
from etcmodel.prior import Prior
from etcmodel.thermal import Thermal
from solvers.program import Floats

TYPICAL_GAP_KELVIN = 15.0  # Tm − Topt
KINDS = {
    "shift_both": "shift of every Tm and Topt",
    "shift_Tm": "shift of every Tm",
    "shift_Topt": "shift of every Topt",
    "shift_dCpt": "ln factor on every dCpt",
    "shift_width": "ln factor on the width of melting",
}


@dataclass(frozen=True, eq=False)
class ShiftBlock(Block):
    """Moves every enzyme's curve.

    Where Tm and Topt move apart or together, each enzyme's gap between them changes by the same
    factor, so that none closes. For the same reason, dCpt is multiplied and keeps its sign.

    No gap is left below `least_gap`. An enzyme that peaks where it is half melted must have an
    activation enthalpy of hundreds of kJ/mol, and a few such would stop all growth in the cold.
    """

    name = "shifts"
    shapes_curves = True
    least_gap: float = 0.0

    def _gaps(self, values: Floats, curves: Thermal) -> tuple[Floats, Floats]:
        """Each enzyme's Tm − Topt, and its derivative by the gap before the shifts."""
        wider = np.exp((values[1] - values[2]) / TYPICAL_GAP_KELVIN)
        scaled = wider * (curves.tm - curves.topt)
        gaps = np.sqrt(np.hypot(scaled**2, self.least_gap**2))  # a smooth maximum
        return gaps, wider * (scaled / gaps) ** 3

    def apply(self, values: Floats, traits: Traits) -> Traits:
        curves = traits.curves
        tm, (gaps, _) = curves.tm + values[0] + values[1], self._gaps(values, curves)
        moved = np.column_stack((tm, tm - gaps, np.exp(values[3]) * curves.dcpt))
        return replace(traits, curves=curves.altered(moved, np.exp(values[4])))

    def gradient(self, values: Floats, traits: Traits, by: Sensitivities) -> Floats:
        curves, (_, by_gap) = traits.curves, self._gaps(values, traits.curves)
        by_tm, by_topt, by_dcpt = np.moveaxis(by.thermal, -1, 0)
        both = (by_tm + by_topt).sum(axis=1)
        topt = by_topt @ ((curves.tm - curves.topt) * by_gap) / TYPICAL_GAP_KELVIN
        dcpt = by_dcpt @ curves.dcpt * np.exp(values[3])
        celsius, at = np.unique(by.celsius, return_inverse=True)
        by_width = by.curves.log_burden_by_log_widening(celsius)
        width = (by.log_burden * by_width[at]).sum(axis=1)
        return np.column_stack((both, both - topt, topt, dcpt, width))

    def carried_back(self, values: Floats, traits: Traits, by: Sensitivities) -> Sensitivities:
        by_tm, by_topt, by_dcpt = np.moveaxis(by.thermal, -1, 0)
        own = by_topt * self._gaps(values, traits.curves)[1]
        before = by_tm + by_topt - own, own, by_dcpt * np.exp(values[3])
        return by._replace(thermal=np.stack(before, axis=-1))


Kelvin = Annotated[float, Field(ge=0, le=20)]


class ShiftSettings(BlockSettings):
    """The keys of [fit.shifts], which are mostly the prior's deviation of each shift."""

    both_sd: Kelvin = 3.0
    Tm_sd: Kelvin = 4.0
    Topt_sd: Kelvin = 3.0
    dCpt_sd: Annotated[float, Field(ge=0, le=2)] = 0.4
    width: Annotated[float, Field(ge=0.1, le=10)] = 2.0
    width_sd: Annotated[float, Field(ge=0, le=2)] = 0.8
    least_gap: Kelvin = 0.0

    def block(self, enzymes: Sequence[Enzyme], datasets: Sequence[DatasetLike]) -> Block:
        sd = np.array([self.both_sd, self.Tm_sd, self.Topt_sd, self.dCpt_sd, self.width_sd])
        mean = np.append(np.zeros(len(sd) - 1), np.log(self.width))
        return ShiftBlock(Prior(tuple(KINDS), mean, sd, tuple(KINDS.values())), self.least_gap)
