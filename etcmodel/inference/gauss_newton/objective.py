"""What one member of the ensemble minimises, and the stand-ins that lead it there."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etcmodel.evaluation.outcomes import Outcomes, Status
from etcmodel.evaluation.scores import residuals
from etcmodel.prior import Prior
from etcmodel.thermal import ZERO_CELSIUS
from solvers.errors import EtcflowError
from solvers.program import Floats

OUTLIER = 3.0  # standard deviations by which a flux must be off to suggest another route
FREE_UPTAKE = 100.0  # mmol/gDW/h, more than any culture could use
BRINK = 0.1  # in ln(protein): how far past its edge a washout is aimed for
TIE = 2e-3  # the share of the pool by which a new route is made cheaper than the old one


class Stage(IntEnum):
    """Which residuals a member follows. Checkpoints store these numbers."""

    APPROACH = 0  # ln(protein needed to do what was measured / pool), which is flat nowhere
    REFINE = 1  # the measurements themselves
    REROUTE = 2  # the extra protein that a measured flux would cost: routes change by jumps
    DONE = 3


class Layout:
    """The observations as arrays, and their grouping into conditions."""

    def __init__(self, observations: pd.DataFrame) -> None:
        self.observed = observations["observed"].to_numpy(float)
        self.sd = observations["sd"].to_numpy(float)
        if len(wrong := observations[~((self.sd > 0) & np.isfinite(self.sd + self.observed))]):
            row = wrong.iloc[0]
            raise EtcflowError(
                f"gauss-newton needs a value and a positive standard deviation for every "
                f"measurement, but {row['observable']} in {row['dataset']} at "
                f"{row['temperature']:g} °C is {row['observed']:g} ± {row['sd']:g}"
            )
        self.ceiling = observations["ceiling"].to_numpy(bool)
        self.driver = observations["driver"].to_numpy(bool)
        self.flux = ~self.ceiling & ~self.driver
        self.chemostat = observations["dilution"].to_numpy() > 0
        groups = observations.groupby(["dataset", "temperature", "dilution"]).ngroup().to_numpy()
        self.first = np.unique(groups, return_index=True)[1][groups]  # row of the same condition
        alive = ~self.ceiling & (np.abs(self.observed) > OUTLIER * self.sd)
        celsius = observations["temperature"].to_numpy(float)
        self.hottest_kelvin = ZERO_CELSIUS + celsius[alive].max(initial=celsius.min())  # with life
        # How clearly a chemostat's fluxes differ from the zeros of a washout, as a mean square.
        squares = pd.Series((self.observed / self.sd) ** 2).mask(self.ceiling)
        signal = squares.groupby(groups).transform("mean").to_numpy()
        self.washed_out = self.chemostat & (signal < 2)
        self.running = self.chemostat & (signal > 4)
        uptakes = observations["observed"].where(self.running & self.driver)
        by_dataset, dilution = observations["dataset"], observations["dilution"]
        self.most_uptake = uptakes.groupby(by_dataset).transform("max").fillna(0).to_numpy()
        # A chemostat at about the best yield seen says only that the pool suffices.
        least = (uptakes / dilution).groupby(by_dataset).transform("min") * dilution
        self.thrifty = (uptakes < least + OUTLIER * self.sd).to_numpy()


@dataclass(frozen=True, eq=False)
class Linearised:
    """Residuals at a point: one for each observation's prediction, then one for each one's protein.

    A residual is `weights` times a quantity whose derivatives are that row of `jacobians`. It
    counts only while it has the sign of its entry in `sides`, or always if that is zero.
    """

    offset: Floats  # from the member's own prior draw, in prior standard deviations
    residuals: Floats
    weights: Floats
    sides: Floats
    jacobians: tuple[Any, Any]  # sparse, each (observation, parameter)

    def counted(self, values: Floats) -> Floats:
        return np.where(values * self.sides < 0, 0.0, values)

    @property
    def cost(self) -> float:
        return float((self.counted(self.residuals) ** 2).sum() + self.offset @ self.offset)

    def change(self, move: Floats) -> Floats:
        """Of the residuals, to first order."""
        return self.weights * np.concatenate([matrix @ move for matrix in self.jacobians])

    def pull(self, amounts: Floats) -> Floats:
        """The sum of the Jacobians' rows, each times its amount."""
        predicted, protein = np.split(amounts, 2)
        return self.jacobians[0].T @ predicted + self.jacobians[1].T @ protein

    def rows(self) -> tuple[NDArray, Floats]:
        """The residuals that have a gradient, and those gradients as a dense matrix."""
        used = np.split(self.weights != 0, 2)
        found = [np.flatnonzero(u & _filled(m)) for u, m in zip(used, self.jacobians, strict=True)]
        dense = np.vstack(
            [m[rows].toarray() for m, rows in zip(self.jacobians, found, strict=True)]
        )
        rows = np.concatenate([found[0], found[1] + len(used[0])])
        return rows, dense * self.weights[rows, None]


def _filled(matrix: Any) -> NDArray[np.bool_]:
    return np.diff(matrix.indptr) > 0


