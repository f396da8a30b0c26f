"""What a chain knows of the particle at which it stands."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from etcmodel.likelihood import Likelihood
from etcmodel.prior import Prior
from solvers.program import Floats


@dataclass(frozen=True, eq=False)
class ChainPoint:
    """An evaluated particle. Its slopes only guide proposals, so they need not be exact."""

    prior: Prior
    likelihood: Likelihood
    particle: Floats
    predicted: Floats
    log_likelihood: float
    jacobian: Any  # sparse, (observation, parameter); None unless derivatives were wanted

    @cached_property
    def slopes(self) -> Floats:
        """(observation, parameter): how many σ a residual moves per prior standard deviation."""
        by_prediction = self.likelihood.slopes(self.predicted)
        return np.asarray(by_prediction[:, None] * self.jacobian.toarray() * self.prior.sd)

    @cached_property
    def influence(self) -> Floats:
        """The length of each parameter's slopes. Below 1, the prior says more than the data."""
        return np.sqrt(np.einsum("ij,ij->j", self.slopes, self.slopes))
