"""The Pyomo back end: the road to any other solver that returns duals. Every solve is cold."""

import logging
from dataclasses import replace
from math import ceil
from typing import ClassVar

import numpy as np
import pyomo.environ as pyo
import scipy.sparse as sp
from pyomo.common.log import LoggingIntercept
from pyomo.core.expr import LinearExpression, MonomialTermExpression

from solvers.backend import Backend, Tuning
from solvers.errors import EtcflowError
from solvers.program import Basis, Floats, Indices, LinearProgram, Solution, Verdict

ENDS = pyo.TerminationCondition
VERDICTS = {
    ENDS.optimal: Verdict.OPTIMAL,
    ENDS.infeasible: Verdict.INFEASIBLE,
    ENDS.unbounded: Verdict.UNBOUNDED,
    ENDS.infeasibleOrUnbounded: Verdict.UNBOUNDED,
}


def _quiet() -> LoggingIntercept:
    """Pyomo logs what its results already say."""
    return LoggingIntercept(module="pyomo", level=logging.CRITICAL)


def _options(name: str, tuning: Tuning) -> dict[str, object]:
    """Solvers share no names for options, so any other runs with its own defaults."""
    if name == "glpk":
        # Its presolver would hide the verdict. It has no setting for tolerances and no crossover,
        # so in the barrier's place it finishes in exact arithmetic.
        method = "xcheck" if tuning.algorithm == "barrier" else tuning.algorithm
        return {method: None, "nopresol": None}
    if name == "cbc":
        return {
            "primalTolerance": tuning.tolerance,
            "dualTolerance": tuning.tolerance,
            "presolve": "on" if tuning.presolve else "off",
            "randomSeed": tuning.seed + 1,  # zero would mean the time of day
        }
    return {}


