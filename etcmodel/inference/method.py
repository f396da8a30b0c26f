"""What an inference method is: pure steps over a state that a checkpoint can hold."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etcmodel.evaluation.outcomes import Answer, Evaluate, Item, Outcomes, Wants
from etcmodel.inference.options import MethodOption
from etcmodel.prior import Prior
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
    state: State | None = None  # for `update`, if proposing has changed it


class Archive(Protocol):
    """The live particles and, during `update`, the ones just evaluated."""

    @property
    def next_id(self) -> int: ...

    def particles(self, ids: Ids) -> Floats: ...

    def r2(self, ids: Ids) -> Floats: ...

    def outcomes(self, ids: Ids, wants: Wants, targets: Floats | None = None) -> Outcomes:
        """From a cache, which a resumed run fills again by evaluating."""

    def try_out(
        self, function: Callable[[Evaluate, Sequence[Item]], list[Answer]], items: Sequence[Item]
    ) -> list[Answer]:
        """An answer for each item, from `function(evaluate, some items)` in the workers.

        The particles that it evaluates get no id. They are counted, but never stored.
        """


class Method(ABC):
    """Built from the prior, the observations, the seed and its options, none of which change.

    Generation 0 is the first population. `rng` derives from (seed, generation), and `update`
    continues the stream that `propose` used. The driver runs both on one BLAS thread.
    """

    name: ClassVar[str]
    generations: ClassVar[int]  # the default number after generation 0
    declared: ClassVar[tuple[MethodOption, ...]]  # every option that applies
    posterior: ClassVar[bool] = False  # whether a finished search's population samples one
    threshold: ClassVar[float]  # without a posterior, analyses take the particles above this R²

    @classmethod
    def defaults(cls) -> dict[str, Any]:
        return {option.name: option.default for option in cls.declared}

    def __init__(
        self, prior: Prior, observations: pd.DataFrame, seed: int, options: Mapping[str, Any]
    ) -> None:
        self.prior, self.observations, self.seed, self.options = prior, observations, seed, options
        self.size: int = options["population"]

    def start(self) -> State:
        return {"live": np.empty(0, np.int64)}

    @abstractmethod
    def propose(self, state: State, archive: Archive, rng: np.random.Generator) -> Proposal: ...

    @abstractmethod
    def update(self, state: State, ids: Ids, archive: Archive, rng: np.random.Generator) -> State:
        """Take in the evaluated proposal, whose particles have these ids."""

    def population(self, state: State) -> Ids:
        return state["live"]

    def finished(self, state: State) -> bool:
        """Whether more generations would change nothing."""
        return False

    def figures(self, state: State) -> dict[str, float]:
        """The method's own columns of the history."""
        return {}

    def evaluations_left(self, generation: int, particles: int) -> int | None:
        """A guess, after a generation of so many particles; None if the method never finishes."""
        return None

    def stream(self, *key: int) -> np.random.Generator:
        """Random numbers that several steps can draw alike, so that no state need hold them."""
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=(1, 0, *key)))


def solved(ids: Ids, archive: Archive) -> Ids:
    """Leave out the particles on which the solver failed."""
    return ids[~np.isnan(archive.r2(ids))]
