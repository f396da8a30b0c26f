"""What a block of parameters is."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from etcmodel.parameters.traits import Sensitivities, Traits
from etcmodel.prior import Prior
from solvers.program import Floats


@dataclass(frozen=True, eq=False)
class Block(ABC):
    """Some parameters with their prior, their effect on the organism and its derivative.

    `values` are the block's own part of a particle. A block acts on the traits that the blocks
    before it have made.
    """

    name: ClassVar[str]
    shapes_curves: ClassVar[bool] = False  # whether its gradient needs `Sensitivities.thermal`
    prior: Prior
    datasets: frozenset[str] | None = field(default=None, kw_only=True)  # None stands for all

    @property
    def neutral(self) -> Floats | None:
        """The values that stand in where a table of particles lacks this block, if any can."""
        return np.zeros(len(self.prior.names))

    @abstractmethod
    def apply(self, values: Floats, traits: Traits) -> Traits:
        """The traits with this block's effect."""

    @abstractmethod
    def gradient(self, values: Floats, traits: Traits, by: Sensitivities) -> Floats:
        """(prediction, parameter) derivatives. `traits` are those that `apply` was given."""

    def carried_back(self, values: Floats, traits: Traits, by: Sensitivities) -> Sensitivities:
        """The chain rule through this block. Adding to a trait, or scaling it, changes nothing."""
        return by
