"""The moves that change an enzyme while it is melting.

The data may fix such an enzyme's Tm to 0.02 K, so any large change would be refused. Gauss-Newton
steps therefore correct the Tm afterwards, as in the mode jumps of Tjelmeland and Hegstad 2001.
"""

from abc import abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from etcmodel.evaluation.outcomes import Wants
from etcmodel.inference.mcmc.move import Asking, Move
from etcmodel.inference.mcmc.point import ChainPoint
from etcmodel.thermal import THERMAL
from solvers.program import Floats, Indices

MOST_INFLUENCE = 40.0  # An enzyme with more is chosen no more often.
HOPELESS = -12.0  # No change is pursued if its log posterior ratio is foreseen to be lower.
REACH = np.array([1.0, 0.3])  # K: no step corrects the taker or the rival by more
FAR = 9.0  # A step that changes χ² by more is followed by a second.
SHARPNESS = 3.0  # on the precision of a correction, so that its own scatter spoils little


class _Enzymes(NamedTuple):
    """The three enzymes of a jump.

    The `taker` will melt as the `giver` did. The `rival` melts too, and shares their pool.
    """

    giver: int
    taker: int
    rival: int


class _Correction(NamedTuple):
    """The normal distribution of the correction to the taker's and the rival's Tm, in K."""

    mean: Floats
    root: Floats  # The precision is root rootᵀ.
    fit: float  # from 0 to 1: how nearly the correction undoes the change
    promising: bool

    def draw(self, rng: np.random.Generator) -> Floats:
        return self.mean + np.linalg.solve(self.root.T, rng.standard_normal(len(self.mean)))

    def log_density(self, shift: Floats) -> float:
        white = (shift - self.mean) @ self.root
        return float(np.log(self.root.diagonal()).sum() - white @ white / 2)


Change = Callable[[Floats, int], Floats]  # of a particle, forwards (1) or backwards (−1)


class _Jump(Move):
    @abstractmethod
    def _takers(self, point: ChainPoint, giver: int) -> Floats:
        """Each enzyme's weight in the choice of the taker."""

    @abstractmethod
    def _change(self, enzymes: _Enzymes) -> Change:
        """A random change that is as likely as its reverse."""

    def _note(
        self, here: ChainPoint, enzymes: _Enzymes, correction: _Correction | None, moved: bool
    ) -> None:
        self.tally[int(moved)] += 1

    def step(self, here: ChainPoint) -> Asking[ChainPoint | None]:
        tm = self.prior.where("Tm")
        if not _melting(here).any() or np.count_nonzero(self.prior.sd[tm]) < 3:
            return None
        chosen: list[int] = []
        for _ in _Enzymes._fields:
            chosen.append(self.rng.choice(len(tm), p=self._chances(here, chosen)))
        enzymes = _Enzymes(*chosen)
        change, there = self._change(enzymes), None
        correction = yield from self._correction(here, change(here.particle, 1), enzymes)
        if correction and correction.promising:
            there = yield from self._try(here, change, enzymes, correction)
        self._note(here, enzymes, correction, there is not None)
        return there

    def _try(
        self, here: ChainPoint, change: Change, enzymes: _Enzymes, ahead: _Correction
    ) -> Asking[ChainPoint | None]:
        particle, shift = change(here.particle, 1), ahead.draw(self.rng)
        particle[self.prior.where("Tm")[[enzymes.taker, enzymes.rival]]] += shift
        there = yield from self.screen(here, particle, self.log_prior_ratio(here, particle))
        if not there or not _melting(there)[enzymes.taker]:
            return None
        mirrored = _Enzymes(enzymes.taker, enzymes.giver, enzymes.rival)
        behind = yield from self._correction(there, change(particle, -1), mirrored)
        if not behind or not behind.promising:
            return None
        back = self._log_choice(there, mirrored) + behind.log_density(-shift)
        forth = self._log_choice(here, enzymes) + ahead.log_density(shift)
        return there if self.accepts(back - forth) else None

    def _correction(
        self, point: ChainPoint, changed: Floats, enzymes: _Enzymes
    ) -> Asking[_Correction | None]:
        """The correction that brings the changed particle's predictions back to the point's."""
        prior, likelihood = self.prior, point.likelihood
        tm = prior.where("Tm")[list(enzymes)]
        slopes = point.slopes[:, tm[::2]] / prior.sd[tm[::2]]  # The giver's stand for the taker's.
        precision = slopes.T @ slopes + np.diag(REACH**-2)
        before, mean = likelihood.residuals(point.predicted), np.zeros(2)
        for _ in range(2):
            if not (probe := (yield changed.copy(), Wants.SCORES)):
                return None
            missed = likelihood.residuals(probe.predicted) - before
            step = np.clip(np.linalg.solve(precision, -missed @ slopes), -REACH, REACH)
            mean, undone = mean + step, slopes @ step
            changed[tm[1:]] += step
            foreseen = probe.predicted + undone * likelihood.sd * ~likelihood.ceiling
            gain = likelihood.log_density(foreseen) - point.log_likelihood
            promising = gain + self.log_prior_ratio(point, changed) > HOPELESS
            if not promising or undone @ undone < FAR:
                break
        fit = 1 / (1 + np.sum((missed + undone) ** 2) / (30 + undone @ undone / 4)) ** 2
        return _Correction(mean, np.linalg.cholesky(SHARPNESS * precision), fit, bool(promising))

    def _chances(self, point: ChainPoint, chosen: list[int]) -> Floats:
        """The probability that each enzyme is chosen as the next of the three."""
        tm = self.prior.where("Tm")
        if not chosen:
            weights = _melting(point)
        elif len(chosen) == 1:
            weights = self._takers(point, chosen[0])
        else:
            weights = point.influence[tm] ** 2 + 1
            weights[chosen] = 0.0
        weights = weights * (self.prior.sd[tm] > 0)
        return np.asarray(weights / weights.sum())

    def _log_choice(self, point: ChainPoint, enzymes: _Enzymes) -> float:
        chances = [self._chances(point, list(enzymes[:k]))[e] for k, e in enumerate(enzymes)]
        return float(np.log(chances).sum())


