"""The moves that keep a chain within one explanation of the data."""

import numpy as np

from etcmodel.inference.mcmc.move import Asking, Move
from etcmodel.inference.mcmc.point import ChainPoint
from solvers.program import Floats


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
                there if self.accepts(self.log_prior_ratio(here, particle) + back - forth) else None
            )
        self.tally[int(there is not None)] += 1
        return there

    def _chances(self, point: ChainPoint) -> Floats:
        """Each parameter's probability of moving. If too many move, the Hessian changes."""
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
