"""The reduced engine, which answers protein problems by walking along duals."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np

from etcmodel.evaluation.settings import Settings
from etcmodel.evaluation.state import State, Terms, terms
from etcmodel.network.cone import make_cone
from etcmodel.network.network import Flux, Network
from etcmodel.network.reduction import reduce_cone
from etcmodel.study import Cache
from solvers.backend import Tuning
from solvers.backends import require_backend
from solvers.problem import GROWTH, PROTEIN, Bounds, Objective
from solvers.program import Basis, Floats, LinearProgram, SolverFailure
from solvers.walk import Walk


class ReducedEngine:
    def __init__(
        self,
        network: Network,
        meters: Mapping[str, Flux],
        settings: Settings,
        cache: Cache,
        counts: Counter[str],
        strict: Collection[int] = (),
    ) -> None:
        cone = make_cone(network, meters, strict)
        self.reduction = reduce_cone(cone, cache=cache).shuffled(settings.shuffle)
        require_backend(settings.solver, *self.reduction.matrix.shape)
        self._settings, self._counts = settings, counts
        self._pool = min(network.pool, 1.0)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_opened"}

    @cached_property
    def _opened(self) -> tuple[Walk, Basis | None]:
        """The walk, and the basis that every particle starts from."""
        settings, cone = self._settings, self.reduction.cone
        tuning = Tuning("primal", presolve=False, seed=settings.solver_seed)
        options = (settings.solver, tuning, settings.recovery, self._counts, not len(cone.capped))
        walk = Walk(self.reduction.matrix, len(cone.lower), cone.meters.index(GROWTH), *options)
        walk.restart(None)
        (plain,) = terms(self.reduction, np.zeros((1, cone.demand.shape[0])), self._pool)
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
