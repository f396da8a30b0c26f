"""The reduced engine, which answers protein problems by walking along duals."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np

from etcmodel.evaluation.engine import EngineSpec
from etcmodel.evaluation.state import State, Terms, terms
from solvers.backend import Tuning
from solvers.backends import require_backend
from solvers.problem import GROWTH, PROTEIN, Bounds, Objective
from solvers.program import Basis, Floats, LinearProgram, SolverFailure
from solvers.walk import Walk


class ReducedEngine:
    def __init__(self, spec: EngineSpec) -> None:
        self.reduction, self._settings, self._counts = spec.reduction(), spec.settings, spec.counts
        require_backend(spec.settings.solver, *self.reduction.matrix.shape)
        self._pool = min(spec.network.pool, 1.0)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_opened"}

    @cached_property
    def _opened(self) -> tuple[Walk, Basis | None]:
        """The walk, and the basis that every particle starts from."""
        settings, cone = self._settings, self.reduction.cone
        tuning = Tuning("primal", presolve=False, scaling=False, seed=settings.solver_seed)
        (plain,) = terms(self.reduction, np.zeros((1, cone.demand.shape[0])), self._pool)
        walk = Walk(
            self.reduction.matrix,
            gauges=len(cone.lower),
            pace=cone.meters.index(GROWTH),
            usual=plain.cost,
            repeats=not len(cone.capped),
            backend=settings.solver,
            tuning=tuning,
            recovery=settings.recovery,
            counts=self._counts,
        )
        bounds = {GROWTH: (0.0, np.inf)}
        counted = self._counts.copy()  # a run's counts must not depend on its number of workers
        with suppress(SolverFailure):  # any basis will do
            WalkProblem(walk, plain).optimise([Objective(GROWTH, maximise=True)], bounds)
        self._counts &= counted
        return walk, walk.solver.backend.basis()

    def problems(self, log_burdens: Floats, pool: float) -> Iterator["WalkProblem"]:
        walk, basis = self._opened
        walk.restart(basis)
        for condition in terms(self.reduction, log_burdens, pool):
            if not self._settings.warm:
                walk.restart(None)
            yield WalkProblem(walk, condition)


class WalkProblem:
    def __init__(self, walk: Walk, terms: Terms) -> None:
        self._walk, self._terms = walk, terms

    @property
    def program(self) -> LinearProgram:
        return self._walk.solver.program

    def least_protein(self, bounds: Bounds) -> State | None:
        terms = self._terms
        point = self._walk.least(terms.cost, *terms.limits(bounds), terms.pool)
        if point is None:
            return None
        return State(terms, point.primal, bounds, point.activity, under_pool=False)

    def optimise(self, objectives: Sequence[Objective], bounds: Bounds) -> State | None:
        """Each walk ends on the least protein, so PROTEIN as the last objective comes free."""
        terms = self._terms
        stages = [objective for objective in objectives if objective.meter != PROTEIN]
        if not stages:
            state = self.least_protein(bounds)
            return state if state and state[PROTEIN] <= terms.pool else None
        lower, upper = terms.limits(bounds)
        point = None
        for objective in stages:
            row = terms.reduction.cone.meters.index(objective.meter)
            sign = 1.0 if objective.maximise else -1.0
            # The last stage's state is still one: a later stage cannot lose feasibility.
            point = self._walk.best(row, sign, terms.cost, lower, upper, terms.pool) or point
            if point is None:
                return None
            best = point.activity[row]
            tolerance = objective.absolute + objective.relative * abs(best)
            if objective.maximise:
                lower[row] = min(max(lower[row], best - tolerance), upper[row])
            else:
                upper[row] = max(min(upper[row], best + tolerance), lower[row])
        assert point is not None
        return State(terms, point.primal, bounds, point.activity, point.per_protein)
