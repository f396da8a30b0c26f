"""The prior over particles."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from solvers.errors import EtcflowError
from solvers.program import Floats

THERMAL = ("Tm", "Topt", "dCpt")  # K, K, J/mol/K
SATURATION = "saturation"
MAX_REDRAWS = 10_000


def parameter_names(enzymes: Sequence[str]) -> tuple[str, ...]:
    return tuple(f"{enzyme}_{name}" for enzyme in enzymes for name in THERMAL)


@dataclass(frozen=True, eq=False)
class Prior:
    """Independent normals, restricted to Tm > Topt > 0 and a positive saturation factor.

    A particle holds Tm, Topt and dCpt for each of `enzymes` enzymes, then any other parameters.
    """

    names: tuple[str, ...]
    mean: Floats
    sd: Floats
    enzymes: int = 0

    @property
    def fits_saturation(self) -> bool:
        return self.names[-1] == SATURATION

    def thermal(self, particles: Floats) -> Floats:
        """A view shaped (..., enzyme, THERMAL)."""
        return particles[..., : 3 * self.enzymes].reshape(*particles.shape[:-1], self.enzymes, 3)

    def violations(self, particles: Floats) -> NDArray[np.bool_]:
        """Mark the values outside the prior's support; an enzyme's Tm and Topt go together."""
        end = 3 * self.enzymes
        tm, topt = particles[..., 0:end:3], particles[..., 1:end:3]
        wrong = np.zeros(particles.shape, bool)
        wrong[..., 0:end:3] = wrong[..., 1:end:3] = ~((tm > topt) & (topt > 0))
        if self.fits_saturation:
            wrong[..., -1] = ~(particles[..., -1] > 0)
        return wrong

    def draw(self, rng: np.random.Generator, count: int) -> Floats:
        particles = rng.normal(self.mean, self.sd, (count, len(self.names)))
        for _ in range(MAX_REDRAWS):
            rows, columns = np.nonzero(self.violations(particles))
            if not len(rows):
                return particles
            particles[rows, columns] = rng.normal(self.mean[columns], self.sd[columns])
        raise EtcflowError(
            f"the prior of {self.names[columns[0]]} leaves almost no room for Tm > Topt > 0"
        )
