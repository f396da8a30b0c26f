"""The enzymes whose change raises one particle's growth most, without trying every one.

Growth never falls when a burden does, so relieving a whole group at once bounds the gain of each
enzyme in it. A group whose bound is below the fifth best gain is dropped, and the others are split.
Control coefficients only order the search: they are zero for an enzyme so burdened that its route
is avoided, which may be the best of all to rescue.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from etcmodel.analysis.cultures import batch_culture, growth_rates
from etcmodel.analysis.enzymes.ranking import TOP
from etcmodel.evaluation.culture import Steady
from etcmodel.evaluation.simulator import Simulator
from etcmodel.evaluation.state import BY_BURDEN
from etcmodel.study import Condition
from solvers.problem import GROWTH
from solvers.program import Floats, Indices

CHANGES = {"tm": (1.0, 0.0, 0.0), "tm-topt": (1.0, 1.0, 0.0), "burden": None}  # per K of shift
LARGEST_SHIFT = 100.0  # K
LEAST_GAIN = 1e-6  # 1/h
BRANCHES = 3


@dataclass(frozen=True)
class EnzymeChange:
    """`kept` are the enzymes that have been changed already, by their place in the study."""

    dataset: str
    celsius: float
    change: str
    shift: float
    kept: tuple[int, ...] = ()
    medium: str = ""


class _ChangedCulture:
    def __init__(self, trial: EnzymeChange, simulator: Simulator, particle: Floats) -> None:
        self.culture = culture = batch_culture(simulator, trial.dataset)
        self._at = [Condition(trial.celsius, 0.0, trial.medium)]
        traits = simulator.study.space.traits(particle, [trial.celsius], trial.dataset)
        (self.original,), self._pool, self._maintenance = traits.demands(culture.dataset)
        self.after = np.zeros_like(self.original) - traits.log_kcat  # as at the optimum
        if (direction := CHANGES[trial.change]) is not None:
            (self.after,) = traits.moved(trial.shift * np.array(direction)).log_burdens
        self.now = self.original.copy()
        self.now[list(trial.kept)] = self.after[list(trial.kept)]

    def solve(self, groups: Sequence[Indices | list[int]]) -> list[Steady]:
        """With each of these groups of enzymes changed."""
        log_burdens = np.tile(self.now, (len(groups), 1))
        for row, group in zip(log_burdens, groups, strict=True):
            row[group] = self.after[group]
        maintenance = None if self._maintenance is None else self._maintenance.repeat(len(groups))
        return self.culture.simulate(self._at * len(groups), log_burdens, self._pool, maintenance)


def growth_with(
    trial: EnzymeChange, enzymes: Indices, simulator: Simulator, particle: Floats
) -> Floats:
    """Growth with the kept changes only, and then with each of these enzymes changed as well."""
    return growth_rates(
        _ChangedCulture(trial, simulator, particle).solve([[], *([e] for e in enzymes)])
    )


def leading_gains(
    trial: EnzymeChange, candidates: Indices, simulator: Simulator, particle: Floats
) -> Floats:
    """A gain for each of the study's enzymes: exact for the best five, and exact or zero otherwise.

    All are NaN if a solve that the ranking needs has failed.
    """
    changed = _ChangedCulture(trial, simulator, particle)
    gains, failed = np.zeros(len(changed.now)), np.full(len(changed.now), np.nan)
    (start,) = changed.solve([[]])
    if start.failure:
        return failed
    base, promise = growth_rates([start])[0], np.zeros(len(gains))
    relief = np.maximum(changed.now - changed.after, 0)
    if start.state:
        promise[changed.culture.enzymes] = -start.state.gradient(GROWTH)[BY_BURDEN]
        promise *= -np.expm1(-relief)
    helped = np.intersect1d(candidates[relief[candidates] > 0], changed.culture.enzymes)
    order = helped[np.lexsort((-relief[helped], -promise[helped]))]
    used = int((promise[order] > 0).sum())
    # The most promising alone, the others that are in use in doubling groups, the unused together.
    cuts = [*range(1, TOP), *(TOP - 1 + 2**k for k in range(32))]
    groups = [g for g in np.split(order, [*(c for c in cuts if c < used), used]) if len(g)]
    while groups:
        bounds = growth_rates(changed.solve(groups)) - base
        for group, bound in zip(groups, bounds, strict=True):
            if len(group) == 1:
                if np.isnan(bound):
                    return failed
                gains[group] = max(bound, 0.0)
        floor = max(LEAST_GAIN, np.sort(gains)[-TOP:][0] * (1 - 1e-7))
        groups = [
            part
            for group, bound in zip(groups, bounds, strict=True)
            if len(group) > 1 and not bound < floor  # a failed solve bounds nothing
            for part in np.array_split(group, min(BRANCHES, len(group)))
        ]
    return gains
