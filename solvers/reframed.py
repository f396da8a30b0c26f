"""Checked HiGHS and Gurobi as solvers for ReFramed, which has no HiGHS interface of its own."""

from collections.abc import Mapping
from dataclasses import replace
from math import inf

import numpy as np
import reframed.solvers
import scipy.sparse as sp
from reframed import CBModel
from reframed.solvers.solution import Solution, Status
from reframed.solvers.solver import Solver as Interface
from reframed.solvers.solver import VarType

from solvers.errors import EtcflowError, unknown
from solvers.program import LinearProgram, Verdict
from solvers.solver import Solver

STATUSES = {
    Verdict.OPTIMAL: Status.OPTIMAL,
    Verdict.INFEASIBLE: Status.INFEASIBLE,
    Verdict.UNBOUNDED: Status.UNBOUNDED,
}
Pair = tuple[float, float]


def use_highs(unless_chosen: bool = False) -> None:
    """Make ReFramed's FBA, pFBA, FVA and other linear methods use HiGHS, with checked answers."""
    reframed.solvers.solvers["highs"] = CheckedSolver
    if not (unless_chosen and reframed.solvers.default_solver):
        reframed.solvers.set_default_solver("highs")


class CheckedSolver(Interface):
    """Linear programs only. Where no answer passes the checks, it raises SolverFailure."""

    def __init__(self, model: CBModel | None = None, backend: str = "highs") -> None:
        super().__init__()
        self._backend = backend
        self._bounds: dict[str, Pair] = {}
        self._rows: dict[str, tuple[Mapping[str, float], str, float]] = {}
        self._solver: Solver | None = None
        if model:
            self.build_problem(model)

    def add_variables(self, var_dict: Mapping[str, tuple[float, float, VarType]]) -> None:
        if any(kind is not VarType.CONTINUOUS for *_, kind in var_dict.values()):
            raise EtcflowError("this method needs integer variables: use one of ReFramed's solvers")
        self._bounds |= {name: (lower, upper) for name, (lower, upper, _) in var_dict.items()}
        self.variables, self._solver = list(self._bounds), None

    def add_constraints(self, constr_dict: Mapping[str, tuple[Mapping, str, float]]) -> None:
        self._rows |= constr_dict
        self.constraints, self._solver = list(self._rows), None

    def remove_constraint(self, constr_id: str) -> None:
        self.update()
        del self._rows[constr_id]
        self.constraints, self._solver = list(self._rows), None

    def set_objective(self, objective: str | Mapping[str, float], minimize: bool = True) -> None:
        self.objective = {objective: 1.0} if isinstance(objective, str) else objective
        self.minimize = minimize

    def set_temporary_bounds(self, bounds: Mapping[str, float | Pair]) -> dict[str, Pair]:
        self._require(bounds)
        before = {name: self._bounds[name] for name in bounds}
        self._bounds |= {name: b if isinstance(b, tuple) else (b, b) for name, b in bounds.items()}
        return before

    def reset_bounds(self, bounds: Mapping[str, Pair]) -> None:
        self._bounds |= bounds

    def _require(self, names: Mapping[str, object]) -> None:
        for name in names:
            if name not in self._bounds:
                raise EtcflowError(unknown("reaction", name, self._bounds))

    def program(self) -> LinearProgram:
        """With columns as in `variables`, rows as in `constraints`, and no objective."""
        self.update()
        column = {name: j for j, name in enumerate(self.variables)}
        sums, senses, limits = zip(*self._rows.values(), strict=True)
        entries = (
            np.array([value for terms in sums for value in terms.values()], float),
            np.array([column[name] for terms in sums for name in terms], int),
            np.cumsum([0, *map(len, sums)]),
        )
        matrix = sp.csr_array(entries, (len(sums), len(column))).tocsc()
        lower, upper = np.array(list(self._bounds.values()), float).T.copy()
        row_lower = np.where(np.array(senses) == "<", -inf, limits)
        row_upper = np.where(np.array(senses) == ">", inf, limits)
        return LinearProgram(matrix, np.zeros(len(column)), lower, upper, row_lower, row_upper)

    def internal_solve(self) -> Status:
        self._require(self.objective)
        solver = self._solver = self._solver or Solver(self.program(), self._backend)
        self._sign = 1.0 if self.minimize else -1.0
        cost = self._sign * np.array([self.objective.get(name, 0.0) for name in self.variables])
        lower, upper = np.array(list(self._bounds.values()), float).T
        self._solved = replace(solver.program, cost=cost, lower=lower, upper=upper)
        solver.update(self._solved)
        self._solution = solver.solve()
        return STATUSES[self._solution.verdict]

    def get_solution(
        self,
        status: Status,
        get_values: bool | list[str] = True,
        shadow_prices: bool = False,
        reduced_costs: bool = False,
    ) -> Solution:
        program, primal, duals = self._solved, self._solution.primal, self._solution.duals
        assert duals is not None
        found = Solution(status, fobj=self._sign * float(program.cost @ primal))
        if get_values:
            values = dict(zip(self.variables, primal.tolist(), strict=True))
            found.values = values if get_values is True else {n: values[n] for n in get_values}
        if shadow_prices:
            prices = self._sign * duals
            found.shadow_prices = dict(zip(self.constraints, prices.tolist(), strict=True))
        if reduced_costs:
            costs = self._sign * (program.cost - program.matrix.T @ duals)
            found.reduced_costs = dict(zip(self.variables, costs.tolist(), strict=True))
        return found
