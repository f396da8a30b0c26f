"""Factors on the enzymes' kcats, which hold at every temperature."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from etcmodel.parameters.block import Block
from etcmodel.parameters.traits import Sensitivities, Traits
from solvers.program import Floats

LN_KCAT = "lnkcat"  # the kind of each enzyme's own parameter, and the end of its name
SHARED = "lnkcat_shared"


@dataclass(frozen=True, eq=False)
class KcatBlock(Block):
    """ln of a factor for each enzyme, then of one that they share.

    An enzyme's factor multiplies the kcats of all its reactions, up to what is physically possible.
    """

    name = "kcats"
    sharing: NDArray[np.bool_]  # the enzymes that take the shared factor: all but the trusted
    most: Floats  # ln of the largest factor that each enzyme can have in all

    def _unlimited(self, values: Floats, traits: Traits) -> Floats:
        return traits.log_kcat + values[:-1] + values[-1] * self.sharing

    def apply(self, values: Floats, traits: Traits) -> Traits:
        return replace(traits, log_kcat=np.minimum(self._unlimited(values, traits), self.most))

    def gradient(self, values: Floats, traits: Traits, by: Sensitivities) -> Floats:
        own = self.carried_back(values, traits, by).log_kcat
        return np.column_stack((own, own @ self.sharing))

    def carried_back(self, values: Floats, traits: Traits, by: Sensitivities) -> Sensitivities:
        return by._replace(log_kcat=by.log_kcat * (self._unlimited(values, traits) <= self.most))


@dataclass(frozen=True, eq=False)
class StrainKcatBlock(Block):
    """ln of one more shared factor, in the datasets of one strain. It acts before `KcatBlock`."""

    name = "strain kcats"
    sharing: NDArray[np.bool_]

    def apply(self, values: Floats, traits: Traits) -> Traits:
        return replace(traits, log_kcat=traits.log_kcat + values[0] * self.sharing)

    def gradient(self, values: Floats, traits: Traits, by: Sensitivities) -> Floats:
        return (by.log_kcat @ self.sharing)[:, None]
