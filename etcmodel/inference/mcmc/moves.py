"""The moves that chains take."""

import numpy as np

from etcmodel.evaluation.outcomes import Wants
from etcmodel.inference.mcmc.move import Asking, Move
from etcmodel.inference.mcmc.point import ChainPoint
from etcmodel.thermal import THERMAL
from solvers.program import Floats, Indices


class Redraw(Move):
    """Draws a few parameters afresh from the prior: an independence step (Tierney 1994).

    It frees whatever the data ignore, such as a melting point far above the hottest culture.
    """

    name = "redraw"

    def step(self, here: ChainPoint) -> Asking[ChainPoint | None]:
        prior, particle = self.prior, here.particle.copy()
        free = np.flatnonzero(prior.sd)
        count = min(1 + self.rng.poisson(3 * np.exp(self.tuning[0])), len(free))
        chosen = self.rng.choice(free, count, replace=False)
        particle[chosen] = self.rng.normal(prior.mean[chosen], prior.sd[chosen])
        there = yield from self.screen(here, particle)
        self.tally[int(there is not None)] += 1
        return there


class CrankNicolson(Move):
    """Moves some parameters that the data inform, together, so that the predictions change little.

    This is the preconditioned Crank-Nicolson step (Cotter et al. 2013), with a preconditioner from
    the Gauss-Newton Hessian at the chain's own point (after Rudolf and Sprungk 2018). For z in
    prior standard deviations, and M = diag(2 / step²) + JᵀJ / size²,

        (M + ½) (z' − z) + z  is normal, with mean 0 and covariance 2 M.
    """

    name = "crank_nicolson"
    TM_STEP = 0.02  # of the others' step: the data may fix a melting Tm to a few hundredths of 1 K

    def step(self, here: ChainPoint) -> Asking[ChainPoint | None]:
        prior, particle = self.prior, here.particle.copy()
        moved = self.rng.random(len(particle)) < self._chances(here)
        if not moved.any():
            return None
        size = np.exp(self.tuning[0] + 0.5 * self.rng.standard_normal())
        steps = np.full(len(moved), size)
        steps[prior.where("Tm")] *= self.TM_STEP
        diagonal = 2 / np.minimum(steps[moved], 2.0) ** 2  # A step of 2 is a fresh draw.

        def kernel(point: ChainPoint) -> _Kernel:
            z = (point.particle - prior.mean)[moved] / prior.sd[moved]
            return _Kernel(z, diagonal, point.slopes[:, moved] / size)

        def log_choice(point: ChainPoint) -> float:
            chances = self._chances(point)
            with np.errstate(divide="ignore"):
                return float(np.log(np.where(moved, chances, 1 - chances)).sum())

        ahead = kernel(here)
        step = ahead.draw(self.rng)
        particle[moved] += step * prior.sd[moved]
        if there := (yield from self.screen(here, particle)):
            back = log_choice(there) + kernel(there).log_density(-step)
            forth = log_choice(here) + ahead.log_density(step)
            there = (
                there if self.passes(self.log_prior_ratio(here, particle) + back - forth) else None
            )
        self.tally[int(there is not None)] += 1
        return there

    def _chances(self, point: ChainPoint) -> Floats:
        """That each parameter takes part. With too many, the Hessian changes within the step."""
        even_odds = np.clip(point.influence.max() / 10, 0.01, 10)
        return np.asarray(point.influence / (point.influence + even_odds))


