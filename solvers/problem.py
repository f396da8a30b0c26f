"""The protein problem: what an engine makes of one particle in one condition.

A *meter* is a named weighted sum of fluxes. Formulations and FVA bound meters and optimise them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from solvers.program import LinearProgram

GROWTH, MAINTENANCE, SUBSTRATE, PROTEIN = "growth", "maintenance", "substrate", "protein"

Bounds = Mapping[str, tuple[float, float]]


@dataclass(frozen=True)
class Objective:
    """A meter, or PROTEIN. Later objectives may worsen it by `absolute + relative·|best|`."""

    meter: str
    maximise: bool = False
    absolute: float = 0.0
    relative: float = 0.0


class FluxState(Protocol):
    """A steady state."""

    def __getitem__(self, meter: str) -> float:
        """A meter's reading. PROTEIN is the mass drawn from the pool, in g/gDW."""


class ProteinProblem(Protocol):
    """`bounds` replace those of the meters that they name. None means that no state meets them.

    Both methods raise SolverFailure rather than guess.
    """

    @property
    def program(self) -> LinearProgram:
        """What was last solved, for a failure to carry."""

    def least_protein(self, bounds: Bounds) -> FluxState | None:
        """The state that needs least protein, however large the pool."""

    def optimise(self, objectives: Sequence[Objective], bounds: Bounds) -> FluxState | None:
        """The best state under the pool, by the objectives in order of priority."""
