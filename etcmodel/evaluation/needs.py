"""The protein that a culture would need to do what was observed.

Growth is flat at zero over most of the prior, and a chemostat's fluxes are flat wherever its pool
is slack. This quantity is flat nowhere, so a gradient method can start from it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from etcmodel.evaluation.culture import Culture
from etcmodel.evaluation.readout import Readout
from etcmodel.evaluation.state import States
from etcmodel.evaluation.terms import Terms
from etcmodel.parameters.traits import Demands
from solvers.formulations import lexicographic
from solvers.problem import GROWTH, MAINTENANCE, PROTEIN, SUBSTRATE, ByCondition, FluxQuestion
from solvers.program import Floats, Indices

# On the least uptake exactly, a melted enzyme that saves a trace of substrate would be the need.
LEEWAY = 1e-4


class Need(NamedTuple):
    """The least-protein states of the conditions that were `asked` for by a finite target."""

    asked: NDArray[np.bool_]
    states: States
    raised: NDArray[np.bool_]  # where the target for uptake was below the least that any state has
    least_uptake: States | None

    def gradients(self, conditions: Indices) -> Floats:
        """Of the protein. Where the bound on uptake was raised to its least, it moves with that."""
        gradients = self.states.gradients(conditions, self._column(conditions, PROTEIN))
        if self.least_uptake is not None and (raised := self.raised[conditions]).any():
            at = conditions[raised]
            rise = self.least_uptake.gradients(at, self._column(at, SUBSTRATE)) * (1 + LEEWAY)
            gradients[raised] += self.states.uptake_prices(at)[:, None] * rise
        return gradients

    def _column(self, conditions: Indices, name: str) -> Indices:
        return np.full(len(conditions), self.states.column(name))


class Needs:
    def __init__(self, culture: Culture, readout: Readout) -> None:
        self._culture, self._readout = culture, readout
        self._conditions = culture.dataset.conditions
        self._dilution = np.array([condition.dilution for condition in self._conditions])
        self._remembered: tuple[bytes, States] | None = None

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_remembered": None}

    def _least_uptake(self, demands: Demands) -> States:
        """With any amount of protein. Only capped enzymes and maintenance can change it."""
        culture, (log_burdens, _, maintenance) = self._culture, demands
        capped = len(culture.engine.reduction.cone.capped) > 0
        key = b"" if maintenance is None else maintenance.tobytes()
        if capped or self._remembered is None or self._remembered[0] != key:
            question = lexicographic(self._dilution, maintenance)
            least = culture.ask(question, self._conditions, log_burdens * capped, np.inf)
            self._remembered = key, least
        return self._remembered[1]

    def solve(self, demands: Demands, terms: Terms, targets: Floats) -> Need:
        """`targets` has a value for each of the study's observations, or NaN to ask for nothing."""
        culture, maintenance = self._culture, demands.maintenance
        rows, conditions, columns = self._readout.fluxes
        given, level = np.isfinite(targets[rows]), np.full(len(terms), np.nan)
        asked = np.bincount(conditions[given], minlength=len(level)) > 0
        raised, least_uptake = np.zeros(len(level), bool), None

        # Only what the culture optimises is bounded here. `Routes` weighs the other fluxes.
        driver = SUBSTRATE if culture.chemostat else GROWTH
        given &= columns == list(culture.named_fluxes).index(driver)
        level[conditions[given]] = targets[rows[given]]
        bounds: dict[str, tuple[ByCondition, ByCondition]] = {}
        failures = {}
        unset = asked & np.isnan(level)
        if culture.chemostat and (targeted := asked & ~unset).any():
            least_uptake = self._least_uptake(demands)
            floor = np.where(least_uptake.found, least_uptake[SUBSTRATE] * (1 + LEEWAY), np.inf)
            raised, level = least_uptake.found & (floor > level), np.maximum(level, floor)
            failures = {k: why for k, why in least_uptake.failures.items() if targeted[k]}
        if unset.any():
            # Without a target, it stays where the particle puts it.
            question = culture.question(self._dilution, maintenance, "lexicographic")
            own = culture.answer(question, terms, unset)
            eased = own[driver] * (1 + LEEWAY if culture.chemostat else 1 - 1e-7)
            level = np.where(unset, eased, level)
            level[unset & ~own.found & culture.chemostat] = np.inf
            failures |= own.failures
        if culture.chemostat:
            bounds |= {GROWTH: (self._dilution, self._dilution), SUBSTRATE: (-np.inf, level)}
        else:
            bounds[GROWTH] = (np.maximum(level, 0.0), np.inf)
        if maintenance is not None:
            bounds[MAINTENANCE] = (maintenance, maintenance)

        states = culture.answer(FluxQuestion((), bounds), terms, asked)
        for k, failure in failures.items():
            states.put(k, failure)
        return Need(asked, states, raised, least_uptake)
