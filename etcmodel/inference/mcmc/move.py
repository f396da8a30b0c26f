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
# A step yields each particle that it needs evaluated, so that all chains' go to the workers
# together. It gets None back if the particle is outside the prior, or if the solver failed.
Asking = Generator[tuple[Floats, Wants], ChainPoint | None, Result]


class Move(ABC):
    """`tuning` is all that a move learns. It changes, in place, only while it is `learning`."""

    name: ClassVar[str]

    def __init__(
        self,
        prior: Prior,
        rng: np.random.Generator,
        tuning: Floats | None = None,
        learning: bool = False,
    ) -> None:
        self.prior, self.rng, self.learning = prior, rng, learning
        self.tuning = self.untuned() if tuning is None else tuning.copy()

    @abstractmethod
    def step(self, here: ChainPoint) -> Asking[ChainPoint | None]:
        """Where the chain goes, or None if it stays."""

    def untuned(self) -> Floats:
        """The logarithm of the move's size."""
        return np.zeros(1)

    def resize(self, accepted: bool) -> None:
        """By stochastic approximation (Robbins and Monro 1951)."""
        if self.learning:
            self.tuning[0] = np.clip(self.tuning[0] + 0.02 * (accepted - ACCEPTED), -8, 6)

    def passes(self, log_ratio: float) -> bool:
        return bool(log_ratio > -self.rng.exponential())

    def screen(
        self, here: ChainPoint, particle: Floats, log_ratio: float = 0.0
    ) -> Asking[ChainPoint | None]:
        """The first test of a delayed acceptance (Christen and Fox 2005), on the likelihood.

        Most particles fail it, and so need no derivatives. `log_ratio` is any further part of the
        Metropolis-Hastings ratio, and the caller tests the rest.
        """
        there = yield particle, Wants.SCORES
        if there and self.passes(there.log_likelihood - here.log_likelihood + log_ratio):
            return (yield particle, WITH_SLOPES)
        return None

    def log_prior_ratio(self, here: ChainPoint, particle: Floats) -> float:
        return float(self.prior.log_density(particle) - self.prior.log_density(here.particle))
