"""One dataset's experiment, simulated for a particle's burdens."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from etcmodel.evaluation.engine import Engine, EngineSpec, Problem, engine_class
from etcmodel.evaluation.settings import Settings
from etcmodel.evaluation.state import State
from etcmodel.network.network import NO_LIMIT, Flux
from etcmodel.parameters.traits import Demands
from etcmodel.status import Status
from etcmodel.study import Abundance, Condition, Dataset, Study
from solvers.formulations import FORMULATIONS, falls_short
from solvers.problem import GROWTH, MAINTENANCE, SUBSTRATE, Objective
from solvers.program import Floats, SolverFailure

MIN_GROWTH = 1e-7  # 1/h; anything slower is no growth
FASTEST = (Objective(GROWTH, maximise=True),)


@dataclass(slots=True, eq=False)
class Steady:
    """How a condition ended. There is a state only if the status is OPTIMAL or SHORTFALL."""

    status: Status
    state: State | None = None
    failure: SolverFailure | None = None


class Culture:
    """Log burdens are (condition, enzyme) arrays in the study's order of enzymes.

    `meters` are read besides the dataset's observables. `meter_of` gives each one's meter.
    """

    def __init__(
        self,
        study: Study,
        dataset: Dataset,
        settings: Settings | None = None,
        meters: Mapping[str, Flux] | None = None,
        counts: Counter[str] | None = None,
    ) -> None:
        self.study, self.dataset, self.settings = study, dataset, settings or Settings()
        self.counts = Counter[str]() if counts is None else counts
        self.chemostat = dataset.kind == "chemostat"
        self.network = dataset.network
        self.meters: dict[str, Flux] = {GROWTH: {self.network.growth: 1.0}}
        if dataset.maintenance:
            self.network = self.network.with_bounds({dataset.maintenance.reaction: (0.0, np.inf)})
            self.meters[MAINTENANCE] = {dataset.maintenance.reaction: 1.0}
        if self.chemostat:
            assert dataset.substrate is not None
            self.meters[SUBSTRATE] = dataset.substrate
        self.meter_of = {GROWTH: GROWTH}
        for name, flux in {**dataset.observables, **(meters or {})}.items():
            if not isinstance(flux, Abundance):
                same = (meter for meter, known in self.meters.items() if known == flux)
                self.meter_of[name] = next(same, f"flux {name}")
                self.meters[self.meter_of[name]] = flux
        position = {enzyme.id: e for e, enzyme in enumerate(study.enzymes)}
        self.enzymes = np.array([position[enzyme.id] for enzyme in self.network.enzymes], int)
        self._forced = bool((self.network.lower > 0).any() or (self.network.upper < 0).any())
        self._engines: dict[frozenset[int], Engine] = {}
        self.engine = self._engine(frozenset())

    def _engine(self, strict: frozenset[int]) -> Engine:
        if strict not in self._engines:
            if len(self._engines) > 16:
                self._engines = {frozenset(): self.engine}
            how = (self.settings, self.study.cache, self.counts)
            spec = EngineSpec(self.network, self.meters, strict, *how)
            self._engines[strict] = engine_class(self.settings, self.chemostat)(spec)
        return self._engines[strict]

    def demands(self, particle: Floats, conditions: Sequence[Condition]) -> Demands:
        """The burdens, pool and maintenance that a particle gives in these conditions."""
        celsius = [condition.celsius for condition in conditions]
        return self.study.space.traits(particle, celsius, self.dataset.name).demands(self.dataset)

    def log_burdens(self, particle: Floats, conditions: Sequence[Condition]) -> Floats:
        return self.demands(particle, conditions).log_burdens

    def pool(self, particle: Floats) -> float:
        """The protein available, in g/gDW."""
        return self.demands(particle, ()).pool

    def maintenance(self, celsius: float) -> float | None:
        """The flux that the dataset states, which a particle may scale."""
        return self.dataset.maintenance.flux(celsius) if self.dataset.maintenance else None

    def grow(self, particle: Floats, conditions: Sequence[Condition]) -> list[Steady]:
        """A particle's steady state in each condition."""
        return self.simulate(conditions, *self.demands(particle, conditions))

    def problems(self, log_burdens: Floats, pool: float) -> Iterator[Problem]:
        return self.engine.problems(log_burdens[:, self.enzymes], pool)

    def simulate(
        self,
        conditions: Sequence[Condition],
        log_burdens: Floats,
        pool: float,
        maintenance: Floats | None = None,
    ) -> list[Steady]:
        """Solve the conditions in turn. Without `maintenance`, it is what the dataset states."""
        stated = (self.maintenance(condition.celsius) for condition in conditions)
        fluxes = list(stated) if maintenance is None else maintenance.tolist()
        results = []
        # Batch cultures take fewer pivots from hot to cold, and chemostats from cold to hot.
        order = slice(None, None, 1 if self.chemostat else -1)
        problems = self.problems(log_burdens[order], pool)
        for k, problem in zip(range(len(conditions))[order], problems, strict=True):
            try:
                steady = self._solve(problem, conditions[k], fluxes[k])
                # Bounds that stand for "none" become real ones if an answer passes them.
                strict = frozenset[int]()
                while passed := self._passed_limits(steady.state) - strict:
                    strict |= passed
                    (again,) = self._engine(strict).problems(
                        log_burdens[[k]][:, self.enzymes], pool
                    )
                    steady = self._solve(again, conditions[k], fluxes[k])
                if steady.state and steady.state[GROWTH] > 0.999 * NO_LIMIT:
                    raise SolverFailure("growth is unbounded: no protein or flux limits it")
            except SolverFailure as failure:
                steady = Steady(Status.FAILED, failure=failure)
            results.append(steady)
        return results[order]

    def _passed_limits(self, state: State | None) -> frozenset[int]:
        if state is None or not state.may_pass_limits():
            return frozenset()
        flux, network = state.fluxes(), self.network
        outside = (flux > network.upper) | (flux < network.lower)
        return frozenset(np.flatnonzero(outside & (np.abs(flux) > NO_LIMIT)).tolist())

    def _solve(self, problem: Problem, condition: Condition, maintenance: float | None) -> Steady:
        if self.chemostat:
            formulation = FORMULATIONS[self.settings.formulation]
            found = formulation(problem, condition.dilution, maintenance, self.settings.slack)
            if found is not None:
                short = falls_short(found, condition.dilution, maintenance)
                return Steady(Status.SHORTFALL if short else Status.OPTIMAL, cast(State, found))
        else:
            bounds = {GROWTH: (MIN_GROWTH, np.inf)}
            if maintenance is not None:
                bounds[MAINTENANCE] = (maintenance, maintenance)
            if (state := problem.optimise(FASTEST, bounds)) and state[GROWTH] >= MIN_GROWTH:
                return Steady(Status.OPTIMAL, state)
        if self._forced and problem.optimise(FASTEST, {GROWTH: (0.0, np.inf)}) is None:
            return Steady(Status.INFEASIBLE)
        return Steady(Status.WASHOUT if self.chemostat else Status.NO_GROWTH)
