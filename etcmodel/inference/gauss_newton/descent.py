"""Levenberg-Marquardt steps, damped enzyme by enzyme.

The protein that a culture needs is a sum of exponentials, one for each enzyme, with a kink wherever
one enzyme takes over from another. One damping factor for all would let the sharpest kink stop
every parameter, which is how plain Levenberg-Marquardt stalls on these models.
"""

import numpy as np
import pandas as pd

from etcmodel.inference.gauss_newton.linearised import Linearised
from etcmodel.prior import Prior
from solvers.program import Floats

FIRST_DAMPING, LEAST_DAMPING = 10.0, 1.0
BASE_CURVATURE = 0.03
GAP_KELVIN = 0.01  # the least Tm − Topt
# Within about 8 K of Tm, each kelvin that Topt comes closer multiplies the burden in the cold many
# times over, and the gradient gives no warning. So a step may close that gap only a little.
NEAR_KELVIN, CLOSING_KELVIN = 8.0, 1.0
TIE_WEIGHT = 100.0  # per K, on a pair that is held at that gap


class Descent:
    """Takes one member's steps, which are in prior standard deviations.

    Parameters are damped in groups: those of one enzyme together, and each shared one alone.
    """

    def __init__(self, prior: Prior) -> None:
        self.prior = prior
        owners = [enzyme or name for enzyme, name in zip(prior.enzymes, prior.names, strict=True)]
        self._group, distinct = pd.factorize(np.array(owners))
        self.groups = len(distinct)
        self._pairs = np.array([prior.where("Tm"), prior.where("Topt")])
        self._gap_slopes = prior.sd[self._pairs] * [[1], [-1]]

    def step(self, here: Linearised, particle: Floats, damping: float, stiffness: Floats) -> Floats:
        """The next particle to try."""
        rows, place, slopes = here.gradients(self.prior.sd)
        columns = np.zeros(slopes.shape[1], int)  # a parameter for each
        columns[place] = np.arange(len(place))
        residuals, sides, offset = here.residuals[rows], here.sides[rows], here.offset
        tm, topt = particle[self._pairs]
        gaps = tm - topt - GAP_KELVIN
        active, tied = residuals * sides >= 0, np.zeros(len(gaps), bool)
        # An exponential curves in proportion to its slope. At an optimum the forces on a parameter
        # balance its offset, which therefore foretells slopes that are not yet seen.
        least = 1 + damping * (np.abs(offset) + BASE_CURVATURE) + stiffness[self._group]
        compliance = 1 / least
        for attempt in range(5):
            # By Woodbury's identity, the system has a row for each residual, not each parameter.
            matrix = slopes if active.all() else slopes[active]
            scaled, count = matrix * compliance[columns], len(matrix)
            system = scaled @ matrix.T + np.eye(count)
            misses = residuals[active] - scaled @ offset[columns]
            if tied.any():  # Each pair of Tm and Topt that is held at its gap adds a row.
                pairs, ties = self._pairs[:, tied], TIE_WEIGHT * self._gap_slopes[:, tied]
                scaled_ties = ties * compliance[pairs]
                across = (scaled[:, place[pairs]] * ties).sum(axis=1)
                own = np.diag(1 + (scaled_ties * ties).sum(axis=0))
                system = np.block([[system, across], [across.T, own]])
                tie_misses = TIE_WEIGHT * gaps[tied] - (scaled_ties * offset[pairs]).sum(axis=0)
                misses = np.append(misses, tie_misses)
            forces = np.linalg.solve(system, misses)
            pull = offset + (forces[:count] @ matrix)[place]
            if tied.any():
                pull[pairs] += forces[count:] * ties
            step = -compliance * pull
            crossed = ~tied & (gaps + (self._gap_slopes * step[self._pairs]).sum(axis=0) < 0)
            woken = ~active & ((residuals + slopes @ step[columns]) * sides > 0)
            if attempt and not crossed.any() and not woken.any():
                break
            compliance = 1 / (least + damping * (np.abs(forces[:count]) @ np.abs(matrix))[place])
            tied, active = tied | crossed, active | woken
        return self.confine(particle + step * self.prior.sd, particle)

    def confine(self, particle: Floats, valid: Floats) -> Floats:
        """Part Tm from Topt by the shortest way, and take what is still amiss from `valid`."""
        (tm, topt), slopes = valid[self._pairs], self._gap_slopes
        least = (tm - topt - CLOSING_KELVIN).clip(GAP_KELVIN, NEAR_KELVIN)
        tm, topt = particle[self._pairs]
        lacking, total = np.maximum(topt - tm + least, 0), (slopes**2).sum(axis=0)
        share = lacking / np.where(total > 0, total, np.inf)
        particle[self._pairs] += share * slopes * np.abs(slopes)
        return np.where(self.prior.violations(particle), valid, particle)

    def promise(self, here: Linearised, there: Linearised) -> float:
        """The fall in cost that the linear model foresaw for this step."""
        move = (there.offset - here.offset) * self.prior.sd
        foreseen = here.counted(here.residuals + here.change(move))
        return here.cost - float(foreseen @ foreseen + there.offset @ there.offset)

    def adapt(
        self, here: Linearised, there: Linearised, damping: float, stiffness: Floats
    ) -> tuple[float, Floats]:
        """Learn from a step. Its error is laid on the enzymes whose gradients changed along it."""
        step = there.offset - here.offset
        move = step * self.prior.sd
        promised, gain = self.promise(here, there), here.cost - there.cost
        error, quality = promised - gain, gain / max(abs(promised), 1e-12)
        if gain > 0:
            stiffness = stiffness * (0.3 if quality > 0.5 else 0.8)
        culprit = 0.0  # the largest share of the error that one group explains
        if quality < 0.75 and error > 0:
            amounts = there.counted(there.residuals) * there.weights
            bends = np.bincount(self._group, (there.pull(amounts) - here.pull(amounts)) * move)
            blame = np.maximum(bends, 0)
            if blame.sum() < error / 2:  # a jump, at which the gradient may change either way
                blame = np.abs(bends)
            blame /= blame.sum() + 1e-12
            error = min(error, 2 * abs(promised))  # a blow-up must not freeze it
            stiffness = stiffness + 2 * error * blame / (np.bincount(self._group, step**2) + 1e-12)
            culprit = float(blame.max())
        if gain > 0:  # Nielsen's rule
            factor = np.clip(1 - (2 * min(quality, 1.0) - 1) ** 3, 1 / 3, 1.5)
            return max(LEAST_DAMPING, damping * factor), stiffness
        return damping * (3 - 2 * culprit), stiffness
