"""All the datasets of a study, evaluated in one process."""

from collections import Counter
from functools import cached_property

import numpy as np

from etcmodel.evaluation.culture import Culture
from etcmodel.evaluation.jacobian import Jacobian
from etcmodel.evaluation.needs import Needs
from etcmodel.evaluation.outcomes import Failure, Outcomes, Status, Wants
from etcmodel.evaluation.readout import readouts
from etcmodel.evaluation.scores import Scorer
from etcmodel.evaluation.settings import Settings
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
        self.maintenance = [
            [culture.maintenance(t) for t in celsius]
            for culture, celsius in zip(self.cultures, asked, strict=True)
        ]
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
        scores = self._score(predicted, status)
        extra = {}
        if Wants.PROTEIN in wants:
            extra["protein"] = np.array([one.protein for one in done]).reshape(shape)
        for name, want in (("jacobian", Wants.SCORES), ("protein_jacobian", Wants.PROTEIN)):
            if want | Wants.DERIVATIVES in wants:
                matrices = (getattr(one, name).matrix() for one in done)
                extra[name] = np.fromiter(matrices, object, len(done))
        failed = (status == Status.FAILED).any(axis=1)
        return Outcomes(
            r2=np.where(failed, np.nan, scores.mean(axis=1)),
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
        self._thermal = study.curves(particle)
        self._derivatives = Wants.DERIVATIVES in wants
        self._floors = targets  # in a fit, use below its ceiling needs no gradient
        self.predicted, self.protein = np.full((2, size), np.nan)
        self.status = np.zeros(size, np.int8)
        self.jacobian = Jacobian(study.prior, particle, size)
        self.protein_jacobian = Jacobian(study.prior, particle, size)
        self.failures: list[Failure] = []
        log_burdens = self._thermal.log_burden(simulator.celsius)
        for d, culture in enumerate(simulator.cultures):
            burdens, pool = log_burdens[simulator.temperatures[d]], culture.pool(particle)
            if Wants.SCORES in wants:
                self._predict(d, burdens, pool)
            if Wants.PROTEIN in wants:
                self._need(d, burdens, pool, simulator.observed if targets is None else targets)

    @cached_property
    def _by_thermal(self) -> Floats:
        return self._thermal.log_burden_gradient(self._simulator.celsius)

    def _fail(self, d: int, k: int, failure: SolverFailure) -> None:
        dataset, rows = self._simulator.study.datasets[d], self._simulator.readouts[d][k].rows
        self.status[rows], self.predicted[rows] = Status.FAILED, np.nan
        where = (self._index, dataset.name, dataset.conditions[k].celsius)
        self.failures.append(Failure(*where, str(failure), failure.program))

    def _predict(self, d: int, log_burdens: Floats, pool: float) -> None:
        simulator = self._simulator
        culture = simulator.cultures[d]
        conditions = culture.dataset.conditions
        results = culture.simulate(conditions, log_burdens, pool, simulator.maintenance[d])
        for k, (steady, readout) in enumerate(zip(results, simulator.readouts[d], strict=True)):
            simulator.counts["status_" + steady.status.label] += 1
            self.status[readout.rows], self.predicted[readout.rows] = steady.status, 0.0
            if steady.failure:
                self._fail(d, k, steady.failure)
            elif steady.state:
                readout.predict(steady.state, self.predicted)
                if self._derivatives:
                    by_thermal = self._by_thermal[simulator.temperatures[d][k]]
                    for row, gradient in readout.gradients(steady.state, self._floors):
                        self.jacobian.set(row, gradient, culture.enzymes, by_thermal)

    def _need(self, d: int, log_burdens: Floats, pool: float, targets: Floats) -> None:
        simulator = self._simulator
        for k, state in simulator.needs[d].states(log_burdens, pool, targets):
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
                    gradient = state.gradient(PROTEIN) / protein
                    gradient[-1] = -1.0
                    by_thermal = self._by_thermal[simulator.temperatures[d][k]]
                    enzymes = simulator.cultures[d].enzymes
                    self.protein_jacobian.set(int(rows[0]), gradient, enzymes, by_thermal)
