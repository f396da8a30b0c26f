"""One dataset's experiment, simulated for a particle's burdens."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from etcmodel.evaluation.engine import Engine, EngineSpec, Problem, one_at_a_time
from etcmodel.evaluation.engines import make_engine
from etcmodel.evaluation.settings import Settings
from etcmodel.evaluation.state import State, States
from etcmodel.evaluation.terms import Terms, alike_media, terms
from etcmodel.network.network import NO_LIMIT, Flux
from etcmodel.parameters.traits import Demands
from etcmodel.status import Status
from etcmodel.study import Abundance, Condition, Dataset, Study
from solvers.errors import EtcflowError, unknown
from solvers.formulations import QUESTIONS, three_stage
from solvers.formulations.targets import SHORTFALL, targets
from solvers.problem import GROWTH, MAINTENANCE, SUBSTRATE, ByCondition, FluxQuestion, Objective
from solvers.program import Floats, Indices, SolverFailure
from solvers.units import MIN_GROWTH

FASTEST = (Objective(GROWTH, maximise=True),)
USUAL = Condition(30.0, 0.1)  # for a dataset that has no conditions of its own


@dataclass(slots=True, eq=False)
class Steady:
    """How a condition ended. There is a state only if the status is OPTIMAL or SHORTFALL."""

    status: Status
    state: State | None = None
    failure: SolverFailure | None = None


class Steadies(NamedTuple):
    """How each of several conditions ended, as arrays."""

    status: NDArray[np.int8]
    states: States


class Culture:
    """Log burdens are (condition, enzyme) arrays in the study's order of enzymes.

    `named_fluxes` are read besides the dataset's observables. `row_name_of` gives the name by which
    a state reads each, since equal fluxes share a row.
    """

    def __init__(
        self,
        study: Study,
        dataset: Dataset,
        settings: Settings | None = None,
        named_fluxes: Mapping[str, Flux] | None = None,
        counts: Counter[str] | None = None,
    ) -> None:
        self.study, self.dataset, self.settings = study, dataset, settings or Settings()
        self.counts = Counter[str]() if counts is None else counts
        self.chemostat = dataset.kind == "chemostat"
        self.network, self._opened = dataset.network, dataset.opened
        self.named_fluxes: dict[str, Flux] = {GROWTH: {self.network.growth: 1.0}}
        if dataset.maintenance:
            free = {dataset.maintenance.reaction: (0.0, np.inf)}
            self.network, self._opened = (n.with_bounds(free) for n in (self.network, self._opened))
            self.named_fluxes[MAINTENANCE] = {dataset.maintenance.reaction: 1.0}
        if self.chemostat:
            assert dataset.substrate is not None
            self.named_fluxes[SUBSTRATE] = dataset.substrate
        self.row_name_of = {GROWTH: GROWTH}
        for name, flux in {**dataset.observables, **(named_fluxes or {})}.items():
            if not isinstance(flux, Abundance):
                same = (row_name for row_name, known in self.named_fluxes.items() if known == flux)
                self.row_name_of[name] = next(same, f"flux {name}")
                self.named_fluxes[self.row_name_of[name]] = flux
        position = {enzyme.id: e for e, enzyme in enumerate(study.enzymes)}
        self.enzymes = np.array([position[enzyme.id] for enzyme in self.network.enzymes], int)
        # The engine has the network that is open to all the media, and rows for what each closes.
        self._media = {label: k for k, label in enumerate(dict.fromkeys(("", *dataset.media)))}
        sides = [[dataset.bounds_in(label)[r] for r in dataset.switched] for label in self._media]
        self._medium_bounds = np.array(sides, float).reshape(len(sides), len(sides[0]), 2)
        self._alike = alike_media(self._medium_bounds)
        lower = np.append(self._opened.lower, self._medium_bounds[..., 0])
        upper = np.append(self._opened.upper, self._medium_bounds[..., 1])
        self._forced = bool((lower > 0).any() or (upper < 0).any())
        self._engines: dict[frozenset[int], Engine] = {}
        self.engine = self._engine(frozenset())

    def _engine(self, strict: frozenset[int]) -> Engine:
        if strict not in self._engines:
            if len(self._engines) > 16:
                self._engines = {frozenset(): self.engine}
            first = next(iter(self.dataset.conditions), USUAL)
            usual = self.question(first.dilution, self.maintenance(first.celsius), "lexicographic")
            how = (self.settings, self.study.cache, self.counts)
            rows = self.named_fluxes | {f"medium {r}": {r: 1.0} for r in self.dataset.switched}
            spec = EngineSpec(self._opened, rows, strict, self._medium_bounds, usual, *how)
            self._engines[strict] = make_engine(spec, self.chemostat)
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

    def problems(
        self, log_burdens: Floats, pool: float, conditions: Sequence[Condition] | None = None
    ) -> Iterator[Problem]:
        """A problem for each row of burdens, for questions that are asked one at a time.

        Each has its condition's medium, or without `conditions` that of the dataset's network.
        """
        medium = 0 if conditions is None else self._medium_of(conditions)
        return self.engine.problems(self._terms(self.engine, log_burdens, pool, medium))

    def question(
        self, dilution: ByCondition, maintenance: ByCondition | None, formulation: str
    ) -> FluxQuestion:
        """What the cells optimise. Only a chemostat has a dilution rate and a formulation."""
        if self.chemostat:
            return QUESTIONS[formulation](dilution, maintenance)
        kept = {} if maintenance is None else {MAINTENANCE: (maintenance, maintenance)}
        return FluxQuestion(FASTEST, {GROWTH: (MIN_GROWTH, np.inf), **kept})

    def ask(
        self,
        question: FluxQuestion,
        conditions: Sequence[Condition],
        log_burdens: Floats,
        pool: float,
        where: NDArray[np.bool_] | None = None,
    ) -> States:
        """Answer any question in all the conditions at once, or in those `where` it is true.

        The conditions give only the media: growth and maintenance are as the question bounds them.
        """
        return self.answer(question, self.terms(conditions, log_burdens, pool), where)

    def terms(self, conditions: Sequence[Condition], log_burdens: Floats, pool: float) -> Terms:
        """The costs and bounds of some conditions, which several questions can share."""
        return self._terms(self.engine, log_burdens, pool, self._medium_of(conditions))

    def answer(
        self, question: FluxQuestion, terms: Terms, where: NDArray[np.bool_] | None = None
    ) -> States:
        """As `ask`, for conditions whose `terms` are known."""
        order = self._order(terms)
        return self.engine.solve(terms, question, order if where is None else order[where[order]])

    def simulate(
        self,
        conditions: Sequence[Condition],
        log_burdens: Floats,
        pool: float,
        maintenance: Floats | None = None,
    ) -> list[Steady]:
        """Each condition's steady state. Where no particle changes the dataset's maintenance,
        `maintenance` may be left out."""
        if maintenance is None and self.dataset.maintenance:
            if self.study.space.scales_maintenance(self.dataset.name):
                raise EtcflowError(
                    f"the maintenance of {self.dataset.name!r} depends on the particle, so burdens "
                    "and a pool are not enough: call culture.grow(particle, conditions)"
                )
            maintenance = np.array([self.maintenance(c.celsius) for c in conditions], float)
        status, states = self.solve(conditions, [Demands(log_burdens, pool, maintenance)])
        return [
            Steady(Status(code), states.state(k), states.failures.get(k))
            for k, code in enumerate(status.tolist())
        ]

    def solve(self, conditions: Sequence[Condition], demands: Sequence[Demands]) -> Steadies:
        """As `simulate`, for several particles at once, and with arrays in place of objects.

        The arrays have the first particle's conditions, then the second's, and so on.
        """
        log_burdens, pools, fluxes = zip(*demands, strict=True)
        if any(len(rows) != len(conditions) for rows in log_burdens):
            raise ValueError("expected a row of burdens for each condition")
        particle, k_of = np.divmod(np.arange(len(demands) * len(conditions)), len(conditions) or 1)
        dilution = np.array([condition.dilution for condition in conditions])[k_of]
        maintenance = None if fluxes[0] is None else np.concatenate(fluxes)
        stacked, pool = np.concatenate(log_burdens), np.array(pools)[particle]
        medium = self._medium_of(conditions)[k_of]
        terms = self._terms(self.engine, stacked, pool, medium, particle)
        steadies = self._solve(self.engine, terms, dilution, maintenance, self._order(terms))
        status, states = steadies
        # Bounds that stand for "none" become real ones if an answer passes them.
        for k in states.may_pass_limits().nonzero()[0].tolist():
            strict = frozenset[int]()
            while passed := self._passed_limits(states.state(k)) - strict:
                strict |= passed
                engine, one = self._engine(strict), slice(k, k + 1)
                terms = self._terms(engine, stacked[one], pool[one], medium[one])
                upkeep = None if maintenance is None else maintenance[one]
                again = self._solve(engine, terms, dilution[one], upkeep, self._order(terms))
                status[k] = again.status[0]
                states.put(k, again.states.answer(0))
            if states[GROWTH][k] > 0.999 * NO_LIMIT:
                status[k] = Status.FAILED
                states.put(k, SolverFailure("growth is unbounded: no protein or flux limits it"))
        return steadies

    def _medium_of(self, conditions: Sequence[Condition]) -> Indices:
        try:
            return np.array([self._media[condition.medium] for condition in conditions], np.int64)
        except KeyError as error:
            raise EtcflowError(unknown("medium", error.args[0], self.dataset.media)) from None

    def _terms(
        self,
        engine: Engine,
        log_burdens: Floats,
        pool: ByCondition,
        medium: Indices | int,
        particle: Indices | int = 0,
    ) -> Terms:
        own = log_burdens.take(self.enzymes, axis=1)
        return terms(engine.reduction, own, pool, medium, self._medium_bounds, particle)

    def _order(self, terms: Terms) -> Indices:
        """Each particle's conditions in turn, with like media together. Batch cultures take fewer
        pivots from hot to cold, and chemostats from cold to hot."""
        keys = (terms.medium, self._alike[terms.medium], terms.particle)
        return np.lexsort(keys)[:: 1 if self.chemostat else -1]

    def _passed_limits(self, state: State | None) -> frozenset[int]:
        if state is None:
            return frozenset()
        flux, network = state.fluxes(), self._opened
        outside = (flux > network.upper) | (flux < network.lower)
        return frozenset(np.flatnonzero(outside & (np.abs(flux) > NO_LIMIT)).tolist())

    def _solve(
        self,
        engine: Engine,
        terms: Terms,
        dilution: Floats,
        maintenance: Floats | None,
        order: Indices,
    ) -> Steadies:
        settings = self.settings

        def in_three_stages(problem: Problem, k: int) -> State | None:
            upkeep = None if maintenance is None else float(maintenance[k])
            found = three_stage(problem, float(dilution[k]), upkeep, settings.slack)
            return cast(State | None, found)

        if self.chemostat and settings.formulation == "three-stage":
            states = one_at_a_time(engine, terms, order, in_three_stages)
        else:
            question = self.question(dilution, maintenance, settings.formulation)
            states = engine.solve(terms, question, order)

        status = np.zeros(len(dilution), np.int8)  # Status.OPTIMAL
        if self.chemostat:
            for name, target in targets(dilution, maintenance).items():
                status[states[name] < target * (1 - SHORTFALL)] = Status.SHORTFALL.value
        else:
            for k in (states.found & (states[GROWTH] < MIN_GROWTH)).nonzero()[0].tolist():
                states.put(k, None)
        status[~states.found] = (Status.WASHOUT if self.chemostat else Status.NO_GROWTH).value
        if self._forced and (dead := [k for k in order.tolist() if not states.answer(k)]):
            # A forced flux is to blame if there is no state even with no demand on the cells.
            idle = engine.solve(
                terms, FluxQuestion(FASTEST, {GROWTH: (0.0, np.inf)}), np.array(dead)
            )
            status[[k for k in dead if not idle.found[k]]] = Status.INFEASIBLE.value
            states.failures |= idle.failures
        for k in states.failures:
            status[k] = Status.FAILED
        return Steadies(status, states)
