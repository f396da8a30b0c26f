"""A compiled parametric simplex method, for optimising rows under a protein budget.

Protein is the objective of the linear program, not a constraint row. The least protein with which
a row reaches some level is convex and piecewise linear in that level, and the answer is the level
at which it equals the pool. So the matrix never changes and stays well scaled, however many
enzymes have melted. docs/solvers.md describes the method. Read `tableau` first, and then `stages`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from solvers.kernel.tableau import INFEASIBLE, NO_ROW, OPTIMAL, UNPROVED, Tableau, Vertex
from solvers.program import Floats, Indices

__all__ = ["INFEASIBLE", "OPTIMAL", "UNPROVED", "Kernel", "Optima", "RowObjective", "Vertex"]


class RowObjective(NamedTuple):
    """Maximise sign × row. Later objectives may worsen it by `absolute + relative·|best|`."""

    row: int
    sign: float
    absolute: float = 0.0
    relative: float = 0.0


class Optima(NamedTuple):
    """`values` has each condition's fluxes, named rows and protein, and zeros unless OPTIMAL.

    Each row of `responses` is d values / d source, for the (condition, source) in `causes`. Those
    that are left out are zero.
    """

    verdicts: NDArray[np.int64]
    values: Floats
    causes: NDArray[np.int64]
    responses: Floats


class Kernel:
    """Columns are non-negative. The first `named` rows take bounds, and the others are balances."""

    def __init__(self, matrix: sp.csc_array, named: int, growth_row: int) -> None:
        self._tableau = Tableau.of(matrix, named, growth_row)

    @property
    def pivots(self) -> int:
        """How many it has made in all."""
        return int(self._tableau.pivots[0])

    def vertex(self) -> Vertex:
        """Where the last solve ended, as a start for others."""
        return self._tableau.vertex()

    def solve(
        self,
        costs: Floats,
        pool: float | Floats,
        lower: Floats,
        upper: Floats,
        objectives: Sequence[RowObjective],
        sources: Sequence[int] | Indices = (),
        starts: tuple[Vertex, Indices] | None = None,
        order: Indices | None = None,
        series: Indices | None = None,
    ) -> Optima:
        """Optimise the objectives in order under the pool, and then minimise protein.

        With no objective, find the least protein however far it is from the pool. `costs` are
        (condition, column), and the bounds (condition, named row). `sources` are the rows to whose
        bounds responses are wanted, with `named` standing for the pool.

        Conditions are solved in `order`, and those that it leaves out count as INFEASIBLE. `starts`
        has stacked vertices, and each condition's place among them. A condition with the same start
        and `series` as the last one goes on from that one's vertex instead, so a series' answers
        depend on nothing outside it. A condition is UNPROVED if no answer passed the checks.
        """
        from solvers.kernel.conditions import solve_conditions

        t, zeros = self._tableau, np.zeros(len(costs), np.int64)
        if costs.shape[1] != t.columns or not lower.shape == upper.shape == (len(costs), t.named):
            raise ValueError("the costs or the bounds do not have the shape of the program")
        cold = starts is None
        vertices, start_of = starts or (
            Vertex.stacked([Vertex.of_logicals(len(t.basis), t.columns)]),
            zeros,
        )
        stages = np.array(objectives or [RowObjective(NO_ROW, 1.0)], float)
        rows, sources = stages[:, 0].astype(np.int64), np.array(sources, np.int64)
        order = np.arange(len(costs))[slice(None) if order is None else order]
        # Compiled code checks no index.
        if not (
            _within(start_of, len(vertices.basis))
            and _within(rows[: len(objectives)], t.named)
            and _within(sources, t.named + 1)
            and vertices.side.shape[1:] == t.side.shape
            and len(set(order.tolist())) == len(order)
        ):
            raise ValueError("a start, an objective, a source or the order is not the program's")
        # Numba would compile anew for each other layout of an array.
        found = solve_conditions(
            t,
            vertices,
            zeros + start_of,
            order,
            zeros if series is None else zeros + series,
            cold,  # Such a solve takes many pivots, and its vertex may become a start for others.
            np.ascontiguousarray(costs, float),
            zeros + np.asarray(pool, float),
            np.ascontiguousarray(lower, float),
            np.ascontiguousarray(upper, float),
            rows,
            stages[:, 1:].copy(),
            sources,
        )
        return Optima(*found)


def _within(indices: Indices, count: int) -> bool:
    listed = indices.tolist()
    return not listed or 0 <= min(listed) <= max(listed) < count
