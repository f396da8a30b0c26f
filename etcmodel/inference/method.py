"""What an inference method is: pure steps over a state that a checkpoint can hold."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from etcmodel.evaluation.outcomes import Outcomes, Wants
from solvers.program import Floats

Ids = NDArray[np.int64]
State = Mapping[str, NDArray]  # small arrays; "live" lists every particle id that it refers to
NO_PARENT = -1


@dataclass(frozen=True, eq=False)
class Proposal:
    """New particles to evaluate. They take consecutive ids, from `Archive.next_id`."""

    particles: Floats
    parents: Ids | None = None  # the particle that each one mostly copies, or NO_PARENT
    wants: Wants = Wants.SCORES
    targets: Floats | None = None


class Archive(Protocol):
    """The live particles and, during `update`, the ones just evaluated."""

    @property
    def next_id(self) -> int: ...

    def particles(self, ids: Ids) -> Floats: ...

    def r2(self, ids: Ids) -> Floats: ...

    def outcomes(self, ids: Ids, wants: Wants, targets: Floats | None = None) -> Outcomes:
        """From a cache, which a resumed run fills again by evaluating."""


class Method(Protocol):
    """Built from the prior, the observations, the seed and its options, none of which change.

    Generation 0 is the first population. `rng` derives from (seed, generation), and `update`
    continues the stream that `propose` used.
    """

    def start(self) -> State: ...

    def propose(self, state: State, archive: Archive, rng: np.random.Generator) -> Proposal: ...

    def update(self, state: State, ids: Ids, archive: Archive, rng: np.random.Generator) -> State:
        """Take in the evaluated proposal, whose particles have these ids."""

    def population(self, state: State) -> Ids: ...

    def finished(self, state: State) -> bool:
        """Whether more generations would change nothing."""
