"""What a move is: one Metropolis-Hastings step, which leaves the posterior unchanged."""

from abc import ABC, abstractmethod
from collections.abc import Generator
from typing import ClassVar, TypeVar

import numpy as np

from etcmodel.evaluation.outcomes import Wants
from etcmodel.inference.mcmc.point import ChainPoint
from etcmodel.prior import Prior
from solvers.program import Floats

ACCEPTED = 0.25  # the share of steps at which the warm-up aims a move's size
WITH_SLOPES = Wants.SCORES | Wants.DERIVATIVES

Result = TypeVar("Result")
# A step yields each particle that it needs evaluated, so that several chains' are solved
# together. It gets None back if the particle is outside the prior, or if the solver failed.
Asking = Generator[tuple[Floats, Wants], ChainPoint | None, Result]


class Move(ABC):
    """A kind of proposal, with its tuning.

    `tuning` is all that a move learns, and `tally` counts what its steps have shown since. The
    tallies of several chains add up, so that it does not matter where each one ran.
    """

    name: ClassVar[str]

    def __init__(
        self, prior: Prior, rng: np.random.Generator, tuning: Floats | None = None
    ) -> None:
        self.prior, self.rng = prior, rng
        self.tuning, self.tally = self.blank()
        if tuning is not None:
            self.tuning = tuning

    @abstractmethod
    def step(self, here: ChainPoint) -> Asking[ChainPoint | None]:
        """Where the chain goes, or None if it stays."""

    def blank(self) -> tuple[Floats, Floats]:
        """The first tuning (ln of the step's size) and tally (steps refused and accepted)."""
        return np.zeros(1), np.zeros(2)

    def tuned(self, tally: Floats) -> Floats:
        """A better tuning, by stochastic approximation (Robbins and Monro 1951)."""
        excess = (tally[1] - ACCEPTED * tally.sum()) / (tally.sum() + 10)
        return np.clip(self.tuning + 2 * excess, -8, 6)

    def accepts(self, log_ratio: float) -> bool:
        return bool(log_ratio > -self.rng.exponential())

    def screen(
        self, here: ChainPoint, particle: Floats, log_ratio: float = 0.0
    ) -> Asking[ChainPoint | None]:
        """The first test of a delayed acceptance (Christen and Fox 2005), on the likelihood.

        Most particles fail it, and so need no derivatives. `log_ratio` is any further part of the
        Metropolis-Hastings ratio, and the caller tests the rest.
        """
        there = yield particle, Wants.SCORES
        if there and self.accepts(there.log_likelihood - here.log_likelihood + log_ratio):
            return (yield particle, WITH_SLOPES)
        return None

    def log_prior_ratio(self, here: ChainPoint, particle: Floats) -> float:
        return float(self.prior.log_density(particle) - self.prior.log_density(here.particle))
