"""What one member of the ensemble minimises, and the stand-ins that lead it there.

A member follows two kinds of residual. One is a measurement's own. The other is ln(protein that
the culture would need to do what was measured / pool), which has a gradient even where the
predictions have none. Each stage chooses its own mixture of the two. Fluxes other than the one that
a culture optimises have a third kind: see `routes`.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from etcmodel.evaluation.outcomes import Outcomes
from etcmodel.inference.gauss_newton.layout import OUTLIER, Layout
from etcmodel.inference.gauss_newton.linearised import Linearised, has_gradient
from etcmodel.inference.gauss_newton.routes import on_routes, towards_routes
from etcmodel.parameters.kcats import LN_KCAT
from etcmodel.prior import Prior
from etcmodel.status import Status
from solvers.program import Floats

FREE_UPTAKE = 100.0  # mmol/gDW/h, more than any culture could use
WASHOUT_MARGIN = 0.1  # in ln(protein): how far past the pool a measured washout is aimed for

Mask = NDArray[np.bool_]


class Stage(IntEnum):
    """Which residuals a member follows. Checkpoints store these numbers."""

    APPROACH = 0  # ln(protein needed to do what was measured / pool), which is flat nowhere
    REFINE = 1  # the measurements themselves
    REROUTE = 2  # the same, with the routes of chemostats, which most members do not need
    DONE = 3


class _Evaluated(NamedTuple):
    """A member's evaluation, with an entry for each observation."""

    misfits: Floats  # in standard deviations
    protein: Floats  # ln(protein needed / pool), and zero where that is not `known`
    known: Mask
    washout: Mask  # the model washes out
    to_washout: Mask  # the measurements show a washout, and the protein is to lead there
    flat: Mask  # the prediction has no gradient


class _Followed(NamedTuple):
    """The residuals of one stage."""

    measurements: Mask  # those that count directly
    by_protein: Mask  # those whose condition's protein counts, with these three:
    protein: Floats
    weights: Floats
    sides: Floats  # as in `Linearised`


