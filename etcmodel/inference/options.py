"""The options that methods can declare. The tasks make a command-line flag of each.

They stand apart from the methods so that `--help` need not import NumPy.
"""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from solvers.errors import EtcflowError

MOST_PARTICLES = 10_000  # in one generation


@dataclass(frozen=True)
class MethodOption:
    """A whole number from `least` to `most` if its default is one, else a number above `least`."""

    name: str
    description: str
    default: int | float
    least: float
    most: float

    @property
    def whole(self) -> bool:
        return isinstance(self.default, int)

    def checked(self, value: Any, method: str) -> int | float:
        if self.whole:
            if isinstance(value, Integral) and self.least <= int(value) <= self.most:
                return int(value)
            expected = f"a whole number from {self.least} to {self.most:,}"
        else:
            if isinstance(value, Real) and self.least < float(value) <= self.most:
                return float(value)
            expected = f"above {self.least} and at most {self.most}"
        raise EtcflowError(f"{self.name} for {method} must be {expected}, not {value!r}")


POPULATION = MethodOption("population", "Particles kept", 128, 1, MOST_PARTICLES)
CHILDREN = MethodOption("children", "New particles a generation", 64, 1, MOST_PARTICLES)
SCALE_FACTOR = MethodOption("scale_factor", "F in differential evolution", 0.5, 0, 2)
CROSSOVER = MethodOption("crossover", "CR in differential evolution", 0.99, 0, 1)
CHAINS = MethodOption("chains", "Markov chains", 16, 4, 256)
STEPS = MethodOption("steps", "Steps of each chain between stored particles", 50, 1, 10_000)
OPTIONS = (POPULATION, CHILDREN, SCALE_FACTOR, CROSSOVER, CHAINS, STEPS)
