"""The dual simplex method, with a parameter in the right-hand side (Gass and Saaty 1955).

The parameter is the *level* of an objective: sign × its row has to be at least that much. Within
one basis the least protein is linear in the level, and that line is a lower bound at any level. So
before each pivot a parametric step moves the level to where that line meets the budget. When the
basis is feasible there, the level is the best that the budget allows.
"""

from typing import NamedTuple

import numpy as np

from solvers.compiled import subroutine
from solvers.kernel.inverse import (
    add_multiple,
    fill,
    largest_size,
    load_column,
    load_row,
    pivot,
    solve_basic,
)
from solvers.kernel.primal import (
    DUAL_TOLERANCE,
    NOTHING,
    SMALLEST_PIVOTS,
    STALL,
    index_of,
    perturbation,
    ranked,
)
from solvers.kernel.tableau import BLOCKED, NO_ROW, OPTIMAL, OVER_BUDGET, UNPROVED, Tableau
from solvers.units import SLOWEST

REFUND = 1e-9  # A negative flux may take no more than this off the protein, in the costs' units.


class Goal(NamedTuple):
    """Raise sign × row from `lowest` to at most `highest`, with no more protein than `budget`."""

    row: int
    sign: float
    lowest: float
    highest: float
    budget: float


@subroutine
def flux_unit(t: Tableau) -> float:
    """The size of the fluxes, which is that of the growth rate. Tolerances are shares of it."""
    return min(max(t.lower[t.columns + t.growth_row], SLOWEST), 1.0)


@subroutine
def holds(t: Tableau, goal: Goal) -> bool:
    """Whether the objective's logical is nonbasic at its level, so that the vertex follows it."""
    j = t.columns + goal.row
    return goal.row != NO_ROW and not t.is_basic[j] and t.side[j] * goal.sign >= 0


@subroutine
def set_level(t: Tableau, goal: Goal, level: float) -> None:
    """Make the level the bound of the objective's row."""
    j = t.columns + goal.row
    if holds(t, goal):
        t.value[j], t.side[j] = goal.sign * level, goal.sign
    (t.lower if goal.sign > 0 else t.upper)[j] = goal.sign * level


@subroutine
def parametric_step(t: Tableau, goal: Goal, highest: float) -> float:
    """Move the vertex to the highest level at which this basis keeps to the budget, and return
    that level. If it is below the lowest, the vertex goes to the lowest."""
    follows, protein, slope = holds(t, goal), 0.0, 0.0
    if follows:
        t.value[t.columns + goal.row] = 0.0
    solve_basic(t)
    rate = t.inverse[goal.row]
    for i in range(len(rate)):
        protein += t.cost[t.basis[i]] * t.basic[i]
        slope += t.cost[t.basis[i]] * rate[i]
    slope *= goal.sign * follows
    if protein + slope * highest <= goal.budget:
        level = highest
    else:
        level = (goal.budget - protein) / slope if slope > 0 else -np.inf
    set_level(t, goal, max(level, goal.lowest))
    if follows:
        add_multiple(t.basic, t.value[t.columns + goal.row], rate)
    return level


@subroutine
def choose_infeasible(t: Tableau, tolerance: float) -> tuple[int, float]:
    """The position of the variable to leave, or −1, and its distance up to its bound.

    It has the steepest dual edge (Forrest and Goldfarb 1992). The inverse gives those exactly.
    """
    position, best, distance = -1, 0.0, 0.0
    for i in range(len(t.basic)):
        variable, value = t.basis[i], t.basic[i]
        excess = max(t.lower[variable] - value, value - t.upper[variable])
        if excess <= tolerance * 1e-4:
            continue
        if excess > tolerance or excess * t.cost[variable] > REFUND:
            norm = t.row_norm[i]
            for k in range(0 if norm else len(t.basic)):
                norm += t.inverse[k, i] * t.inverse[k, i]
            t.row_norm[i] = norm
            if excess * excess > best * norm:
                position, best = i, excess * excess / norm
                distance = excess if value < t.lower[variable] else -excess
    return position, distance


@subroutine
def dual_ratio_test(t: Tableau, direction: float, smallest_pivot: float) -> int:
    """The variable to enter so that the loaded row's variable moves in `direction`, or −1 if none
    can. By Harris's rule it has the largest pivot among those that block first."""
    first = NOTHING
    for j in range(len(t.reduced)):
        size, room = -direction * t.pivot_row[j] * t.side[j], t.reduced[j] * t.side[j]
        urgency = ranked(size / ((room if room > 0 else 0.0) + DUAL_TOLERANCE), j)
        first = max(first, urgency if size > smallest_pivot else NOTHING)
    if first == NOTHING:
        return -1
    j = index_of(first)
    longest = (max(t.reduced[j] * t.side[j], 0.0) + DUAL_TOLERANCE) / abs(t.pivot_row[j])
    best = ranked(abs(t.pivot_row[j]), j)
    for j in range(len(t.reduced)):
        size, room = -direction * t.pivot_row[j] * t.side[j], t.reduced[j] * t.side[j]
        blocks = (size > smallest_pivot) & (room <= longest * size)
        best = max(best, ranked(size, j) if blocks else NOTHING)
    return index_of(best)


@subroutine
def dual_simplex(
    t: Tableau, goal: Goal, tolerance: float, tiers: int, most_steps: int
) -> tuple[int, float, float]:
    """From feasible reduced costs, pivot until the vertex is feasible too.

    Returns how that ended, the level, and how far a variable is out of bounds. If that variable is
    BLOCKED from coming back, `inverse_row` holds the weights of the rows that show it.
    """
    level, stalled = goal.highest, 0
    fill(t.row_norm, 0.0)
    for _ in range(most_steps):
        if goal.row == NO_ROW:
            solve_basic(t)
        else:
            # Pivots only raise the lower bound on protein, so only rounding can raise the level.
            level = parametric_step(t, goal, level)
            if level < goal.lowest:
                return OVER_BUDGET, goal.lowest, 0.0
        position, distance = choose_infeasible(t, tolerance * flux_unit(t))
        if position < 0:
            return OPTIMAL, level, 0.0
        load_row(t, position)
        direction = np.sign(distance)
        entering, size = -1, largest_size(t.pivot_row)
        for tier in range(tiers):
            if entering < 0:
                entering = dual_ratio_test(t, direction, SMALLEST_PIVOTS[tier] * size)
        if entering < 0:
            for i in range(len(t.inverse_row)):
                t.inverse_row[i] *= -direction
            return BLOCKED, level, abs(distance)
        count = load_column(t, entering)
        by_column, by_row = t.pivot_column[position], t.pivot_row[entering]
        if not abs(by_column - by_row) < 1e-4 * abs(by_row):
            break  # The inverse has lost its accuracy.
        if t.reduced[entering] * t.side[entering] > 0:
            stalled = 0
        else:
            t.reduced[entering], stalled = 0.0, stalled + 1
        pivot(t, position, entering, count, direction)
        for k in range(count):
            t.row_norm[t.nonzero[k]] = 0.0
        if stalled == STALL:
            for j in range(len(t.reduced)):
                t.reduced[j] += perturbation(j) * t.side[j]
            stalled = 0
    return UNPROVED, level, 0.0
