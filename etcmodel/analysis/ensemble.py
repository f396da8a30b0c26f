"""Fitted particles with the evaluator that solves them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from etcmodel.analysis.claims import Claims, describe_misfits
from etcmodel.analysis.misfit import misfit_of
from etcmodel.evaluation.evaluator import Evaluator
from etcmodel.evaluation.simulator import Simulator
from etcmodel.model_error import ErrorDraws
from etcmodel.particles import particle_array
from solvers.errors import EtcflowError
from solvers.program import Floats

Answer = TypeVar("Answer")
CHUNKS = 16
ERROR_DRAWS = 256  # of the model's error, shared out among the members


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
    """Particles to analyse, with what is known of where they came from.

    `posterior` says that each was fitted on its own to sample the posterior, as gauss-newton's
    are, and `finished` that their search ended by itself. `misfits` and `notices` are as in
    `Claims`. The misfits are worked out from the particles unless they are given. Draws from
    the prior are not `fitted`.
    """

    def __init__(
        self,
        evaluator: Evaluator,
        particles: pd.DataFrame | Floats,
        posterior: bool = False,
        finished: bool = True,
        misfits: Sequence[str] | None = None,
        notices: Sequence[str] = (),
        fitted: bool = True,
    ) -> None:
        self.evaluator, self.study = evaluator, evaluator.study
        self.posterior, self.finished, self.fitted = posterior, finished, fitted
        self._misfits, self._notices = misfits, tuple(notices)
        named = isinstance(particles, pd.DataFrame | pd.Series)
        table = particles if named else self.study.frame(particles)
        self.particles = particle_array(table, self.study.space)
        if not len(self.particles):
            raise EtcflowError("there are no particles to analyse")

    def __len__(self) -> int:
        return len(self.particles)

    @cached_property
    def claims(self) -> Claims:
        """What the answers of this ensemble may claim."""
        misfits = self._misfits
        if misfits is None:
            found = self.evaluator.run(self.particles)
            table = misfit_of(self.study.observations, found.predicted, found.status)
            misfits = describe_misfits(table)
        texts = tuple(misfits), self._notices, self._learned
        return Claims(len(self), self.posterior, self.finished, *texts, self.fitted)

    @property
    def _learned(self) -> tuple[str, ...]:
        """The datasets in which the fit learned the model's error."""
        return self.study.likelihood.learned_in if self.posterior and self.fitted else ()

    @property
    def draws(self) -> int:
        """How many draws of the model's error each member has, or 1 if it has none."""
        return math.ceil(ERROR_DRAWS / len(self)) if self._learned else 1

    @cached_property
    def errors(self) -> dict[tuple[str, str], list[ErrorDraws]]:
        """The model's error in each member, by dataset and observable, where it was learned."""
        if not self._learned:
            return {}
        predicted, rng = self.evaluator.run(self.particles).predicted, np.random.default_rng(0)
        errors: dict[tuple[str, str], list[ErrorDraws]] = {}
        for (_, observable), quantity in self.study.likelihood.learned.items():
            drawn = [quantity.draw(row, rng, self.draws) for row in predicted[:, quantity.rows]]
            errors |= {(dataset, observable): drawn for dataset in quantity.datasets}
        return errors

    def map(self, function: Callable[[Simulator, Floats], Answer]) -> list[Answer]:
        """Call `function(simulator, particle)` for each member, in the evaluator's workers."""
        size = math.ceil(len(self) / CHUNKS)
        starts = range(0, len(self), size)
        chunks = [_Members(function, k, self.particles[k : k + size]) for k in starts]
        return [answer for part in self.evaluator.map(_each, chunks) for answer in part]

    def thinned(self, count: int) -> "Ensemble":
        """At most `count` members, evenly spaced."""
        origin = self.posterior, self.finished, self._misfits, self._notices, self.fitted
        return Ensemble(self.evaluator, self.particles[spaced(len(self), count)], *origin)

    def from_prior(self, count: int) -> "Ensemble":
        """Draws from the study's prior, which are the same on every call."""
        draws = self.study.prior.draw(np.random.default_rng(0), count)
        return Ensemble(self.evaluator, draws, posterior=True, misfits=(), fitted=False)


def spaced(length: int, count: int) -> list[int]:
    """At most `count` evenly spaced positions, from the first to the last."""
    return [round(k) for k in np.linspace(0, length - 1, min(length, count))]
