"""The protein problem: what an engine makes of one particle in one condition.

A *named flux* is a weighted sum of reactions. Formulations bound and optimise them by name.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from solvers.program import Floats, LinearProgram

GROWTH, MAINTENANCE, SUBSTRATE, PROTEIN = "growth", "maintenance", "substrate", "protein"

Bounds = Mapping[str, tuple[float, float]]
ByCondition = float | Floats  # one value for all the conditions, or one for each
ConditionBounds = Mapping[str, tuple[ByCondition, ByCondition]]


@dataclass(frozen=True)
class Objective:
    """A named flux, or PROTEIN. Later ones may worsen it by `absolute + relative·|best|`."""

    row_name: str
    maximise: bool = False
    absolute: float = 0.0
    relative: float = 0.0


class FluxQuestion(NamedTuple):
    """What is asked of several conditions at once: the best state under the pool, by the objectives
    in order. With no objective, it is the state with least protein, however large the pool."""

    objectives: Sequence[Objective]
    bounds: ConditionBounds

    def bounds_at(self, k: int) -> Bounds:
        """Those of condition k."""

        def at(side: ByCondition) -> float:
            return float(side[k] if isinstance(side, np.ndarray) else side)

        return {name: (at(lower), at(upper)) for name, (lower, upper) in self.bounds.items()}

    def at(self, k: int) -> "FluxQuestion":
        return FluxQuestion(self.objectives, self.bounds_at(k))


class FluxState(Protocol):
    """A steady state."""

    def __getitem__(self, name: str) -> float:
        """A named flux. PROTEIN is the mass drawn from the pool, in g/gDW."""


class ProteinProblem(Protocol):
    """`bounds` replace those of the fluxes that they name. None means that no state meets them.

    Both methods raise SolverFailure rather than guess.
    """

    @property
    def program(self) -> LinearProgram:
        """What was last solved, for a failure to carry."""

    def least_protein(self, bounds: Bounds) -> FluxState | None:
        """The state that needs least protein, however large the pool."""

    def optimise(self, objectives: Sequence[Objective], bounds: Bounds) -> FluxState | None:
        """The best state under the pool, by the objectives in order of priority."""
