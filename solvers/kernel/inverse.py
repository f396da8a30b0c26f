"""The revised simplex method's linear algebra, on an explicit inverse of the basis.

A reduced network has few rows, so a dense inverse is quicker than a sparse factorisation. It still
has many zeros. They are kept exact, and the loops skip them.
"""

import numpy as np

from solvers.compiled import dot, subroutine
from solvers.kernel.tableau import Tableau
from solvers.program import Floats

CANCELLED = 1e-13  # A sum this much smaller than its terms is their rounding error.
TINY = 1e-13  # A pivot leaves no entry this small, or noise would soon fill the inverse.
SPARSE = 8  # Visiting only the entries of a column pays if it has under one in this many.


@subroutine
def fill(array: Floats, value: float) -> None:
    for i in range(len(array)):
        array[i] = value


@subroutine
def copy(source: Floats, target: Floats) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@subroutine
def largest_size(vector: Floats) -> float:
    """Positive numbers sort as their bits do, and those can be compared by vector instructions."""
    largest = 0
    for i in range(len(vector)):
        largest = max(largest, int(np.float64(abs(vector[i])).view(np.int64)))
    return np.int64(largest).view(np.float64)


@subroutine
def add_multiple(total: Floats, factor: float, vector: Floats) -> None:
    """Add factor × vector to the total, with an exact zero wherever the two cancel."""
    for i in range(len(total)):
        summed = total[i] + factor * vector[i]
        total[i] = 0.0 if abs(summed) < CANCELLED * abs(total[i]) else summed


@subroutine
def load_column(t: Tableau, variable: int) -> int:
    """Work out the variable's column of the tableau, and return its number of entries."""
    start, row, entry = t.by_column
    column, count = t.pivot_column, 0
    fill(column, 0.0)
    for k in range(start[variable], start[variable + 1]):
        add_multiple(column, entry[k], t.inverse[row[k]])
    for i in range(len(column)):
        column[i] = 0.0 if abs(column[i]) < TINY else column[i]
    for i in range(len(column)):
        t.nonzero[np.uint32(count)] = i
        count += column[i] != 0.0
    return count


@subroutine
def load_row(t: Tableau, position: int) -> None:
    """Work out the row of the tableau that belongs to a position in the basis."""
    start, variable, entry = t.by_row
    fill(t.pivot_row, 0.0)
    for i in range(len(t.basis)):
        weight = t.inverse_row[i] = t.inverse[i, np.uint32(position)]
        if weight != 0.0:
            for k in range(start[i], start[i + 1]):
                t.pivot_row[variable[k]] += weight * entry[k]


@subroutine
def eliminated(entry: float, amount: float) -> float:
    left = entry - amount
    return 0.0 if abs(left) < CANCELLED * abs(entry) + TINY else left


@subroutine
def update_inverse(t: Tableau, position: int, count: int) -> None:
    """Gauss-Jordan elimination on the loaded column, which has `count` entries."""
    column, reciprocal = t.pivot_column, 1.0 / t.pivot_column[position]
    for i in range(len(column)):
        line = t.inverse[i]
        factor = line[np.uint32(position)] * reciprocal
        if factor == 0.0:
            continue
        if count * SPARSE < len(column):
            for k in range(count):
                at = t.nonzero[k]
                line[at] = eliminated(line[at], factor * column[at])
        else:
            for k in range(len(line)):
                line[k] = eliminated(line[k], factor * column[k])
        line[np.uint32(position)] = factor


@subroutine
def pivot(t: Tableau, position: int, entering: int, count: int, side: float) -> None:
    """Exchange two variables, whose row and column are loaded. The one in `position` leaves for
    its bound on `side`. The caller looks after the values of the basic variables."""
    leaving, step = t.basis[position], t.reduced[entering] / t.pivot_column[position]
    update_inverse(t, position, count)
    if step != 0.0:
        add_multiple(t.reduced, -step, t.pivot_row)
    t.basis[position] = entering
    t.is_basic[entering], t.is_basic[leaving] = True, False
    t.reduced[entering], t.reduced[leaving] = 0.0, -step
    t.value[entering], t.value[leaving] = 0.0, t.lower[leaving] if side > 0 else t.upper[leaving]
    t.side[entering], t.side[leaving] = 0.0, side if t.lower[leaving] < t.upper[leaving] else 0.0
    t.pivots[0] += 1


@subroutine
def price(t: Tableau, refinements: int) -> None:
    """Work out the duals and the reduced costs afresh. A refinement solves again for what
    rounding has left of the basic variables' reduced costs (Wilkinson 1963)."""
    start, row, entry = t.by_column
    duals, left = t.reduced[t.columns :], t.residual
    fill(duals, 0.0)
    for i in range(len(left)):
        left[i] = t.cost[t.basis[i]]
    for _ in range(1 + refinements):
        for i in range(len(left)):
            if not t.is_basic[t.columns + i]:
                duals[i] += dot(t.inverse[i], left)
        for j in range(t.columns):
            total = size = t.cost[j]
            for k in range(start[j], start[j + 1]):
                total -= duals[row[k]] * entry[k]
                size += abs(duals[row[k]] * entry[k])
            t.reduced[j] = 0.0 if abs(total) < CANCELLED * size and not t.is_basic[j] else total
        for i in range(len(left)):
            left[i], t.reduced[t.basis[i]] = t.reduced[t.basis[i]], 0.0


@subroutine
def refine_column(t: Tableau, i: int) -> None:
    """Correct column i of the inverse by one step of iterative refinement."""
    start, row, entry = t.by_column
    line = t.inverse[i]
    fill(t.residual, 0.0)
    fill(t.pivot_column, 0.0)
    t.residual[i] = 1.0
    for position in range(len(line)):
        if line[position] != 0.0:
            for k in range(start[t.basis[position]], start[t.basis[position] + 1]):
                t.residual[row[k]] -= line[position] * entry[k]
    for k in range(len(line)):
        if t.residual[k] != 0.0:
            add_multiple(t.pivot_column, t.residual[k], t.inverse[k])
    add_multiple(line, 1.0, t.pivot_column)


@subroutine
def invert(t: Tableau) -> None:
    """Work out the inverse afresh, by pivoting each basic column into a basis of logicals.

    A column that depends on the others leaves the basis, and a logical stays in its place.
    """
    for i in range(len(t.basis)):
        fill(t.inverse[i], 0.0)
        t.inverse[i, i], t.basis[i] = -1.0, t.columns + i
    for j in range(t.columns):
        if not t.is_basic[j]:
            continue
        count, position, largest = load_column(t, j), -1, 1e-12
        for k in range(count):
            i = t.nonzero[k]
            if not t.is_basic[t.basis[i]] and abs(t.pivot_column[i]) > largest:
                position, largest = int(i), abs(t.pivot_column[i])
        if position < 0:
            t.is_basic[j], t.side[j] = False, 1.0
        else:
            update_inverse(t, position, count)
            t.basis[position] = j
    for variable in t.basis:
        t.is_basic[variable], t.value[variable], t.side[variable] = True, 0.0, 0.0
    solve_basic(t)


@subroutine
def solve_basic(t: Tableau) -> None:
    """Work out the basic variables from the nonbasic ones, of which only logicals can be off 0."""
    fill(t.basic, 0.0)
    for i in range(t.named):
        if t.value[t.columns + i] != 0.0:
            add_multiple(t.basic, t.value[t.columns + i], t.inverse[i])