class Pyomo(Backend):
    _tried: ClassVar[set[tuple]] = set()  # the arguments of the trials that this process has passed

    def __init__(self, tuning: Tuning, name: str) -> None:
        super().__init__(tuning)
        self._name = name
        with _quiet():
            self._solver = pyo.SolverFactory(name)
            if not self._solver.available(exception_flag=False):
                raise EtcflowError(
                    f"Pyomo finds no solver {name!r}: install it and put it on the PATH "
                    "(`pyomo help --solvers` lists the names), or use --solver highs"
                )
        self.require(1, 2, False)

    def require(self, rows: int, columns: int, quadratic: bool) -> None:
        """Solve an easy program of this size, and raise EtcflowError unless the answer is right.

        A solver that Pyomo finds may still lack a licence, or duals. Recovery would then hand
        every program to another back end, and the results would bear this one's name.
        """
        if (trial := (self._name, rows, columns, quadratic)) in self._tried:
            return
        # Row i asks for x[i] >= 1, at a cost of x[i] + x[i]² if quadratic. Other rows are empty.
        matrix, ones = sp.csc_array(sp.eye(rows, columns)), np.ones(columns)
        needed = matrix @ ones
        bounds = 0 * ones, 2 * ones, 2 * needed - 1, np.full(rows, np.inf)
        program = LinearProgram(matrix, ones, *bounds, 2 * ones if quadratic else None)
        try:
            solution = self._solve(program)
            if solution.verdict is not Verdict.OPTIMAL:
                raise ValueError("it finds no optimum")
            if not np.allclose(matrix @ solution.primal, needed, atol=1e-4):
                raise ValueError("its optimum is wrong")
            if not np.allclose(
                np.asarray(solution.duals), needed * (3 if quadratic else 1), atol=1e-4
            ):
                raise ValueError("its duals are missing or wrong")
        except Exception as error:  # each of Pyomo's interfaces fails in its own way
            cause = str(error).strip().partition("\n")[0].rstrip(".")
            raise EtcflowError(
                f"Pyomo's solver {self._name!r} fails on a trial program of {rows:,} × {columns:,} "
                f"({cause}): check its installation and licence, or use --solver highs"
            ) from error
        self._tried.add(trial)

    def load(self, program: LinearProgram, basis: Basis | None = None) -> None:
        bounds = ("lower", "upper", "row_lower", "row_upper")
        copies = {name: getattr(program, name).copy() for name in ("matrix", *bounds)}
        self._program = replace(program, **copies)

    def set_costs(self, cost: Floats) -> None:
        self._program = replace(self._program, cost=cost.copy())

    def set_bounds(self, columns: Indices, lower: Floats, upper: Floats) -> None:
        self._program.lower[columns], self._program.upper[columns] = lower, upper

    def set_row_bounds(self, rows: Indices, lower: Floats, upper: Floats) -> None:
        self._program.row_lower[rows], self._program.row_upper[rows] = lower, upper

    def set_coefficients(self, rows: Indices, columns: Indices, values: Floats) -> None:
        self._program.matrix[rows, columns] = values

    def solve(self) -> Solution:
        program = self._program
        if (program.lower > program.upper).any() or (program.row_lower > program.row_upper).any():
            return Solution(Verdict.INFEASIBLE, np.empty(0))  # to most solvers, a syntax error
        solution = self._solve(program)
        if solution.verdict is Verdict.UNBOUNDED:
            # Pyomo says this of GLPK's infeasible programs too. With no costs only those remain.
            aimless = replace(program, cost=np.zeros(len(program.cost)), curvature=None)
            if self._solve(aimless).verdict is not Verdict.OPTIMAL:
                solution.verdict = Verdict.INFEASIBLE
        return solution

    def _solve(self, program: LinearProgram) -> Solution:
        model = _model(program)
        with _quiet():
            results = self._solver.solve(
                model,
                options=_options(self._name, self.tuning),
                timelimit=ceil(self.tuning.seconds),
                load_solutions=False,
            )
            verdict = VERDICTS.get(results.solver.termination_condition, Verdict.UNKNOWN)
            if verdict is not Verdict.OPTIMAL:
                return Solution(verdict, np.empty(0))
            model.solutions.load_from(results)
        duals = np.zeros(len(program.row_lower))
        for i, row in model.rows.items():
            duals[i] = model.dual.get(row, 0.0)
        return Solution(verdict, np.array([x.value for x in model.x.values()], float), duals)


def _model(program: LinearProgram) -> pyo.ConcreteModel:
    rows, columns = program.matrix.shape
    model = pyo.ConcreteModel()
    model.dual = pyo.Suffix(direction=pyo.Suffix.IMPORT)
    bounds = list(zip(program.lower.tolist(), program.upper.tolist(), strict=True))
    idle = np.clip(0.0, program.lower, program.upper).tolist()  # for columns that nothing uses
    model.x = pyo.Var(
        range(columns), bounds=lambda _, j: bounds[j], initialize=lambda _, j: idle[j]
    )
    x, matrix = list(model.x.values()), program.matrix.tocsr()

    def weighted(at: Indices, values: Floats) -> LinearExpression:
        terms = zip(values.tolist(), at.tolist(), strict=True)
        return LinearExpression([MonomialTermExpression((value, x[j])) for value, j in terms])

    def row(_: pyo.ConcreteModel, i: int) -> object:
        lower, upper = float(program.row_lower[i]), float(program.row_upper[i])
        if lower == -np.inf and upper == np.inf:
            return pyo.Constraint.Skip
        entries = slice(*matrix.indptr[i : i + 2])
        body = weighted(matrix.indices[entries], matrix.data[entries])
        return (body, lower) if lower == upper else (lower, body, upper)

    model.rows = pyo.Constraint(range(rows), rule=row)
    cost = weighted(np.arange(columns), program.cost)
    if program.curvature is not None:
        cost += sum(c / 2 * x[j] ** 2 for j, c in enumerate(program.curvature.tolist()) if c)
    model.cost = pyo.Objective(expr=cost)
    return model