class MemberObjective:
    """‖(prediction − data) / σ‖² + ‖(θ − anchor) / prior sd‖².

    The anchor is a draw from the prior, and the data are the measurements with noise added.
    """

    def __init__(self, prior: Prior, layout: Layout, rng: np.random.Generator) -> None:
        self.layout, self.anchor = layout, prior.draw(rng, 1)[0]
        self._scale = np.where(prior.sd > 0, prior.sd, np.inf)
        self.data = layout.likelihood.draw(layout.observed, rng)
        # A culture that grows at zero needs no protein for growth, which would say nothing.
        self._goals = np.where(layout.driver, np.maximum(self.data, layout.sd / 2), np.nan)
        self._goals[layout.washed_out & layout.driver] = FREE_UPTAKE
        # A normal error is a uniform one whose half-width has a χ distribution of three degrees.
        noise = (self.data - layout.observed) / layout.sd
        self._half_widths = np.sqrt(noise**2 + rng.chisquare(2, len(noise)))
        # About d(residual) / d ln(protein): growth is proportional to 1 / protein, and uptake rises
        # from its least to its most as the protein needed changes about e-fold.
        reach = np.where(layout.chemostat, layout.most_uptake * layout.running, self._goals)
        self._protein_weights = np.where(layout.washed_out, 20.0, reach / layout.sd + 1)
        stopped = layout.washed_out | (~layout.chemostat & (self.data < layout.sd))
        self._sides = layout.at_best_yield.astype(float) - stopped
        # Growth below a limit asks only that the pool be too small for more, and the reverse.
        limit = ~layout.chemostat & (layout.likelihood.side != 0)
        self._sides[limit] = -layout.likelihood.side[limit]
        # Thermal parameters seldom change a chemostat's route, but kcats do at nearly every step.
        self._always_routed = ~layout.chemostat | prior.sd[prior.where(LN_KCAT)].any()
        self._targets: dict[Stage, Floats] = {}

    def offset(self, particle: Floats) -> Floats:
        return (particle - self.anchor) / self._scale

    def misfits(self, outcomes: Outcomes) -> Floats:
        return self.layout.likelihood.residuals(
            outcomes.predicted[0], outcomes.status[0], self.data
        )

    def cost(self, particle: Floats, outcomes: Outcomes) -> float:
        return float((self.misfits(outcomes) ** 2).sum() + (self.offset(particle) ** 2).sum())

    def targets(self, stage: Stage) -> Floats:
        """What to ask of the evaluator. Each condition without a target saves it a solve."""
        if stage not in self._targets:
            layout, targets, sigmas = self.layout, self._goals, self._half_widths
            if stage != Stage.APPROACH:
                targets = np.where(layout.chemostat, targets, np.nan)
                targets, sigmas = np.where(layout.ceiling, self.data, targets), OUTLIER
            routed = layout.with_fluxes & (self._always_routed | (stage == Stage.REROUTE))
            routed &= ~layout.washed_out & ~layout.ceiling
            # Routes are compared at the growth or uptake that was measured with the other fluxes.
            level = np.maximum(layout.observed, layout.sd / 2)
            near = np.where(layout.driver, level, layout.observed + sigmas * layout.sd)
            self._targets[stage] = np.where(routed, near, targets)
        return self._targets[stage]

    def off_route(self, outcomes: Outcomes) -> bool:
        """Whether a chemostat that fills its pool has a flux that noise cannot explain."""
        layout = self.layout
        assert outcomes.jacobian is not None
        limited = layout.first[has_gradient(outcomes.jacobian[0]) & ~layout.ceiling]
        running = layout.chemostat & ~layout.washed_out & np.isin(layout.first, limited)
        return bool((np.abs(self.misfits(outcomes)) > OUTLIER)[layout.flux & running].any())

    def linearise(self, stage: Stage, particle: Floats, outcomes: Outcomes) -> Linearised:
        """The residuals that a stage follows at this particle."""
        layout, at = self.layout, self._evaluated(outcomes)
        followed = self._approach(at) if stage == Stage.APPROACH else self._refine(at)
        slopes = layout.likelihood.slopes(outcomes.predicted[0], self.data)
        direct = np.array([at.misfits, slopes]) * followed.measurements
        by_row = np.array([followed.weights * followed.protein, followed.weights, followed.sides])
        by_protein = np.where(followed.by_protein, by_row, 0.0)
        if (routed := layout.flux & at.known).any():
            extra = at.protein[routed]
            direct[:, routed], by_protein[:, routed] = (
                towards_routes(extra)
                if stage == Stage.APPROACH
                else on_routes(extra, at.misfits[routed], slopes[routed])
            )
        assert outcomes.jacobian is not None and outcomes.protein_jacobian is not None
        return Linearised(
            self.offset(particle),
            np.concatenate([direct[0], by_protein[0]]),
            np.concatenate([direct[1], by_protein[1]]),
            np.concatenate([np.zeros(len(slopes)), by_protein[2]]),
            (outcomes.jacobian[0], outcomes.protein_jacobian[0]),
        )

    def _evaluated(self, outcomes: Outcomes) -> _Evaluated:
        assert outcomes.protein is not None and outcomes.jacobian is not None
        layout, misfits = self.layout, self.misfits(outcomes)
        known, washout = np.isfinite(outcomes.protein[0]), outcomes.status[0] == Status.WASHOUT
        # Fluxes rise all the way to a washout, so only the protein can lead into one. That is done
        # only if zeros would fit far better: faint measurements may just be imprecise.
        gains = (misfits**2 - (self.data / layout.sd) ** 2) * ~layout.ceiling
        better = np.bincount(layout.first, gains)[layout.first] > OUTLIER**2
        led = np.isin(layout.first, layout.first[known])
        to_washout = layout.washed_out & led & (better | washout)
        protein = np.where(known, outcomes.protein[0], 0.0) - WASHOUT_MARGIN * to_washout
        flat = ~has_gradient(outcomes.jacobian[0])
        return _Evaluated(misfits, protein, known, washout, to_washout, flat)

    def _approach(self, at: _Evaluated) -> _Followed:
        """The protein wherever it is known, and the measurements elsewhere."""
        layout = self.layout
        by_protein = at.known & layout.driver & (at.to_washout | ~layout.washed_out)
        led = np.isin(layout.first, layout.first[at.known])
        measurements = ~led & ~layout.ceiling
        return _Followed(measurements, by_protein, at.protein, self._protein_weights, self._sides)

    def _refine(self, at: _Evaluated) -> _Followed:
        """The measurements, with the protein's help where a chemostat's fluxes are flat.

        There it leads out of a washout, or towards a full pool if the fluxes ask for that.
        Otherwise it only keeps the member from washing out.
        """
        layout = self.layout
        _, by_protein, protein, weights, sides = self._approach(at)
        measurements = ~at.to_washout
        by_protein &= layout.chemostat & (
            at.to_washout | (at.flat & (layout.running | ~at.washout))
        )
        missed = np.sqrt(np.bincount(layout.first, at.misfits**2 * ~layout.ceiling))[layout.first]
        fits = ((at.misfits >= 0) | (missed < OUTLIER)) & ~at.washout
        # All that a flat condition misses is laid on the protein, until it is led out.
        weights = np.where(measurements & ~fits, missed / WASHOUT_MARGIN, weights)
        sides = np.where(measurements, fits, sides)
        return _Followed(measurements, by_protein, protein, weights, sides)
