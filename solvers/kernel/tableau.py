"""The arrays that the simplex method works on.

The program is: minimise cost·x, with x ≥ 0 and each row of A x between its bounds. Each row has a
*logical* variable r, its activity, so the constraints read [A −I] (x, r) = 0. Variables are
numbered with the columns first, and row i's logical is variable `columns + i`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from solvers.program import Floats

Unsigned = NDArray[np.uint32]  # Numba indexes faster with these, since none counts from the end.
LINE = 8  # A cache line holds this many numbers.

# How a solve, or a part of one, has ended.
OPTIMAL, INFEASIBLE, UNPROVED, OVER_BUDGET, BLOCKED = range(5)
NO_ROW = -1  # In place of an objective's row, this asks for the least protein whatever the pool.


class Compressed(NamedTuple):
    """A sparse matrix, by columns or by rows. Line j's entries run from start[j] to the next."""

    start: Unsigned
    other: Unsigned  # each entry's row, or its column
    entry: Floats

    @staticmethod
    def of(matrix: sp.csc_array | sp.csr_array) -> "Compressed":
        start, other = matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32)
        return Compressed(start, other, matrix.data.astype(float))


class Vertex(NamedTuple):
    """A basis B and the point that it defines: all that one solve leaves for the next."""

    inverse: Floats  # inverse[i] is column i of B⁻¹
    basis: Unsigned  # the variable in each position
    basic: Floats  # and its value
    is_basic: NDArray[np.bool_]
    value: Floats  # of each nonbasic variable, and zero for the basic ones
    side: Floats  # +1 at a lower bound, −1 at an upper bound, and 0 if basic or fixed
    weight: Floats  # each variable's Devex reference weight
    ray: Floats  # the row weights that last proved a level out of reach, whatever the costs

    @staticmethod
    def of_logicals(rows: int, columns: int) -> "Vertex":
        """The basis in which every flux is zero."""
        is_basic = np.arange(columns + rows) >= columns
        basis, size = np.flatnonzero(is_basic).astype(np.uint32), len(is_basic)
        inverse = np.diag(np.full(rows, -1.0))
        basic, ray = np.zeros((2, rows))
        side = np.where(is_basic, 0.0, 1.0)
        return Vertex(inverse, basis, basic, is_basic, np.zeros(size), side, np.ones(size), ray)

    @staticmethod
    def stacked(vertices: "Sequence[Vertex]") -> "Vertex":
        """Several in one, whose arrays have a first axis more."""
        return Vertex(*map(np.array, zip(*vertices, strict=True)))


BY_VARIABLE = ("cost", "lower", "upper", "reduced", "pivot_row")
BY_ROW = ("pivot_column", "inverse_row", "limiting", "row_norm", "residual", "terms")


class Tableau(NamedTuple):
    """A program, a vertex of it, and the row and column of the pivot in hand."""

    columns: int
    named: int  # Only the first so many rows have bounds. The others are balances, fixed at zero.
    growth_row: int  # Its activity sets the scale of the tolerances on fluxes.
    by_column: Compressed  # [A −I]
    by_row: Compressed
    # These are the fields of a Vertex.
    inverse: Floats
    basis: Unsigned
    basic: Floats
    is_basic: NDArray[np.bool_]
    value: Floats
    side: Floats
    weight: Floats
    ray: Floats
    # These have an element for each variable.
    cost: Floats
    lower: Floats
    upper: Floats
    reduced: Floats  # The reduced costs. Those of the logicals are the rows' duals.
    pivot_row: Floats  # a row of B⁻¹ [A −I]
    # These have an element for each row.
    pivot_column: Floats  # a column of B⁻¹ [A −I]
    inverse_row: Floats  # a row of B⁻¹
    limiting: Floats  # the weights of the rows in the proof of an objective's highest level
    row_norm: Floats  # the squared length of each row of B⁻¹, or zero where it is not known
    residual: Floats
    terms: Floats  # the sum of the sizes of what makes up each residual
    nonzero: Unsigned  # the positions of the pivot column's entries
    pivots: NDArray[np.int64]  # one element: how many have been made

    @staticmethod
    def of(matrix: sp.csc_array, named: int, growth_row: int) -> "Tableau":
        """Empty rows are added, so that the inverse's columns are whole numbers of cache lines."""
        rows, columns = matrix.shape
        matrix = matrix.copy()
        matrix.resize((rows := rows + -rows % LINE, columns))
        whole = sp.hstack((matrix, -sp.eye_array(rows)), format="csc")
        arrays = {
            **Vertex.of_logicals(rows, columns)._asdict(),
            **dict.fromkeys(BY_VARIABLE, np.zeros(columns + rows)),
            **dict.fromkeys(BY_ROW, np.zeros(rows)),
            "nonzero": np.zeros(rows, np.uint32),
            "pivots": np.zeros(1, np.int64),
        }
        by_column, by_row = Compressed.of(whole), Compressed.of(whole.tocsr())
        own = {name: _aligned(array) for name, array in arrays.items()}
        t = Tableau(columns, named, growth_row, by_column, by_row, **own)
        t.upper[:columns] = np.inf
        return t

    def vertex(self) -> Vertex:
        """A copy of the present one."""
        return Vertex(*(getattr(self, name).copy() for name in Vertex._fields))


def _aligned(array: NDArray) -> NDArray:
    """A copy that starts on a cache line, where vector instructions are twice as fast."""
    spare = np.empty(array.nbytes + 8 * LINE, np.uint8)
    start = -spare.ctypes.data % (8 * LINE)
    copy = spare[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy
