"""The protein that a culture would need to do what was observed.

Growth is flat at zero over most of the prior, and a chemostat's fluxes are flat wherever its pool
is slack. This quantity is flat nowhere, so a gradient method can start from it.
"""

from collections.abc import Iterator, Sequence
from math import inf, isfinite

import numpy as np

from etcmodel.evaluation.culture import FASTEST, MIN_GROWTH, Culture
from etcmodel.evaluation.readout import Readout
from etcmodel.evaluation.state import State
from etcmodel.parameters.traits import Demands
from solvers.formulations.lexicographic import lexicographic
from solvers.formulations.targets import locked
from solvers.problem import GROWTH, MAINTENANCE, SUBSTRATE
from solvers.program import Floats, SolverFailure

# On the least uptake exactly, a melted enzyme that saves a trace of substrate would be the need.
LEEWAY = 1e-4


class Needs:
    def __init__(self, culture: Culture, readouts: Sequence[Readout]) -> None:
        self._culture, self._readouts = culture, readouts
        self._floors: dict[int, tuple[float | None, State | None]] = {}

    def _least_substrate(
        self, k: int, log_burden: Floats, maintenance: float | None
    ) -> State | None:
        """With any amount of protein. Only capped enzymes and maintenance can change it."""
        culture = self._culture
        if k in self._floors and self._floors[k][0] == maintenance:
            return self._floors[k][1]
        capped = np.isfinite(culture.network.caps).any()
        condition = culture.dataset.conditions[k]
        (problem,) = culture.problems(log_burden[None] * capped, inf)
        state = lexicographic(problem, condition.dilution, maintenance)
        if not capped:
            self._floors[k] = maintenance, state
        return state

    def states(
        self, demands: Demands, targets: Floats, by_maintenance: bool
    ) -> Iterator[tuple[int, State | SolverFailure | None]]:
        """For each condition that has a finite target, by its position: the least-protein state."""
        culture, (log_burdens, pool, fluxes) = self._culture, demands
        maintenances = [None] * len(log_burdens) if fluxes is None else fluxes.tolist()
        asked = {
            k: wanted
            for k, readout in enumerate(self._readouts)
            if (wanted := {m: float(targets[r]) for r, m in readout.meters if isfinite(targets[r])})
        }
        on_floor: dict[
            int, State
        ] = {}  # the conditions whose target uptake is too low for any state
        for k in list(asked):
            try:
                if SUBSTRATE in asked[k]:
                    least = self._least_substrate(k, log_burdens[k], maintenances[k])
                    floor = inf if least is None else least[SUBSTRATE] * (1 + LEEWAY)
                    if least and floor > asked[k][SUBSTRATE]:
                        on_floor[k] = least
                    asked[k][SUBSTRATE] = max(asked[k][SUBSTRATE], floor)
            except SolverFailure as failure:
                del asked[k]
                yield k, failure
        problems = culture.problems(log_burdens[list(asked)], pool) if asked else ()
        for (k, wanted), problem in zip(asked.items(), problems, strict=True):
            dilution, maintenance = culture.dataset.conditions[k].dilution, maintenances[k]
            bounds = {meter: (value, value) for meter, value in wanted.items()}
            try:
                # A driver without a target stays where the particle puts it.
                if culture.chemostat:
                    uptake = wanted.get(SUBSTRATE)
                    if uptake is None:
                        state = lexicographic(problem, dilution, maintenance)
                        uptake = inf if state is None else state[SUBSTRATE] * (1 + LEEWAY)
                    bounds |= {**locked(dilution, maintenance), SUBSTRATE: (-inf, uptake)}
                else:
                    kept = {} if maintenance is None else {MAINTENANCE: (maintenance, maintenance)}
                    growth = wanted.get(GROWTH)
                    if growth is None:
                        state = problem.optimise(FASTEST, {**kept, GROWTH: (MIN_GROWTH, inf)})
                        growth = 0.0 if state is None else state[GROWTH] * (1 - 1e-7)
                    bounds |= {**kept, GROWTH: (max(growth, 0.0), inf)}
                state = problem.least_protein(bounds)
                if state and by_maintenance and k in on_floor:
                    rise = on_floor[k].gradient(SUBSTRATE, True)[-1]
                    state.per_maintenance[SUBSTRATE] = rise * (1 + LEEWAY)
                yield k, state
            except SolverFailure as failure:
                yield k, failure
