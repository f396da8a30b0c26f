"""The factor on the pool of protein (GECKO's σ)."""

from dataclasses import dataclass, replace

import numpy as np

from etcmodel.parameters.block import Block
from etcmodel.parameters.traits import Sensitivities, Traits
from etcmodel.prior import Prior
from solvers.program import Floats

SATURATION = "saturation"


@dataclass(frozen=True, eq=False)
class SaturationBlock(Block):
    """One parameter if the factor is fitted, and none if it is fixed."""

    name = SATURATION
    fixed: float = 1.0

    @staticmethod
    def of(mean: float, sd: float | None = None) -> "SaturationBlock":
        if not sd:
            return SaturationBlock(Prior((), np.empty(0), np.empty(0)), mean)
        prior = Prior((SATURATION,), np.array([mean]), np.array([sd]), lower=np.zeros(1))
        return SaturationBlock(prior)

    @property
    def neutral(self) -> Floats:
        return self.prior.mean  # the factor that the study would have if it were not fitted

    def apply(self, values: Floats, traits: Traits) -> Traits:
        return replace(traits, saturation=traits.saturation * self.fixed * float(values.prod()))

    def gradient(self, values: Floats, traits: Traits, by: Sensitivities) -> Floats:
        return by.log_saturation[:, None] / values
