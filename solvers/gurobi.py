"""The Gurobi back end."""

import os
from collections.abc import Sequence
from functools import cache

import gurobipy as gp
import numpy as np
from gurobipy import GRB

from solvers.backend import Backend, Priority, Tuning
from solvers.errors import EtcflowError
from solvers.program import Basis, Floats, Indices, LinearProgram, Solution, Verdict

VERDICTS = {
    GRB.OPTIMAL: Verdict.OPTIMAL,
    GRB.INFEASIBLE: Verdict.INFEASIBLE,
    GRB.UNBOUNDED: Verdict.UNBOUNDED,
}
METHODS = {"primal": 0, "dual": 1, "barrier": 2}
STATES = np.array([GRB.NONBASIC_LOWER, GRB.BASIC, GRB.NONBASIC_UPPER, GRB.SUPERBASIC])  # as Basis


@cache
def _environment(process: int) -> gp.Env:
    """One for each process: an environment does not survive a fork."""
    try:
        return gp.Env(params={"OutputFlag": 0, "Threads": 1})
    except gp.GurobiError as error:
        raise EtcflowError(
            f"Gurobi cannot start ({error}): check its licence, or use --solver highs"
        ) from None


def _optimise(model: gp.Model) -> Verdict:
    model.optimize()
    if model.Status == GRB.INTERRUPTED:  # Gurobi takes Ctrl-C for itself while it solves
        raise KeyboardInterrupt
    return VERDICTS.get(model.Status, Verdict.UNKNOWN)


class Gurobi(Backend):
    """Gurobi has no two-sided rows, so each row that is not an equation gets a bounded slack."""

    def __init__(self, tuning: Tuning) -> None:
        super().__init__(tuning)
        self._environment = _environment(os.getpid())

    def require(self, rows: int, columns: int, quadratic: bool) -> None:
        with gp.Model(env=self._environment) as model:
            x = model.addMVar(columns + rows + 1)  # any row may get a slack, and proofs add one
            model.addConstr(x[[0] * rows] >= 0)
            if quadratic:
                model.setObjective(x @ x)
            try:
                model.optimize()
            except gp.GurobiError as error:
                raise EtcflowError(
                    f"this Gurobi licence cannot solve a model of {rows:,} rows and {columns:,} "
                    f"columns: install a full licence, or use --solver highs. Gurobi says: {error}"
                ) from None

    def load(self, program: LinearProgram, basis: Basis | None = None) -> None:
        tuning, (rows, columns) = self.tuning, program.matrix.shape
        self._model = model = gp.Model(env=self._environment)
        options = {
            "Method": METHODS[tuning.algorithm],
            "Presolve": -1 if tuning.presolve else 0,
            "ScaleFlag": -1 if tuning.scaling else 0,
            "FeasibilityTol": max(tuning.tolerance, 1e-9),
            "OptimalityTol": max(tuning.tolerance, 1e-9),
            "BarConvTol": 1e-12,  # a quadratic program has no crossover to sharpen its answer
            "TimeLimit": tuning.seconds,
            "IterationLimit": 1000 + 20 * (rows + columns),
            "Seed": tuning.seed,
            "InfUnbdInfo": 1,
            "DualReductions": 0,  # or the verdict can be "infeasible or unbounded"
        }
        for name, value in options.items():
            model.setParam(name, value)
        x = model.addMVar(columns, lb=program.lower, ub=program.upper)
        self._columns = x.tolist()
        self._rows = model.addMConstr(program.matrix, x, "=", np.zeros(rows)).tolist()
        self._slacks: dict[int, gp.Var] = {}
        if program.curvature is not None:
            model.setObjective((program.curvature / 2 * x) @ x)
        model.update()
        self.set_costs(program.cost)
        self.set_row_bounds(np.arange(rows), program.row_lower, program.row_upper)
        if basis is not None:
            self._start_from(basis)

    def _start_from(self, basis: Basis) -> None:
        model, slacked = self._model, list(self._slacks)
        model.update()
        rows = np.where(basis.rows == Basis.BASIC, GRB.BASIC, GRB.NONBASIC_LOWER)
        rows[slacked] = GRB.NONBASIC_LOWER
        states = STATES[np.append(basis.columns, basis.rows[slacked])]
        model.setAttr("VBasis", [*self._columns, *self._slacks.values()], states.tolist())
        model.setAttr("CBasis", self._rows, rows.tolist())

    def set_costs(self, cost: Floats) -> None:
        self._model.setAttr("Obj", self._columns, cost.tolist())

    def set_bounds(self, columns: Indices, lower: Floats, upper: Floats) -> None:
        chosen = [self._columns[j] for j in columns]
        self._model.setAttr("LB", chosen, lower.tolist())
        self._model.setAttr("UB", chosen, upper.tolist())

    def set_row_bounds(self, rows: Indices, lower: Floats, upper: Floats) -> None:
        for i, low, high in zip(rows.tolist(), lower.tolist(), upper.tolist(), strict=True):
            row = self._rows[i]
            if i in self._slacks:
                self._slacks[i].LB, self._slacks[i].UB = low, high
            elif low == high:
                row.RHS = low
            else:
                row.RHS = 0.0
                self._slacks[i] = self._model.addVar(low, high, column=gp.Column([-1.0], [row]))

    def set_coefficients(self, rows: Indices, columns: Indices, values: Floats) -> None:
        for i, j, value in zip(rows.tolist(), columns.tolist(), values.tolist(), strict=True):
            self._model.chgCoeff(self._rows[i], self._columns[j], value)

    def solve(self) -> Solution:
        model = self._model
        verdict = _optimise(model)
        if verdict is Verdict.OPTIMAL:
            primal, duals = model.getAttr("X", self._columns), model.getAttr("Pi", self._rows)
            return Solution(verdict, np.array(primal), np.array(duals))
        try:
            ray = -np.array(model.getAttr("FarkasDual", self._rows))
        except gp.GurobiError:  # only the simplex method leaves one, and only when infeasible
            ray = None
        return Solution(verdict, np.empty(0), ray=ray)

    def solve_ordered(self, priorities: Sequence[Priority]) -> Solution:
        self._model.update()
        # On a copy, so that the model keeps its one objective and its basis.
        with self._model.copy() as model:
            columns = model.getVars()[: len(self._columns)]
            for stage, priority in enumerate(priorities):
                model.setObjectiveN(
                    gp.LinExpr(priority.minimised.tolist(), columns),
                    index=stage,
                    priority=len(priorities) - stage,
                    abstol=priority.absolute,
                    reltol=priority.relative,
                )
            verdict = _optimise(model)
            primal = model.getAttr("X", columns) if verdict is Verdict.OPTIMAL else []
        return Solution(verdict, np.array(primal, float))

    def basis(self) -> Basis | None:
        model, slacked = self._model, list(self._slacks)
        try:
            states = model.getAttr("VBasis", [*self._columns, *self._slacks.values()])
            basic = np.array(model.getAttr("CBasis", self._rows)) == GRB.BASIC
        except gp.GurobiError:
            return None
        numbered = (np.array(states)[:, None] == STATES).argmax(axis=1).astype(np.int8)
        columns, rows = numbered[: len(self._columns)], np.full(len(basic), Basis.LOWER, np.int8)
        rows[slacked] = numbered[len(self._columns) :]
        rows[basic] = Basis.BASIC
        return Basis(columns, rows)
