"""The proposals of the Metropolis-Hastings steps. Each leaves the posterior unchanged."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from etcmodel.inference.mcmc.point import ChainPoint
from etcmodel.prior import Prior
from etcmodel.thermal import THERMAL
from solvers.program import Floats, Indices

ACCEPTED = 0.25  # the share of proposals at which the warm-up aims a move's size


@dataclass(frozen=True, eq=False)
class Candidate:
    """A proposed particle, with its Metropolis-Hastings ratio but for the likelihood.

    That ratio's logarithm comes in two parts, each of which changes sign for the reverse step. One
    is known at once, and the other needs the candidate's derivatives.
    """

    particle: Floats
    log_ratio: float = 0.0
    later_log_ratio: Callable[[ChainPoint], float] = lambda there: 0.0
    pair: Indices | None = None  # the enzymes of a handover


class Move(ABC):
    """`tuning` is all that a move learns. It changes, in place, only during the warm-up."""

    name: ClassVar[str]

    def __init__(self, prior: Prior, tuning: Floats | None = None) -> None:
        self.prior = prior
        self.tuning = self.untuned() if tuning is None else tuning.copy()

    @abstractmethod
    def propose(self, here: ChainPoint, rng: np.random.Generator) -> Candidate | None:
        """None if the move has nothing to offer here."""

    def untuned(self) -> Floats:
        """The logarithm of the move's size."""
        return np.zeros(1)

    def learn(
        self, here: ChainPoint, candidate: Candidate, predicted: Floats | None, accepted: bool
    ) -> None:
        """From a candidate's fate (Robbins and Monro 1951). Not every one has predictions."""
        self.tuning[0] = np.clip(self.tuning[0] + 0.02 * (accepted - ACCEPTED), -8, 6)

    def log_prior_ratio(self, here: ChainPoint, particle: Floats) -> float:
        return float(self.prior.log_density(particle) - self.prior.log_density(here.particle))


class Redraw(Move):
    """Draws a few parameters afresh from the prior: an independence step (Tierney 1994).

    It frees whatever the data ignore, such as a melting point far above the hottest culture.
    """

    name = "redraw"

    def propose(self, here: ChainPoint, rng: np.random.Generator) -> Candidate | None:
        prior, particle = self.prior, here.particle.copy()
        free = np.flatnonzero(prior.sd)
        count = min(1 + rng.poisson(3 * np.exp(self.tuning[0])), len(free))
        chosen = rng.choice(free, count, replace=False)
        particle[chosen] = rng.normal(prior.mean[chosen], prior.sd[chosen])
        return Candidate(particle)


class CrankNicolson(Move):
    """Moves some parameters that the data inform, together, so that the predictions change little.

    This is the preconditioned Crank-Nicolson step (Cotter et al. 2013), with a preconditioner from
    the Gauss-Newton Hessian at the chain's own point (after Rudolf and Sprungk 2018). For z in
    prior standard deviations, and M = diag(2 / step²) + JᵀJ / size²,

        (M + ½) (z' − z) + z  is normal, with mean 0 and covariance 2 M.
    """

    name = "crank_nicolson"
    TM_STEP = 0.1  # of the others' step, since an enzyme melts within a kelvin or two

    def propose(self, here: ChainPoint, rng: np.random.Generator) -> Candidate | None:
        prior, chances = self.prior, self._chances(here)
        moved = rng.random(len(chances)) < chances
        if not moved.any():
            return None
        size = np.exp(self.tuning[0] + 0.5 * rng.standard_normal())
        steps = np.full(len(moved), size)
        steps[prior.where("Tm")] *= self.TM_STEP
        diagonal = 2 / np.minimum(steps[moved], 2.0) ** 2  # A step of 2 is a fresh draw.

        def kernel(point: ChainPoint) -> _Kernel:
            slopes = point.slopes[:, moved]
            z = (point.particle - prior.mean)[moved] / prior.sd[moved]
            return _Kernel(z, diagonal, slopes[slopes.any(axis=1)] / size)

        def log_ratio(there: ChainPoint) -> float:
            both = np.array([self._chances(there), chances])
            with np.errstate(divide="ignore"):
                back, forth = np.log(np.where(moved, both, 1 - both)).sum(axis=1)
            back, forth = back + kernel(there).log_density(-step), forth + ahead.log_density(step)
            return self.log_prior_ratio(here, particle) + float(back - forth)

        ahead, particle = kernel(here), here.particle.copy()
        step = ahead.draw(rng)
        particle[moved] += step * prior.sd[moved]
        return Candidate(particle, later_log_ratio=log_ratio)

    def _chances(self, point: ChainPoint) -> Floats:
        """That each parameter takes part. With too many, the Hessian changes within the step."""
        even_odds = np.clip(point.influence.max() / 10, 0.01, 10)
        return np.asarray(point.influence / (point.influence + even_odds))


