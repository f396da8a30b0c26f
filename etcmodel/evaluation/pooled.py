"""Protein problems solved as written, with the pool as a row."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import scipy.sparse as sp

from etcmodel.evaluation.engine import EngineSpec, Problem, one_at_a_time
from etcmodel.evaluation.state import Responses, State, States, sources_of
from etcmodel.evaluation.terms import Terms
from etcmodel.network.reduction import Reduction
from solvers import budgeted
from solvers.backend import Tuning
from solvers.backends import require_backend
from solvers.budgeted import Prices
from solvers.problem import PROTEIN, Bounds, FluxQuestion, Objective
from solvers.program import Floats, Indices, LinearProgram
from solvers.sensitivity import responses
from solvers.solver import Solver

LEAST_PROTEIN = (Objective(PROTEIN),)
POOL_STEP = 1e3
BINDS = 1e-7  # A bound this close, relative to its size, is one that holds the state.


@dataclass(frozen=True, eq=False)
class Posed:
    """One condition as a program."""

    program: LinearProgram
    rows: Mapping[str, int]  # of the named fluxes, and of PROTEIN
    primal: Callable[[Floats], Floats]  # from the program's columns to the reduction's


class AsWritten(ABC):
    """An engine that hands each formulation to the solver as it stands."""

    reduction: Reduction
    presolve: bool

    def __init__(self, spec: EngineSpec) -> None:
        self._settings, self._counts = spec.settings, spec.counts

    @abstractmethod
    def pose(self, terms: Terms, pool: float) -> Posed:
        """Every call gives a matrix with entries in the same places."""

    def solve(self, terms: Terms, question: FluxQuestion, order: Indices) -> States:
        def ask(problem: Problem, k: int) -> State | None:
            if question.objectives:
                return problem.optimise(question.objectives, question.bounds_at(k))
            return problem.least_protein(question.bounds_at(k))

        return one_at_a_time(self, terms, order, ask)

    def problems(self, terms: Terms) -> Iterator["PooledProblem"]:
        """One solver serves all of a particle's conditions, and is changed in place for each."""
        settings, solver, particle = self._settings, None, None
        # Dual simplex, and the solvers' own scaling, often reach no verdict where nothing grows.
        tuning = Tuning("primal", self.presolve, scaling=False, seed=settings.solver_seed)
        for condition in terms:
            posed = self.pose(condition, float(condition.pool))
            if condition.particle != particle:
                solver, particle = None, condition.particle
            solver = solver or Solver(
                posed.program,
                settings.solver,
                tuning,
                settings.recovery,
                self._counts,
                settings.warm,
            )
            yield PooledProblem(self, solver, condition, posed)


@dataclass(frozen=True, eq=False)
class PooledProblem:
    _engine: AsWritten
    _solver: Solver
    _terms: Terms
    _posed: Posed

    @property
    def program(self) -> LinearProgram:
        return self._solver.program

    def optimise(self, objectives: Sequence[Objective], bounds: Bounds) -> State | None:
        return self._solve(self._posed, objectives, bounds, under_pool=True)

    def least_protein(self, bounds: Bounds) -> State | None:
        """The pool sets the scale of its row, so it grows in steps until it holds the answer."""

        def within(pool: float) -> State | None:
            posed = self._engine.pose(self._terms, pool)
            return self._solve(posed, LEAST_PROTEIN, bounds, under_pool=False)

        pool = min(float(self._terms.pool), 1.0) * POOL_STEP or 1.0
        if state := within(pool):
            return state
        if (unlimited := within(math.inf)) is None:
            return None
        while state is None and pool < unlimited[PROTEIN]:
            pool *= POOL_STEP
            state = within(pool)
        return state or unlimited

    def _solve(
        self, posed: Posed, objectives: Sequence[Objective], bounds: Bounds, under_pool: bool
    ) -> State | None:
        bounds = {**self._terms.medium_bounds(), **bounds}
        found = budgeted.optimise(self._solver, posed.program, posed.rows, objectives, bounds)
        if found is None:
            return None
        terms, primal = self._terms, np.maximum(posed.primal(found), 0.0)
        activity = np.clip(terms.reduction.constraints @ primal, *terms.limits(bounds))
        values = np.concatenate((primal, activity, [terms.cost @ primal]))
        later = partial(_vertex_responses, terms, values, bounds, under_pool)
        return State(States(terms[None], np.ones(1, bool), values[None], later), 0)


def _vertex_responses(terms: Terms, values: Floats, bounds: Bounds, under_pool: bool) -> Responses:
    """How one condition's values move with the bounds that hold them. They come from the fluxes
    alone, since not every solver gives a basis."""
    reduction, (lower, upper) = terms.reduction, terms.limits(bounds)
    primal, activity = values[: len(terms.cost)], values[len(terms.cost) : -1]
    gap = np.minimum(activity - lower, upper - activity)
    full = under_pool and values[-1] >= terms.pool * (1 - BINDS)
    binding = np.append(gap <= BINDS * np.abs(activity) + 1e-12, full)
    sources = sources_of(reduction.cone)
    sources = sources[binding[sources] & (values[len(primal) + sources] != 0)]
    causes = np.column_stack((np.zeros(len(sources), int), sources))
    if not len(sources):
        return causes, np.zeros((0, len(values)))
    readings = np.vstack((reduction.constraints, np.where(primal > 0, terms.cost, 0)))
    balances = reduction.matrix[len(lower) :]
    held = sp.vstack((sp.csr_array(readings[binding]), balances), format="csr")
    moves = responses(held, primal, (np.cumsum(binding) - 1)[sources])
    return causes, np.hstack((moves, moves @ readings.T))


class PooledEngine(AsWritten):
    """The reduced network, with one row more."""

    presolve = False  # the reduction has done its work

    def __init__(self, spec: EngineSpec) -> None:
        super().__init__(spec)
        self.reduction = spec.reduction
        rows, columns = self.reduction.matrix.shape
        require_backend(spec.settings.solver, rows + 1, columns)
        self._rows = {row_name: row for row, row_name in enumerate(spec.named_fluxes)} | {
            PROTEIN: rows
        }

    @cached_property
    def _pattern(self) -> sp.csc_array:
        """The pool's entry is the last in each column that can cost anything."""
        costs, _ = self.reduction.costs(np.ones((1, self.reduction.cone.demand.shape[0])))
        return sp.csc_array(sp.vstack((self.reduction.matrix, costs))).sorted_indices()

    def pose(self, terms: Terms, pool: float) -> Posed:
        prices, matrix = Prices.of(terms.cost, pool), self._pattern.copy()
        column = np.repeat(np.arange(matrix.shape[1]), np.diff(matrix.indptr))
        in_pool = matrix.indices == self._rows[PROTEIN]
        matrix.data = np.where(in_pool, prices.row[column], matrix.data * prices.units[column])
        lower, upper = terms.limits({})
        balanced, zeros = np.zeros(matrix.shape[0] - len(lower) - 1), np.zeros(matrix.shape[1])
        program = LinearProgram(
            matrix,
            cost=zeros,
            lower=zeros,
            upper=np.where(prices.closed, 0.0, np.inf),
            row_lower=np.concatenate((lower, balanced, [-np.inf])),
            row_upper=np.concatenate((upper, balanced, [prices.budget])),
        )
        return Posed(program, self._rows, lambda found: found * prices.units)