class Objective:
    """‖(prediction − data) / σ‖² + ‖(θ − anchor) / prior sd‖².

    The anchor is a draw from the prior, and the data are the measurements with noise added.
    """

    def __init__(self, prior: Prior, layout: Layout, rng: np.random.Generator) -> None:
        self.layout, self.anchor = layout, prior.draw(rng, 1)[0]
        self._scale = np.where(prior.sd > 0, prior.sd, np.inf)
        noise = layout.sd * rng.standard_normal(len(layout.sd))
        self.data = layout.observed + noise
        self.data[layout.ceiling] = layout.observed[layout.ceiling] * 10 ** noise[layout.ceiling]
        # A culture that grows at zero needs no protein for growth, which would say nothing.
        self._goals = np.where(layout.driver, np.maximum(self.data, layout.sd / 2), np.nan)
        self._goals[layout.washed_out & layout.driver] = FREE_UPTAKE
        # About d(residual) / d ln(protein): growth is proportional to 1 / protein, and uptake rises
        # from its least to its most as the protein needed changes about e-fold.
        reach = np.where(layout.chemostat, layout.most_uptake * layout.running, self._goals)
        self._protein_weights = np.where(layout.washed_out, 20.0, reach / layout.sd + 1)
        stopped = layout.washed_out | (~layout.chemostat & (self.data < layout.sd))
        self._sides = layout.thrifty.astype(float) - stopped

    def offset(self, particle: Floats) -> Floats:
        return (particle - self.anchor) / self._scale

    def misfits(self, predicted: Floats) -> Floats:
        return residuals(predicted, self.data, self.layout.ceiling) / self.layout.sd

    def cost(self, particle: Floats, predicted: Floats) -> float:
        return float((self.misfits(predicted) ** 2).sum() + (self.offset(particle) ** 2).sum())

    def targets(self, stage: Stage, forced: Floats) -> Floats:
        """What to ask of the evaluator. Each condition without a target saves it a solve."""
        layout = self.layout
        if stage == Stage.APPROACH:
            return self._goals
        targets = np.where(
            layout.ceiling, self.data, np.where(layout.chemostat, self._goals, np.nan)
        )
        if stage == Stage.REROUTE:
            targets[layout.driver] = np.nan
            targets[layout.flux] = forced
        return targets

    def detours(self, outcomes: Outcomes) -> Floats:
        """Values to force on the fluxes that seem to take the wrong route, and NaN for the rest."""
        layout, predicted = self.layout, outcomes.predicted[0]
        assert outcomes.jacobian is not None
        limited = np.isin(
            layout.first, layout.first[_filled(outcomes.jacobian[0]) & ~layout.ceiling]
        )
        errors = np.abs(self.misfits(predicted)) * (layout.flux & limited & ~layout.washed_out)
        worst = np.zeros(len(errors))
        np.maximum.at(worst, layout.first, errors)
        chosen = (errors > OUTLIER) & (errors == worst[layout.first])
        # A noisy value may be out of reach, but one halfway between two routes is not.
        return np.where(chosen, (predicted + self.data) / 2, np.nan)[layout.flux]

    def linearise(
        self, stage: Stage, forced: Floats, particle: Floats, outcomes: Outcomes
    ) -> Linearised:
        layout, predicted = self.layout, outcomes.predicted[0]
        assert outcomes.jacobian is not None and outcomes.protein_jacobian is not None
        assert outcomes.protein is not None
        protein, misfits = outcomes.protein[0], self.misfits(predicted)
        known = np.isfinite(protein)
        empty = outcomes.status[0] == Status.WASHOUT
        # Fluxes rise all the way to a washout, so only the protein can lead into one. That is done
        # only if zeros would fit far better: faint measurements may just be imprecise.
        gains = (misfits**2 - (self.data / layout.sd) ** 2) * ~layout.ceiling
        better = np.bincount(layout.first, gains)[layout.first] > OUTLIER**2
        emptying = layout.washed_out & known & (better | empty)
        protein = np.where(known, protein, 0.0) - BRINK * emptying
        weights, sides = self._protein_weights, self._sides
        guided = known & layout.driver & (emptying | ~layout.washed_out)
        if stage == Stage.APPROACH:
            direct = ~known & ~layout.ceiling
        elif stage == Stage.REFINE:
            # Where a chemostat's fluxes are flat, its protein leads out of washout, or towards a
            # full pool if the uptake asks for that; otherwise it only warns of the pool's edge.
            direct = ~emptying
            guided &= emptying | (~_filled(outcomes.jacobian[0]) & (layout.running | ~empty))
            content = (misfits > -OUTLIER) & ~empty
            gentle = np.minimum(weights, 2 * np.abs(misfits) + 1)
            weights = np.where(direct & ~content, gentle, weights)
            sides = np.where(direct, content, sides)
        else:
            asked = np.zeros_like(known)
            asked[layout.flux] = np.isfinite(forced)
            direct, guided = ~layout.flux, known & asked & (np.abs(misfits) > OUTLIER)
            # A cost in proportion to the extra protein, whose Newton step goes past the tie.
            extra = np.maximum(protein, 0) + TIE
            protein, weights = 2 * extra, 1 / np.sqrt(TIE * extra)
            sides = np.ones(len(known))
        slopes = direct / layout.sd
        over = layout.ceiling & (misfits > 0)
        slopes[over] /= np.log(10) * predicted[over]
        slopes[layout.ceiling & ~over] = 0.0
        # The evaluator puts a condition's protein gradient in the row of its first observation.
        by_protein = np.zeros((3, len(known)))
        by_row = np.array([weights * protein, weights, sides])
        by_protein[:, layout.first[guided]] = by_row[:, guided]
        return Linearised(
            self.offset(particle),
            np.concatenate([misfits * direct, by_protein[0]]),
            np.concatenate([slopes, by_protein[1]]),
            np.concatenate([np.zeros(len(known)), by_protein[2]]),
            (outcomes.jacobian[0], outcomes.protein_jacobian[0]),
        )
