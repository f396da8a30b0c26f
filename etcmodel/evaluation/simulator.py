"""All the datasets of a study, evaluated in one process."""

from collections import Counter

import numpy as np

from etcmodel.evaluation.culture import Culture
from etcmodel.evaluation.jacobian import Jacobian
from etcmodel.evaluation.needs import Needs
from etcmodel.evaluation.outcomes import Failure, Outcomes, Wants
from etcmodel.evaluation.readout import Gradients, Readout
from etcmodel.evaluation.routes import Routes
from etcmodel.evaluation.scores import Scorer
from etcmodel.evaluation.settings import Settings
from etcmodel.evaluation.state import BY_POOL
from etcmodel.parameters.block import Block
from etcmodel.parameters.space import ChainRule
from etcmodel.parameters.traits import Demands
from etcmodel.status import Status
from etcmodel.study import Study
from solvers.problem import PROTEIN
from solvers.program import Floats, Indices, SolverFailure


class Simulator:
    def __init__(self, study: Study, settings: Settings | None = None) -> None:
        self.study, self.settings = study, settings or Settings()
        self.counts = Counter[str]()
        self.cultures = [
            Culture(study, d, self.settings, counts=self.counts) for d in study.datasets
        ]
        starts = np.cumsum([0, *(len(dataset.observations) for dataset in study.datasets)])
        self.readouts = [
            Readout(c, int(row)) for c, row in zip(self.cultures, starts, strict=False)
        ]
        self.needs = [Needs(*pair) for pair in zip(self.cultures, self.readouts, strict=True)]
        self.routes = [Routes(*pair) for pair in zip(self.cultures, self.readouts, strict=True)]
        self.observed = study.observations["observed"].to_numpy(float)
        # Datasets share temperatures, and burdens are worked out once for each.
        asked = [[condition.celsius for condition in d.conditions] for d in study.datasets]
        self.celsius = np.unique(np.concatenate(asked))
        self.temperatures = [np.searchsorted(self.celsius, celsius) for celsius in asked]
        self._score = Scorer(study.observations)

    def run(
        self, particles: Floats, wants: Wants = Wants.SCORES, targets: Floats | None = None
    ) -> Outcomes:
        self.counts.clear()
        done = [
            _Evaluation(self, i, particle, wants, None if targets is None else targets[i])
            for i, particle in enumerate(particles)
        ]
        shape = (len(done), len(self.observed))
        predicted = np.array([one.predicted for one in done]).reshape(shape)
        status = np.array([one.status for one in done], np.int8).reshape(shape)
        scores, r2 = self._score(predicted, status)
        extra = {}
        if Wants.PROTEIN in wants:
            extra["protein"] = np.array([one.protein for one in done]).reshape(shape)
        for name, want in (("jacobian", Wants.SCORES), ("protein_jacobian", Wants.PROTEIN)):
            if want | Wants.DERIVATIVES in wants:
                matrices = (getattr(one, name).matrix() for one in done)
                extra[name] = np.fromiter(matrices, object, len(done))
        failed = (status == Status.FAILED).any(axis=1)
        for code, count in sorted(Counter(code for one in done for code in one.ends).items()):
            self.counts["status_" + Status(code).label] = count
        return Outcomes(
            r2=np.where(failed, np.nan, r2),
            scores=scores,
            predicted=predicted,
            status=status,
            counts=self.counts.copy(),
            failures=tuple(failure for one in done for failure in one.failures),
            **extra,
        )


class _Evaluation:
    """Of one particle."""

    def __init__(
        self,
        simulator: Simulator,
        index: int,
        particle: Floats,
        wants: Wants,
        targets: Floats | None,
    ) -> None:
        self._simulator, self._index = simulator, index
        study, size = simulator.study, len(simulator.observed)
        self._derivatives = Wants.DERIVATIVES in wants
        self._floors = targets  # in a fit, use below its ceiling needs no gradient
        self.predicted, self.protein = np.full((2, size), np.nan)
        self.status = np.zeros(size, np.int8)
        self.jacobian = Jacobian(size, len(particle))
        self.protein_jacobian = Jacobian(size, len(particle))
        self.failures: list[Failure] = []
        self.ends: list[int] = []  # the Status of each solve that is counted
        chains: dict[tuple[Block, ...], ChainRule] = {}  # datasets with the same blocks share one
        for d, dataset in enumerate(study.datasets):
            if (acting := study.space.acting_in(dataset.name)) not in chains:
                chains[acting] = study.space.linearised(particle, simulator.celsius, dataset.name)
            chain, at = chains[acting], simulator.temperatures[d]
            demands = chain.traits.demands(dataset, at)
            where = (chain, at, demands, simulator.cultures[d].enzymes)
            if Wants.SCORES in wants:
                for gradients in self._predict(d, demands):
                    self.jacobian.add(gradients, *where)
            if Wants.PROTEIN in wants:
                goals = simulator.observed if targets is None else targets
                for gradients in self._need(d, demands, goals):
                    self.protein_jacobian.add(gradients, *where)

    def _record_failures(self, d: int, failures: dict[int, SolverFailure]) -> None:
        dataset, readout = self._simulator.study.datasets[d], self._simulator.readouts[d]
        for k, failure in sorted(failures.items()):
            rows = readout.rows_of(k)
            self.status[rows], self.predicted[rows] = Status.FAILED, np.nan
            self.protein[rows] = np.nan
            where = (self._index, dataset.name, dataset.conditions[k].celsius)
            self.failures.append(Failure(*where, str(failure), failure.program))

    def _predict(self, d: int, demands: Demands) -> list[Gradients]:
        culture, readout = self._simulator.cultures[d], self._simulator.readouts[d]
        status, states = culture.solve(culture.dataset.conditions, demands)
        self.ends += status.tolist()
        self.status[readout.rows] = status[readout.conditions]
        readout.predict(states, self.predicted)
        self._record_failures(d, states.failures)
        return readout.gradients(states, self._floors) if self._derivatives else []

    def _need(self, d: int, demands: Demands, targets: Floats) -> list[Gradients]:
        readout = self._simulator.readouts[d]
        need = self._simulator.needs[d].solve(demands, targets)
        protein, found = need.states[PROTEIN], need.states.found
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            share = np.log(np.where(protein > 0, protein / demands.pool, 0.0))
        share = np.where(need.asked, np.where(found, share, np.inf), np.nan)
        self.protein[readout.rows] = share[readout.conditions]
        failures, gradients = need.states.failures, list[Gradients]()
        if self._derivatives:
            conditions = np.isfinite(share).nonzero()[0]
            slopes = need.gradients(conditions) / protein[conditions, None]
            slopes[:, BY_POOL] = -1.0
            gradients.append((readout.protein_rows[conditions], conditions, slopes))
        routes = self._simulator.routes[d]
        if len(routes.rows):
            costs = routes.compare(demands, targets, need.states, self._derivatives)
            self.protein[routes.rows] = np.nan
            self.protein[costs.rows], failures = costs.values, failures | costs.failures
            # A condition without a measured growth has no row of its own.
            gradients = [_apart_from(routes.rows, *found) for found in gradients]
            if costs.gradients is not None:
                gradients.append((costs.rows, costs.conditions, costs.gradients))
        self.ends += [Status.FAILED] * len(failures)
        self._record_failures(d, failures)
        return gradients


def _apart_from(taken: Indices, rows: Indices, conditions: Indices, values: Floats) -> Gradients:
    kept = ~np.isin(rows, taken)
    return rows[kept], conditions[kept], values[kept]
