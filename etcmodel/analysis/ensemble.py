"""Fitted particles with the evaluator that solves them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from etcmodel.evaluation.evaluator import Evaluator
from etcmodel.evaluation.simulator import Simulator
from etcmodel.particles import particle_array
from solvers.errors import EtcflowError
from solvers.program import Floats

Answer = TypeVar("Answer")
CHUNKS = 16


@dataclass(frozen=True, eq=False)
class _Members:
    function: Callable[[Simulator, Floats], Any]
    start: int
    particles: Floats

    def __repr__(self) -> str:
        return f"members {self.start} to {self.start + len(self.particles) - 1}"


def _each(simulator: Simulator, members: _Members) -> list[Any]:
    return [members.function(simulator, particle) for particle in members.particles]


class Ensemble:
    """`independent` says that each member was fitted on its own, as gauss-newton's are.

    The particles of the other methods share ancestors, so that their agreement is no evidence.
    """

    def __init__(
        self, evaluator: Evaluator, particles: pd.DataFrame | Floats, independent: bool = False
    ) -> None:
        self.evaluator, self.study, self.independent = evaluator, evaluator.study, independent
        named = isinstance(particles, pd.DataFrame | pd.Series)
        table = particles if named else self.study.frame(particles)
        self.particles = particle_array(table, self.study.space)
        if not len(self.particles):
            raise EtcflowError("there are no particles to analyse")

    def __len__(self) -> int:
        return len(self.particles)

    def map(self, function: Callable[[Simulator, Floats], Answer]) -> list[Answer]:
        """Call `function(simulator, particle)` for each member, in the evaluator's workers."""
        size = math.ceil(len(self) / CHUNKS)
        starts = range(0, len(self), size)
        chunks = [_Members(function, k, self.particles[k : k + size]) for k in starts]
        return [answer for part in self.evaluator.map(_each, chunks) for answer in part]

    def thinned(self, count: int) -> "Ensemble":
        """At most `count` members, evenly spaced."""
        return Ensemble(self.evaluator, self.particles[spaced(len(self), count)], self.independent)

    def from_prior(self, count: int, seed: int = 0) -> "Ensemble":
        draws = self.study.prior.draw(np.random.default_rng(seed), count)
        return Ensemble(self.evaluator, draws, independent=True)


def spaced(length: int, count: int) -> list[int]:
    """At most `count` evenly spaced positions, from the first to the last."""
    return [round(k) for k in np.linspace(0, length - 1, min(length, count))]
