"""The HiGHS back end. HiGHS reports trouble by return value, so every call's is looked at."""

from weakref import WeakKeyDictionary

import highspy
import numpy as np

from solvers.backend import Backend, Tuning
from solvers.program import Basis, Floats, Indices, LinearProgram, Solution, Verdict

ERROR = highspy.HighsStatus.kError
DUAL, PRIMAL = 1, 4  # simplex strategies
VERDICTS = {
    highspy.HighsModelStatus.kOptimal: Verdict.OPTIMAL,
    highspy.HighsModelStatus.kInfeasible: Verdict.INFEASIBLE,
    highspy.HighsModelStatus.kUnbounded: Verdict.UNBOUNDED,
}
STATES = [highspy.HighsBasisStatus(state) for state in range(4)]  # numbered as in Basis
# Converting a basis takes longer than a warm solve, and engines go back to the same few.
_converted: WeakKeyDictionary[Basis, highspy.HighsBasis] = WeakKeyDictionary()


def _options(tuning: Tuning) -> dict[str, bool | int | float | str]:
    options: dict[str, bool | int | float | str] = {
        "output_flag": False,
        "threads": 1,
        "small_matrix_value": 1e-12,  # the least allowed; smaller entries are dropped
        "solver": "ipm" if tuning.algorithm == "barrier" else "simplex",
        "presolve": "on" if tuning.presolve else "off",
        "simplex_scale_strategy": 2 if tuning.scaling else 0,
        "primal_feasibility_tolerance": tuning.tolerance,
        "dual_feasibility_tolerance": tuning.tolerance,
        "random_seed": tuning.seed,
    }
    if tuning.algorithm == "primal":
        options["primal_simplex_bound_perturbation_multiplier"] = 0.0
        options["dual_simplex_cost_perturbation_multiplier"] = 0.0
        options["simplex_dual_edge_weight_strategy"] = 1  # Devex, which needs no start-up solves
    return options


def _highs_basis(basis: Basis) -> highspy.HighsBasis:
    if basis not in _converted:
        converted = _converted[basis] = highspy.HighsBasis()
        converted.col_status = [STATES[state] for state in basis.columns]
        converted.row_status = [STATES[state] for state in basis.rows]
        converted.valid, converted.alien = True, False
    return _converted[basis]


class Highs(Backend):
    def __init__(self, tuning: Tuning) -> None:
        super().__init__(tuning)
        self._highs = highspy.Highs()
        for name, value in _options(tuning).items():
            if self._highs.setOptionValue(name, value) == ERROR:
                raise ValueError(f"HiGHS refuses the option {name} = {value}")
        if self._highs.run() == ERROR:
            # Other code in this process started HiGHS's one thread pool at another size: use it.
            self._highs.setOptionValue("threads", 0)

    def _check(self, status: highspy.HighsStatus) -> None:
        # After a refusal HiGHS holds another program than the caller's, until the next load.
        self._refused |= status == ERROR

    def load(self, program: LinearProgram, basis: Basis | None = None) -> None:
        matrix, highs = program.matrix, self._highs
        self._rows, columns = matrix.shape
        self._columns = np.arange(columns, dtype=np.int32)
        self._refused = self._dual_feasible = False
        sizes = (columns, self._rows, matrix.nnz)
        by_column, minimise, offset = 1, 1, 0.0
        bounds = (program.lower, program.upper, program.row_lower, program.row_upper)
        entries = (matrix.indptr, matrix.indices, matrix.data)
        continuous = np.zeros(columns, np.int32)
        self._check(
            highs.passModel(
                *sizes, by_column, minimise, offset, program.cost, *bounds, *entries, continuous
            )
        )
        if program.curvature is not None:
            diagonal = (np.arange(columns + 1, dtype=np.int32), self._columns, program.curvature)
            self._check(highs.passHessian(columns, columns, 1, *diagonal))
        self._warm = basis is not None
        if basis is not None:
            self._check(highs.setBasis(_highs_basis(basis)))

    def set_costs(self, cost: Floats) -> None:
        self._dual_feasible = False
        self._check(self._highs.changeColsCost(len(cost), self._columns, cost))

    def set_bounds(self, columns: Indices, lower: Floats, upper: Floats) -> None:
        self._check(self._highs.changeColsBounds(len(columns), columns, lower, upper))  # type: ignore[arg-type]

    def set_row_bounds(self, rows: Indices, lower: Floats, upper: Floats) -> None:
        self._check(self._highs.changeRowsBounds(len(rows), rows, lower, upper))  # type: ignore[attr-defined]

    def set_coefficients(self, rows: Indices, columns: Indices, values: Floats) -> None:
        self._dual_feasible = False
        for entry in zip(rows.tolist(), columns.tolist(), values.tolist(), strict=True):
            self._check(self._highs.changeCoeff(*entry))

    def solve(self) -> Solution:
        highs = self._highs
        if self._refused:
            return Solution(Verdict.UNKNOWN, np.empty(0))
        # The limit counts over the life of the instance.
        highs.setOptionValue("time_limit", highs.getRunTime() + self.tuning.seconds)
        # Cycling ends at a count, which unlike the time limit is the same on a busy machine. A
        # warm solve gives up sooner, since a cold one would then be quicker.
        pivots = 8 * self._rows if self._warm else 20 * (self._rows + len(self._columns))
        highs.setOptionValue("simplex_iteration_limit", 1000 + pivots)
        # After a change of bounds alone, primal simplex would have to regain feasibility first.
        primal_simplex = self.tuning.algorithm == "primal" and not self._dual_feasible
        highs.setOptionValue("simplex_strategy", PRIMAL if primal_simplex else DUAL)
        ran = highs.run() != ERROR
        verdict = VERDICTS.get(highs.getModelStatus(), Verdict.UNKNOWN) if ran else Verdict.UNKNOWN
        self._warm = self._dual_feasible = verdict is Verdict.OPTIMAL
        if verdict is Verdict.OPTIMAL:
            found = highs.getSolution()
            primal = np.fromiter(found.col_value, float, len(self._columns))
            return Solution(verdict, primal, np.fromiter(found.row_dual, float, self._rows))
        ray = None
        if verdict is Verdict.INFEASIBLE and highs.getDualRayExist()[1]:  # type: ignore[attr-defined]
            ray = highs.getDualRay()[2]  # type: ignore[attr-defined]
        return Solution(verdict, np.empty(0), ray=ray)

    def basis(self) -> Basis | None:
        found = self._highs.getBasis()
        if not found.valid:
            return None
        columns, rows = (
            np.array([state.value for state in states], np.int8)
            for states in (found.col_status, found.row_status)
        )
        return Basis(columns, rows)
