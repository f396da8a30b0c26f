"""Rescaling a program so that its entries are near 1. Powers of two change no digit."""

import numpy as np
import scipy.sparse as sp

from solvers.program import Floats, LinearProgram, Solution

PASSES = 6
LIMIT = 20  # no factor passes 2**LIMIT, or the solver's tolerance would mean nothing unscaled


class Rescaled:
    """Row i is multiplied by `rows[i]`, and column j counts in units of `columns[j]`."""

    def __init__(self, program: LinearProgram) -> None:
        self.rows, self.columns = rows, columns = _factors(program.matrix)
        cost = program.cost * columns
        sizes = np.log2(np.abs(cost[cost != 0]))
        self.worth = 2.0 ** -np.round(np.median(sizes)) if len(sizes) else 1.0
        self.program = LinearProgram(
            sp.csc_array(sp.diags_array(rows) @ program.matrix @ sp.diags_array(columns)),
            cost * self.worth,
            program.lower / columns,
            program.upper / columns,
            program.row_lower * rows,
            program.row_upper * rows,
            None if program.curvature is None else program.curvature * columns**2 * self.worth,
        )

    def restore(self, solution: Solution) -> Solution:
        """The answer to the original program."""
        solved = solution.primal.shape == self.columns.shape
        return Solution(
            solution.verdict,
            solution.primal * self.columns if solved else solution.primal,
            None if solution.duals is None else solution.duals * self.rows / self.worth,
            None if solution.ray is None else solution.ray * self.rows,
        )


def _factors(matrix: sp.csc_array) -> tuple[Floats, Floats]:
    """Bring the geometric mean of each row, then of each column, to 1 (Curtis and Reid 1972)."""
    entries = matrix.tocoo()
    stored = entries.data != 0
    at_row, at_column = entries.row[stored], entries.col[stored]
    sizes = np.log2(np.abs(entries.data[stored]))

    def centre(at: np.ndarray, values: Floats, count: int) -> Floats:
        mean = np.bincount(at, values, count) / np.maximum(np.bincount(at, minlength=count), 1)
        return np.clip(-np.round(mean), -LIMIT, LIMIT)

    columns = np.zeros(matrix.shape[1])
    for _ in range(PASSES):
        rows = centre(at_row, sizes + columns[at_column], matrix.shape[0])
        columns = centre(at_column, sizes + rows[at_row], matrix.shape[1])
    return 2.0**rows, 2.0**columns