class _Kernel:
    """The distribution of a Crank-Nicolson step from z, with M = diag(diagonal) + rowsᵀ rows."""

    def __init__(self, z: Floats, diagonal: Floats, rows: Floats) -> None:
        stacked = np.vstack((np.diag(np.sqrt(diagonal)), rows))
        self._z, self._root = z, np.asarray(np.linalg.qr(stacked, "r"))  # M = rootᵀ root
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

    Small steps seldom lead from one such explanation to the next, so this is a mode-jumping step
    (Tjelmeland and Hegstad 2001). An enzyme that takes much protein limits growth at a higher Tm
    than a scarce one, so each Tm is exchanged with an offset, which the warm-up learns. The data
    may fix it to 0.02 K, so a Gauss-Newton step then corrects the Tm of the enzyme that took over.
    """

    name = "handover"
    MOST_INFLUENCE = 40.0  # An enzyme with more hands over no more often.
    HOPELESS = -8.0  # No exchange is pursued if its log posterior ratio is foreseen to be lower.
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

    def step(self, here: ChainPoint) -> Asking[ChainPoint | None]:
        tm, rng = self.prior.where("Tm"), self.rng
        if not here.influence[tm].any() or np.count_nonzero(self.prior.sd[tm]) < 2:
            return None
        giver = rng.choice(len(tm), p=self._givers(here))
        pair = np.array([giver, rng.choice(len(tm), p=self._takers(here, giver))])
        # One time in three it is Tm alone, for enzymes whose other parameters differ too much.
        kinds = THERMAL if rng.random() < 2 / 3 else ("Tm",)
        offers, successes = self.tally[self._role(here, giver)]
        offers[pair[1]] += 1
        if not (ahead := (yield from self._aim(here, pair, kinds))):
            return None
        successes[pair[1]] += 0.05  # Takeovers alone are too few to learn from.
        particle, mean, sd = ahead
        particle[tm[pair[1]]] += (shift := rng.normal(mean, sd))
        there = yield from self.screen(here, particle, self.log_prior_ratio(here, particle))
        if not there or not there.influence[tm[pair[1]]]:
            return None
        if not (behind := (yield from self._aim(there, pair[::-1], kinds))):
            return None
        back = self._log_proposal(there, pair[::-1], -shift, *behind[1:])
        if not self.passes(back - self._log_proposal(here, pair, shift, mean, sd)):
            return None
        successes[pair[1]] += 1
        return there

    def _aim(
        self, point: ChainPoint, pair: Indices, kinds: tuple[str, ...]
    ) -> Asking[tuple[Floats, float, float] | None]:
        """The exchanged particle, with the mean and deviation in K of its correction."""
        prior, likelihood, particle = self.prior, point.likelihood, point.particle.copy()
        for kind in kinds:
            if prior.sd[at := prior.where(kind)[pair]].all():
                particle[at] = particle[at[::-1]]
        tm, offsets = prior.where("Tm")[pair], self.tuning[0]
        particle[tm] += offsets[pair] - offsets[pair[::-1]]
        if not (probe := (yield particle, Wants.SCORES)):
            return None
        # The taker's Tm should now act as the giver's did. No correction goes far beyond 1 K.
        slopes = point.slopes[:, tm[0]] / prior.sd[tm[0]]
        change = likelihood.residuals(probe.predicted) - likelihood.residuals(point.predicted)
        precision = slopes @ slopes + 1
        mean = float(np.clip(-slopes @ change / precision, -1, 1))
        if precision > 2:
            # A change that no correction would undo says little of the offsets.
            along = (slopes @ change) ** 2 / precision
            weight = 1 / (1 + (change @ change - along) / (30 + along / 4)) ** 2
            self.tally[:2, pair] += weight * np.array([[-mean, mean], [1, 1]])
        foreseen = probe.predicted + mean * slopes * likelihood.sd * ~likelihood.ceiling
        gain = likelihood.log_density(foreseen) - point.log_likelihood
        hopeful = gain + self.log_prior_ratio(point, particle) > self.HOPELESS
        return (particle, mean, precision**-0.5) if hopeful else None

    def _log_proposal(
        self, point: ChainPoint, pair: Indices, shift: float, mean: float, sd: float
    ) -> float:
        chances = self._givers(point)[pair[0]], self._takers(point, pair[0])[pair[1]]
        return float(np.log(chances).sum() - np.log(sd) - ((shift - mean) / sd) ** 2 / 2)

    def _role(self, point: ChainPoint, giver: int) -> slice:
        """The rows of offers and successes for the quantity that the giver affects most."""
        row = np.abs(point.slopes[:, self.prior.where("Tm")[giver]]).argmax()
        first = 2 + 2 * (point.likelihood.quantity[row] % self.ROLES)
        return slice(first, first + 2)

    def _givers(self, point: ChainPoint) -> Floats:
        """The chance that each enzyme hands over, which is high for those that are melting."""
        influence = np.minimum(point.influence[self.prior.where("Tm")], self.MOST_INFLUENCE)
        return np.asarray(influence / influence.sum())

    def _takers(self, point: ChainPoint, giver: int) -> Floats:
        """The chance that each takes over, which is high if it would slow the same cultures."""
        tm, (offers, successes) = self.prior.where("Tm"), self.tuning[self._role(point, giver)]
        directions = point.slopes[:, tm] / np.maximum(point.influence[tm], 1e-150)
        alike = np.maximum(directions[:, giver] @ directions, 0) ** 2 + 0.1 / len(tm)
        weights = alike * (successes + 0.1) / (offers + 2) * (self.prior.sd[tm] > 0)
        weights[giver] = 0.0
        return np.asarray(weights / weights.sum())
