"""All the datasets of a study, evaluated in one process."""

from collections import Counter

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from etcmodel.evaluation.culture import Culture
from etcmodel.evaluation.jacobian import Jacobian
from etcmodel.evaluation.needs import Needs
from etcmodel.evaluation.outcomes import Failure, Outcomes, Wants
from etcmodel.evaluation.readout import Gradients, Readout
from etcmodel.evaluation.routes import Routes
from etcmodel.evaluation.scores import Scorer
from etcmodel.evaluation.settings import Settings
from etcmodel.evaluation.state import BY_POOL, States
from etcmodel.evaluation.terms import Terms
from etcmodel.parameters.block import Block
from etcmodel.parameters.space import ChainRule
from etcmodel.parameters.traits import Demands
from etcmodel.status import Status
from etcmodel.study import Study
from solvers.problem import PROTEIN
from solvers.program import Floats, Indices, SolverFailure

GROUP_SIZE = 120_000  # A group of particles has about this many costs, which fit the CPU's cache.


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
        widths = (culture.engine.reduction.matrix.shape[1] + 1 for culture in self.cultures)
        costs = sum(len(at) * width for at, width in zip(self.temperatures, widths, strict=True))
        self._group = min(max(GROUP_SIZE // costs, 1), 16)

    def run(
        self, particles: Floats, wants: Wants = Wants.SCORES, targets: Floats | None = None
    ) -> Outcomes:
        """Particles are solved in groups, which saves calls and changes no result."""
        self.counts.clear()
        shape = (len(particles), len(self.observed))
        predicted, protein = np.full((2, *shape), np.nan)
        status, done = np.zeros(shape, np.int8), []
        for start in range(0, len(particles), self._group):
            rows = slice(start, start + self._group)
            group = [
                _Evaluation(self, i, particles[i], predicted[i], protein[i], status[i])
                for i in range(len(particles))[rows]
            ]
            solved = self._predict(group, predicted[rows], status[rows], wants)
            for place, one in enumerate(group):
                one.finish(solved, place, wants, None if targets is None else targets[one.index])
            done += group
        scores, r2 = self._score(predicted, status)
        extra = {"protein": protein} if Wants.PROTEIN in wants else {}
        for name, want in (("jacobian", Wants.SCORES), ("protein_jacobian", Wants.PROTEIN)):
            if want | Wants.DERIVATIVES in wants:
                extra[name] = np.fromiter((one.jacobians[want] for one in done), object, len(done))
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

    def _predict(
        self, group: "list[_Evaluation]", predicted: Floats, status: NDArray[np.int8], wants: Wants
    ) -> list[States]:
        """Solve each dataset for all the particles of a group, and fill in their rows."""
        solved = []
        for d, culture in enumerate(self.cultures if Wants.SCORES in wants else ()):
            readout, conditions = self.readouts[d], culture.dataset.conditions
            ends, states = culture.solve(conditions, [one.demands[d] for one in group])
            for code, count in enumerate(np.bincount(ends).tolist()):
                if count:
                    self.counts["status_" + Status(code).label] += count
            status[:, readout.rows] = ends.reshape(len(group), -1)[:, readout.conditions]
            readout.predict(states, predicted)
            solved.append(states)
        return solved


class _Evaluation:
    """One particle's part in a run. `predicted`, `protein` and `status` are its rows."""

    def __init__(
        self,
        simulator: Simulator,
        index: int,
        particle: Floats,
        predicted: Floats,
        protein: Floats,
        status: NDArray[np.int8],
    ) -> None:
        self._simulator, self.index, self._parameters = simulator, index, len(particle)
        self.predicted, self.protein, self.status = predicted, protein, status
        self.jacobians: dict[Wants, sp.csr_array] = {}
        self.failures: list[Failure] = []
        self.demands: list[Demands] = []
        self._chains: list[ChainRule] = []
        space = simulator.study.space
        shared: dict[tuple[Block, ...], ChainRule] = {}  # Datasets with the same blocks share one.
        for dataset, at in zip(simulator.study.datasets, simulator.temperatures, strict=True):
            if (acting := space.acting_in(dataset.name)) not in shared:
                shared[acting] = space.linearised(particle, simulator.celsius, dataset.name)
            self._chains.append(shared[acting])
            self.demands.append(shared[acting].traits.demands(dataset, at))

    def finish(
        self, solved: list[States], place: int, wants: Wants, targets: Floats | None
    ) -> None:
        """All that follows the predictions. The particle has this `place` in the `solved` group."""
        simulator, self._derivatives = self._simulator, Wants.DERIVATIVES in wants
        of_scores, of_protein = (Jacobian(len(self.status), self._parameters) for _ in range(2))
        for d, (culture, demands) in enumerate(zip(simulator.cultures, self.demands, strict=True)):
            where = (self._chains[d], simulator.temperatures[d], demands, culture.enzymes)
            count = len(demands.log_burdens)
            if solved:
                failures = solved[d].failures.items()
                self._record_failures(d, {k % count: f for k, f in failures if k // count == place})
            if solved and self._derivatives:
                # In a fit, an enzyme's use below its target needs no gradient.
                for found in simulator.readouts[d].gradients(solved[d], place * count, targets):
                    of_scores.add(found, *where)
            if Wants.PROTEIN in wants:
                goals = simulator.observed if targets is None else targets
                terms = (
                    solved[d].terms[place * count : (place + 1) * count]
                    if solved
                    else culture.terms(culture.dataset.conditions, *demands[:2])
                )
                for found in self._need(d, demands, terms, goals):
                    of_protein.add(found, *where)
        for want, jacobian in ((Wants.SCORES, of_scores), (Wants.PROTEIN, of_protein)):
            if self._derivatives and want in wants:
                self.jacobians[want] = jacobian.matrix()
        self.demands, self._chains = [], []  # They are large, and a run may have many particles.

    def _record_failures(self, d: int, failures: dict[int, SolverFailure]) -> None:
        dataset, readout = self._simulator.study.datasets[d], self._simulator.readouts[d]
        for k, failure in sorted(failures.items()):
            rows = readout.rows_of(k)
            self.status[rows], self.predicted[rows] = Status.FAILED, np.nan
            self.protein[rows] = np.nan
            where = (self.index, dataset.name, dataset.conditions[k].celsius)
            self.failures.append(Failure(*where, str(failure), failure.program))

    def _need(self, d: int, demands: Demands, terms: Terms, targets: Floats) -> list[Gradients]:
        readout = self._simulator.readouts[d]
        if np.isnan(targets[readout.rows]).all():
            return []
        need = self._simulator.needs[d].solve(demands, terms, targets)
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
        if failures:
            self._simulator.counts["status_" + Status.FAILED.label] += len(failures)
        self._record_failures(d, failures)
        return gradients


def _apart_from(taken: Indices, rows: Indices, conditions: Indices, values: Floats) -> Gradients:
    kept = (rows[:, None] != taken).all(axis=1)  # np.isin is slow on so few rows.
    return rows[kept], conditions[kept], values[kept]
