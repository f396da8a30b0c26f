"""Each enzyme's melting point, optimum and heat capacity."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from etcmodel.parameters.block import Block
from etcmodel.parameters.traits import Sensitivities, Traits
from etcmodel.prior import Prior
from etcmodel.thermal import THERMAL, Thermal, Unfolding
from solvers.program import Floats


def thermal_prior(enzymes: Sequence[str], mean: Floats, sd: Floats) -> Prior:
    """The prior of the enzymes' thermal parameters. `mean` and `sd` are (enzyme, THERMAL)."""
    owners, kinds = tuple(e for e in enzymes for _ in THERMAL), THERMAL * len(enzymes)
    names = tuple(map("{}_{}".format, owners, kinds))
    lower = np.where(np.array(kinds) == "Topt", 0.0, -np.inf)
    return Prior(names, np.ravel(mean), np.ravel(sd), kinds, owners, lower)


@dataclass(frozen=True, eq=False)
class ThermalBlock(Block):
    """The parameters of Li et al. 2021. Every space begins with them."""

    name = "thermal"
    shapes_curves = True
    unfolding: Unfolding

    @property
    def neutral(self) -> None:
        return None

    def curves(self, values: Floats) -> Thermal:
        return Thermal(self.unfolding, values.reshape(-1, len(THERMAL)))

    def apply(self, values: Floats, traits: Traits) -> Traits:
        return traits  # they are made from `curves`

    def gradient(self, values: Floats, traits: Traits, by: Sensitivities) -> Floats:
        return by.thermal.reshape(len(by.celsius), len(values))
