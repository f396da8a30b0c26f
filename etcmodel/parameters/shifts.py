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
    """

    name = "shifts"
    shapes_curves = True

    @staticmethod
    def _factors(values: Floats) -> Floats:
        """On the gap, and on dCpt."""
        _, tm, topt, dcpt, _ = values
        return np.exp([(tm - topt) / TYPICAL_GAP_KELVIN, dcpt])

    def apply(self, values: Floats, traits: Traits) -> Traits:
        curves, (wider, sharper) = traits.curves, self._factors(values)
        tm = curves.tm + values[0] + values[1]
        moved = np.column_stack((tm, tm - wider * (curves.tm - curves.topt), sharper * curves.dcpt))
        return replace(traits, curves=curves.altered(moved, np.exp(values[4])))

    def gradient(self, values: Floats, traits: Traits, by: Sensitivities) -> Floats:
        curves, (wider, sharper) = traits.curves, self._factors(values)
        by_tm, by_topt, by_dcpt = np.moveaxis(by.thermal, -1, 0)
        both = (by_tm + by_topt).sum(axis=1)
        topt = by_topt @ (curves.tm - curves.topt) * wider / TYPICAL_GAP_KELVIN
        dcpt = by_dcpt @ curves.dcpt * sharper
        celsius, at = np.unique(by.celsius, return_inverse=True)
        by_width = by.curves.log_burden_by_log_widening(celsius)
        width = (by.log_burden * by_width[at]).sum(axis=1)
        return np.column_stack((both, both - topt, topt, dcpt, width))

    def carried_back(self, values: Floats, traits: Traits, by: Sensitivities) -> Sensitivities:
        wider, sharper = self._factors(values)
        after_by_before = np.array([[1, 0, 0], [1 - wider, wider, 0], [0, 0, sharper]])
        return by._replace(thermal=by.thermal @ after_by_before)


Kelvin = Annotated[float, Field(ge=0, le=20)]


class ShiftSettings(BlockSettings):
    """The keys of [fit.shifts]: the prior's deviation of each shift."""

    both_sd: Kelvin = 3.0
    Tm_sd: Kelvin = 4.0
    Topt_sd: Kelvin = 3.0
    dCpt_sd: Annotated[float, Field(ge=0, le=2)] = 0.4
    width: Annotated[float, Field(ge=0.1, le=10)] = 2.0
    width_sd: Annotated[float, Field(ge=0, le=2)] = 0.8

    def block(self, enzymes: Sequence[Enzyme], datasets: Sequence[DatasetLike]) -> Block:
        sd = np.array([self.both_sd, self.Tm_sd, self.Topt_sd, self.dCpt_sd, self.width_sd])
        mean = np.append(np.zeros(len(sd) - 1), np.log(self.width))
        return ShiftBlock(Prior(tuple(KINDS), mean, sd, tuple(KINDS.values())))