def _melting(point: ChainPoint) -> Floats:
    """For each enzyme, from 0 if its Tm matters to no measurement, up to 1."""
    return np.minimum(point.influence[point.prior.where("Tm")] / MOST_INFLUENCE, 1) ** 2


class Reshape(_Jump):
    """Changes a melting enzyme's Topt and dCpt, which lie on a narrow, curved ridge with its Tm."""

    name = "reshape"

    def _takers(self, point: ChainPoint, giver: int) -> Floats:
        return (np.arange(len(self.prior.where("Tm"))) == giver).astype(float)

    def _change(self, enzymes: _Enzymes) -> Change:
        step = np.zeros(len(self.prior.sd))
        at = [self.prior.where(kind)[enzymes.giver] for kind in THERMAL[1:]]
        step[at] = self.rng.normal(0, min(np.exp(self.tuning[0]), 1.5) * self.prior.sd[at])
        return lambda particle, sign: particle + sign * step


class Handover(_Jump):
    """Lets another enzyme explain the fall in the heat, by exchanging two enzymes' curves.

    An enzyme that takes much protein limits growth at a higher Tm than a scarce one, so each Tm is
    exchanged with an offset, which the warm-up learns.
    """

    name = "handover"
    ROLES = 8  # Further quantities share these, which keeps the checkpoints small.

    def blank(self) -> tuple[Floats, Floats]:
        """For each enzyme: its offset in K, the weight behind that, and two rows for each `_role`.

        The tally has the weighted sum of corrections in place of the offset.
        """
        shape = 2 + 2 * self.ROLES, len(self.prior.where("Tm"))
        return np.zeros(shape), np.zeros(shape)

    def tuned(self, tally: Floats) -> Floats:
        tuning = self.tuning + tally
        # Each correction is shared between two enzymes.
        tuning[0] = self.tuning[0] + tally[0] / (1 + 2 * tally[1])
        return tuning

    def _change(self, enzymes: _Enzymes) -> Change:
        # Half the time it is Tm alone, for enzymes whose other parameters differ too much.
        kinds, pair = THERMAL if self.rng.random() < 0.5 else THERMAL[:1], list(enzymes[:2])
        places: list[Indices] = [self.prior.where(kind)[pair] for kind in kinds]
        offsets = self.tuning[0, pair]

        def exchanged(particle: Floats, sign: int) -> Floats:
            particle = particle.copy()
            for at in places:
                if self.prior.sd[at].all():
                    particle[at] = particle[at[::-1]]
            particle[places[0]] += offsets - offsets[::-1]
            return particle

        return exchanged

    def _note(
        self, here: ChainPoint, enzymes: _Enzymes, correction: _Correction | None, moved: bool
    ) -> None:
        # A giver that has barely begun to melt hands over to anyone, which teaches nothing.
        weight, pair = _melting(here)[enzymes.giver], list(enzymes[:2])
        # Takeovers alone are too few to learn from.
        success = moved + 0.05 * bool(correction and correction.promising)
        self.tally[self._role(here, enzymes.giver), enzymes.taker] += weight, weight * success
        if correction:  # A hopeless one counts too: it may be so only for want of the offsets.
            shift = correction.mean[0]
            self.tally[:2, pair] += correction.fit * np.array([[-shift, shift], [1, 1]])

    def _role(self, point: ChainPoint, giver: int) -> slice:
        """The rows of offers and successes for the quantity that the giver affects most."""
        row = np.abs(point.slopes[:, self.prior.where("Tm")[giver]]).argmax()
        first = 2 + 2 * (point.likelihood.quantity[row] % self.ROLES)
        return slice(first, first + 2)

    def _takers(self, point: ChainPoint, giver: int) -> Floats:
        """The weight is high for an enzyme that slows the same cultures and often took over."""
        tm, (offers, successes) = self.prior.where("Tm"), self.tuning[self._role(point, giver)]
        directions = point.slopes[:, tm] / np.maximum(point.influence[tm], 1e-150)
        alike = np.maximum(directions[:, giver] @ directions, 0) ** 2 + 0.1 / len(tm)
        return np.asarray(alike * (successes + 0.1) / (offers + 2) * (np.arange(len(tm)) != giver))
