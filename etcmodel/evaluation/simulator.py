"""All the datasets of a study, evaluated in one process."""

from collections import Counter

import numpy as np

from etcmodel.evaluation.culture import Culture
from etcmodel.evaluation.jacobian import Jacobian
from etcmodel.evaluation.needs import Needs
from etcmodel.evaluation.outcomes import Failure, Outcomes, Wants
from etcmodel.evaluation.readout import readouts
from etcmodel.evaluation.scores import Scorer
from etcmodel.evaluation.settings import Settings
from etcmodel.evaluation.state import BY_POOL
from etcmodel.parameters.block import Block
from etcmodel.parameters.space import ChainRule
from etcmodel.parameters.traits import Demands
from etcmodel.status import Status
from etcmodel.study import Study
from solvers.problem import PROTEIN
from solvers.program import Floats, SolverFailure


class Simulator:
    def __init__(self, study: Study, settings: Settings | None = None) -> None:
        self.study, self.settings = study, settings or Settings()
        self.counts = Counter[str]()
        self.cultures = [
            Culture(study, d, self.settings, counts=self.counts) for d in study.datasets
        ]
        starts = np.cumsum([0, *(len(dataset.observations) for dataset in study.datasets)])
        self.readouts = [
            readouts(c, int(row)) for c, row in zip(self.cultures, starts, strict=False)
        ]
        self.needs = [Needs(*pair) for pair in zip(self.cultures, self.readouts, strict=True)]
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
        chains: dict[tuple[Block, ...], ChainRule] = {}  # datasets with the same blocks share one
        for d, dataset in enumerate(study.datasets):
            if (acting := study.space.acting_in(dataset.name)) not in chains:
                chains[acting] = study.space.linearised(particle, simulator.celsius, dataset.name)
            chain, at = chains[acting], simulator.temperatures[d]
            demands = chain.traits.demands(dataset, at)
            self._by_maintenance = np.ndim(chain.traits.maintenance) > 0
            where = (chain, at, demands, simulator.cultures[d].enzymes)
            if Wants.SCORES in wants:
                self.jacobian.add(self._predict(d, demands), *where)
            if Wants.PROTEIN in wants:
                goals = simulator.observed if targets is None else targets
                self.protein_jacobian.add(self._need(d, demands, goals), *where)

    def _fail(self, d: int, k: int, failure: SolverFailure) -> None:
        dataset, rows = self._simulator.study.datasets[d], self._simulator.readouts[d][k].rows
        self.status[rows], self.predicted[rows] = Status.FAILED, np.nan
        where = (self._index, dataset.name, dataset.conditions[k].celsius)
        self.failures.append(Failure(*where, str(failure), failure.program))

    def _predict(self, d: int, demands: Demands) -> list[tuple[int, int, Floats]]:
        simulator, gradients = self._simulator, []
        culture = simulator.cultures[d]
        conditions = culture.dataset.conditions
        results = culture.simulate(conditions, *demands)
        for k, (steady, readout) in enumerate(zip(results, simulator.readouts[d], strict=True)):
            simulator.counts["status_" + steady.status.label] += 1
            self.status[readout.rows], self.predicted[readout.rows] = steady.status, 0.0
            if steady.failure:
                self._fail(d, k, steady.failure)
            elif steady.state:
                readout.predict(steady.state, self.predicted)
                if self._derivatives:
                    found = readout.gradients(steady.state, self._floors, self._by_maintenance)
                    gradients += [(row, k, gradient) for row, gradient in found]
        return gradients

    def _need(self, d: int, demands: Demands, targets: Floats) -> list[tuple[int, int, Floats]]:
        simulator, pool, gradients = self._simulator, demands.pool, []
        for k, state in simulator.needs[d].states(demands, targets, self._by_maintenance):
            rows = simulator.readouts[d][k].rows
            if isinstance(state, SolverFailure):
                simulator.counts["status_" + Status.FAILED.label] += 1
                self._fail(d, k, state)
            elif state is None or ((protein := state[PROTEIN]) and not pool):
                self.protein[rows] = np.inf
            elif not protein or protein / pool == 0:
                self.protein[rows] = -np.inf
            else:
                self.protein[rows] = np.log(protein / pool)
                if self._derivatives:
                    gradient = state.gradient(PROTEIN, self._by_maintenance) / protein
                    gradient[BY_POOL] = -1.0
                    gradients.append((int(rows[0]), k, gradient))
        return gradients
