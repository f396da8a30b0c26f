"""What evaluating particles gives back."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from enum import Flag, auto
from typing import Protocol, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etcmodel.prior import Prior
from etcmodel.status import Status
from solvers.program import Floats, LinearProgram

Item = TypeVar("Item")
Answer = TypeVar("Answer")


class Wants(Flag):
    """What to compute. Without SCORES, predictions and scores are NaN."""

    SCORES = auto()
    DERIVATIVES = auto()  # of whichever of the other two is wanted
    PROTEIN = auto()


@dataclass(frozen=True, eq=False)
class Failure:
    particle: int  # its row in the batch
    dataset: str
    celsius: float
    reason: str
    program: LinearProgram | None


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Arrays with a row for each particle. Observations are in `Study.observations` order.

    `protein` is ln(protein needed to do what the targets say / pool), the same for all the
    observations of one condition, and +inf where no amount of protein would do. A target of NaN
    asks for nothing, and a condition with no other gives NaN. That is for growth, or a chemostat's
    uptake. Each other flux has the cost of its route instead, as in `RouteCosts`.
    """

    r2: Floats  # NaN if a solve failed: such a particle must never enter a population
    scores: Floats  # (particle, dataset)
    predicted: Floats  # (particle, observation)
    status: NDArray[np.int8]  # (particle, observation)
    jacobian: NDArray | None = None  # for each particle, a sparse (observation, parameter) array
    protein: Floats | None = None  # (particle, observation)
    protein_jacobian: NDArray | None = None  # likewise, but not for abundances
    counts: Counter[str] = field(default_factory=Counter)  # "status_<label>", "recovery_<step>"
    failures: tuple[Failure, ...] = ()

    @property
    def failed(self) -> NDArray[np.bool_]:
        return np.asarray((self.status == Status.FAILED).any(axis=1))

    def arrays(self) -> dict[str, NDArray]:
        values = {f.name: getattr(self, f.name) for f in fields(self)}
        return {name: value for name, value in values.items() if isinstance(value, np.ndarray)}

    @staticmethod
    def concatenate(parts: "Sequence[Outcomes]") -> "Outcomes":
        starts = np.cumsum([0, *(len(part.r2) for part in parts)])
        failures = tuple(
            Failure(int(start) + f.particle, f.dataset, f.celsius, f.reason, f.program)
            for start, part in zip(starts, parts, strict=False)
            for f in part.failures
        )
        arrays = {n: np.concatenate([getattr(p, n) for p in parts]) for n in parts[0].arrays()}
        counts = sum((part.counts for part in parts), Counter[str]())
        return Outcomes(**arrays, counts=counts, failures=failures)


Evaluate = Callable[[Floats, Wants], Outcomes]


class Target(Protocol):
    """What inference fits: an Evaluator, or the toy problem."""

    @property
    def prior(self) -> Prior: ...

    @property
    def observations(self) -> pd.DataFrame:
        """As `Study.observations`."""

    def run(
        self, particles: Floats, wants: Wants = Wants.SCORES, targets: Floats | None = None
    ) -> Outcomes:
        """`targets` (particle, observation) stand in for the observed values in `protein`."""

    def in_parts(
        self, function: Callable[[Evaluate, Sequence[Item]], Answer], items: Sequence[Item]
    ) -> list[Answer]:
        """Share the items out among the workers, which each call `function(run, part)`."""