class _Kernel:
    """The distribution of a Crank-Nicolson step from z, with M = diag(diagonal) + rowsᵀ rows."""

    def __init__(self, z: Floats, diagonal: Floats, rows: Floats) -> None:
        # With this root of M, no solve squares the condition number of the rows.
        self._z, self._root = z, np.linalg.qr(np.vstack((np.diag(np.sqrt(diagonal)), rows)), "r")
        self._implicit = self._root.T @ self._root + np.eye(len(z)) / 2

    def draw(self, rng: np.random.Generator) -> Floats:
        noise = np.sqrt(2) * rng.standard_normal(len(self._z)) @ self._root
        return np.linalg.solve(self._implicit, noise - self._z)

    def log_density(self, step: Floats) -> float:
        white = np.linalg.solve(self._root.T, self._implicit @ step + self._z)
        volume = np.linalg.slogdet(self._implicit)[1] - np.log(np.abs(self._root.diagonal())).sum()
        return float(volume - white @ white / 4)


class Handover(Move):
    """Lets another enzyme explain the fall in the heat, by exchanging two enzymes' curves.

    Small steps seldom lead from one such explanation to the next. The exchange is its own inverse
    and keeps volume, so it is a deterministic Metropolis-Hastings step (Tierney 1998). An enzyme
    that takes much protein limits growth at a higher Tm than a scarce one, so each Tm is exchanged
    with an offset, which the warm-up learns.
    """

    name = "handover"
    MOST_INFLUENCE = 40.0  # An enzyme with more hands over no more often.

    def untuned(self) -> Floats:
        """For each enzyme: its offset in K, the weight behind that, its offers and takeovers."""
        return np.zeros((4, len(self.prior.where("Tm"))))

    def propose(self, here: ChainPoint, rng: np.random.Generator) -> Candidate | None:
        prior, particle, tm = self.prior, here.particle.copy(), self.prior.where("Tm")
        if not here.influence[tm].any() or np.count_nonzero(prior.sd[tm]) < 2:
            return None
        giver = rng.choice(len(tm), p=(givers := self._givers(here)))
        taker = rng.choice(len(tm), p=(takers := self._takers(here, giver)))
        pair = np.array([giver, taker])
        # One time in four it is Tm alone, for enzymes whose other parameters are known to differ.
        for kind in THERMAL if rng.random() < 0.75 else ("Tm",):
            if prior.sd[at := prior.where(kind)[pair]].all():
                particle[at] = particle[at[::-1]]
        particle[tm[pair]] += self.tuning[0, pair] - self.tuning[0, pair[::-1]]

        def log_ratio(there: ChainPoint) -> float:
            if not there.influence[tm[taker]]:
                return -np.inf
            back = np.log(self._givers(there)[taker]) + np.log(self._takers(there, taker)[giver])
            return float(back - np.log(givers[giver] * takers[taker]))

        return Candidate(particle, self.log_prior_ratio(here, particle), log_ratio, pair)

    def _givers(self, point: ChainPoint) -> Floats:
        """The chance that each enzyme hands over, which is high for those that are melting."""
        influence = np.minimum(point.influence[self.prior.where("Tm")], self.MOST_INFLUENCE)
        return np.asarray(influence / influence.sum())

    def _takers(self, point: ChainPoint, giver: int) -> Floats:
        """The chance that each takes over, which is high if it would slow the same cultures."""
        tm, (offers, takeovers) = self.prior.where("Tm"), self.tuning[2:]
        directions = point.slopes[:, tm] / np.maximum(point.influence[tm], 1e-150)
        alike = np.maximum(directions[:, giver] @ directions, 0) ** 2 + 0.1 / len(tm)
        weights = alike * (takeovers + 1) / (offers + 10) * (self.prior.sd[tm] > 0)
        weights[giver] = 0.0
        return np.asarray(weights / weights.sum())

    def learn(
        self, here: ChainPoint, candidate: Candidate, predicted: Floats | None, accepted: bool
    ) -> None:
        """Correct the offsets by the change in the giver's Tm that would have had this effect."""
        pair, residuals = candidate.pair, here.likelihood.residuals
        assert pair is not None
        at, (offsets, weights, offers, takeovers) = self.prior.where("Tm")[pair[0]], self.tuning
        if predicted is None or here.influence[at] < 1:
            return
        offers[pair[1]] += 1
        takeovers[pair[1]] += accepted
        change = residuals(predicted) - residuals(here.predicted)
        along = here.slopes[:, at] @ change / here.influence[at]
        kelvin = np.clip(along / here.influence[at] * self.prior.sd[at], -1, 1)
        # A change that no such correction would undo says little of the offsets.
        weight = 1 / (1 + (change @ change - along**2) / (30 + along**2 / 4)) ** 2
        weights[pair] += weight
        offsets[pair] += np.array([1, -1]) * kelvin * weight / (1 + weights[pair]) ** 0.6
