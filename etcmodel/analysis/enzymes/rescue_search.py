"""The enzymes whose change raises one particle's growth most, without trying every one.

Growth never falls when a burden does, so relieving a whole group at once bounds the gain of each
enzyme in it. A group whose bound is below the fifth best gain is dropped, and the others are split.
Control coefficients only order the search: they are zero for an enzyme so burdened that its route
is avoided, which may be the best of all to rescue.

The same holds for the most product at a fixed growth rate, and for candidates that are several
enzymes, such as those of a metabolic step.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import scipy.sparse as sp

from etcmodel.analysis.cultures import batch_culture
from etcmodel.analysis.envelope import FASTEST_SHARE, PRODUCT, at_growth, picked, readings
from etcmodel.analysis.enzymes.ranking import TOP
from etcmodel.analysis.scenario import SentCulture
from etcmodel.evaluation.culture import Culture
from etcmodel.evaluation.simulator import Simulator
from etcmodel.evaluation.state import BY_BURDEN, States
from etcmodel.parameters.traits import Demands
from etcmodel.study import Condition
from solvers.problem import GROWTH
from solvers.program import Floats, Indices
from solvers.units import MIN_GROWTH

SHIFTED = {"tm": (1.0, 0.0, 0.0), "tm-topt": (1.0, 1.0, 0.0)}  # per K of shift
CHANGES = (*SHIFTED, "burden", "kcat")
FOLD = 2.0
LEAST_GAIN = 1e-6  # 1/h, or mmol/gDW/h of a product
BRANCHES = 3


@dataclass(frozen=True)
class EnzymeChange:
    """A change that any enzyme could be given, and the culture in which it is to help.

    `kept` are the enzymes that have been changed already, by their place in the study. With a
    `producer`, the aim is its product's rate while it grows at `growth_share` of today's rate.
    `candidates` is a (candidate, enzyme) matrix of ones. Without it each enzyme is a candidate.
    """

    dataset: str
    celsius: float
    change: str
    shift: float
    kept: tuple[int, ...] = ()
    medium: str = ""
    fold: float = FOLD
    producer: SentCulture | None = None
    growth_share: float = 0.0
    candidates: sp.csr_array | None = field(default=None, compare=False)

    def culture(self, simulator: Simulator) -> Culture:
        if self.producer:
            return self.producer.first_copy(simulator)
        return batch_culture(simulator, self.dataset)

    def aim(self, culture: Culture) -> str:
        """The name by which a state reads what is to be raised."""
        return culture.row_name_of[PRODUCT if self.producer else GROWTH]

    def conditions(self, count: int) -> list[Condition]:
        """The culture's condition, `count` times. A producer's network has its medium already."""
        return [Condition(self.celsius, 0.0, "" if self.producer else self.medium)] * count

    def demands(self, culture: Culture, particle: Floats) -> tuple[Demands, Floats]:
        """A particle's demands as they are, and each enzyme's log burden once it is changed."""
        traits = culture.study.space.traits(particle, [self.celsius], self.dataset)
        demands = traits.demands(culture.dataset)
        if self.change in SHIFTED:
            (after,) = traits.moved(self.shift * np.array(SHIFTED[self.change])).log_burdens
        elif self.change == "kcat":
            after = demands.log_burdens[0] - np.log(self.fold)
        else:
            after = np.zeros_like(demands.log_burdens[0]) - traits.log_kcat  # as at the optimum
        return demands, after

    def held_growth(self, culture: Culture, today: Demands) -> float:
        """The rate at which a producer grows: a trace at least, unless its share is zero."""
        if not self.producer or not self.growth_share:
            return 0.0
        (fastest,) = readings(culture.solve(self.conditions(1), [today]).states, GROWTH)
        return float(np.maximum(min(self.growth_share, FASTEST_SHARE) * fastest, MIN_GROWTH))

    def solve(self, culture: Culture, demands: Demands, held: float) -> tuple[Floats, States]:
        """The aim's highest value for each row of burdens, with NaN where the solver failed."""
        count = len(demands.log_burdens)
        if self.producer:
            states = at_growth(culture, demands, np.full(count, held))
        else:
            states = culture.solve(self.conditions(count), [demands]).states
        return readings(states, self.aim(culture)) + 0 * held, states


class _ChangedCulture:
    def __init__(self, trial: EnzymeChange, simulator: Simulator, particle: Floats) -> None:
        self._trial, self.culture = trial, trial.culture(simulator)
        self._today, self.after = trial.demands(self.culture, particle)
        self._held = trial.held_growth(self.culture, self._today)
        self.now = self._today.log_burdens[0].copy()
        self.now[list(trial.kept)] = self.after[list(trial.kept)]
        self._relieved = np.minimum(self.now, self.after)

    def solve(self, groups: Sequence[Indices | list[int]]) -> tuple[Floats, States]:
        """Solves once for each group of candidates, with that group changed.

        A group of several has to give an upper bound, so changes that would harm are left out.
        """
        demands, of = picked(self._today, np.zeros(len(groups), int)), self._trial.candidates
        for row, group in zip(demands.log_burdens, groups, strict=True):
            enzymes = group if of is None else _enzymes_in(of, group)
            row[:] = self.now
            row[enzymes] = (self.after if len(group) == 1 else self._relieved)[enzymes]
        return self._trial.solve(self.culture, demands, self._held)


def _enzymes_in(candidates: sp.csr_array, group: Indices | list[int]) -> Indices:
    """The enzymes of these candidates. Indexing the matrix would take longer than the solve."""
    chosen = np.zeros(candidates.shape[0], bool)
    chosen[group] = True
    return np.asarray(candidates.indices[chosen.repeat(np.diff(candidates.indptr))])


def growth_with(
    trial: EnzymeChange, candidates: Indices, simulator: Simulator, particle: Floats
) -> Floats:
    """The aim with the kept changes only, and then with each of these candidates changed too."""
    return _ChangedCulture(trial, simulator, particle).solve([[], *([c] for c in candidates)])[0]


def leading_gains(
    trial: EnzymeChange, candidates: Indices, simulator: Simulator, particle: Floats
) -> Floats:
    """A gain for each of the trial's candidates: exact for the best five of those that are given,
    and exact or zero otherwise. All are NaN if a solve that the ranking needs has failed.
    """
    changed = _ChangedCulture(trial, simulator, particle)
    present = changed.culture.enzymes
    relief, promise = np.zeros((2, len(changed.now)))
    relief[present] = np.maximum(changed.now - changed.after, 0)[present]
    (base,), start = changed.solve([[]])
    if state := start.state(0):
        promise[present] = -state.gradient(trial.aim(changed.culture))[BY_BURDEN]
        promise *= -np.expm1(-relief)
    if trial.candidates is not None:
        relief, promise = trial.candidates @ relief, trial.candidates @ promise
    gains, failed = np.zeros(len(relief)), np.full(len(relief), np.nan)
    if np.isnan(base):
        return failed
    helped = np.sort(candidates[relief[candidates] > 0])
    order = helped[np.lexsort((-relief[helped], -promise[helped]))]
    used = int((promise[order] > 0).sum())
    # The most promising alone, the others that are in use in doubling groups, the unused together.
    cuts = [*range(1, TOP), *(TOP - 1 + 2**k for k in range(32))]
    groups = [g for g in np.split(order, [*(c for c in cuts if c < used), used]) if len(g)]
    while groups:
        bounds = changed.solve(groups)[0] - base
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
