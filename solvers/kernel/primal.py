"""The primal simplex method, which makes a basis optimal for new costs.

It has no first phase. A basic variable that is out of bounds is taken to be at its bound, which
amounts to another right-hand side. Reduced costs do not depend on that side, so the result is a
start for the dual method, and that restores the true values.
"""

import numpy as np

from solvers.compiled import subroutine
from solvers.kernel.inverse import fill, largest_size, load_column, load_row, pivot
from solvers.kernel.tableau import Tableau

DUAL_TOLERANCE = 1e-9
OVERSHOOT = 1e-11  # The ratio test lets a variable pass its bound by this, for a larger pivot.
# A small pivot magnifies the rounding in the inverse. Each ratio test first passes over entries
# below the first share of the largest one, and takes the smaller ones only if nothing else blocks.
SMALLEST_PIVOTS = (1e-7, 1e-9, 1e-12)
NOTHING, INDEX_BITS = -1, 2**24 - 1  # These are for `ranked`.
STALL = 40  # After this many steps of zero length in a row, the program is perturbed.


@subroutine
def perturbation(index: int) -> float:
    """A small amount that differs from one index to the next, to break ties (Wolfe 1963)."""
    return 1e-7 * (1.0 + (index * 0.6180339887498949) % 1.0)


@subroutine
def ranked(score: float, index: int) -> int:
    """An integer that sorts as a positive score does, with an index in place of its last bits.

    Vector instructions can find the largest of these, and so the best index, in one pass.
    """
    return int(np.float64(score).view(np.int64)) & ~INDEX_BITS | index


@subroutine
def index_of(rank: int) -> int:
    return -1 if rank == NOTHING else rank & INDEX_BITS


@subroutine
def choose_entering(t: Tableau) -> int:
    """The variable with the steepest edge by its Devex weight (Harris 1973), or −1 if none pays."""
    best = NOTHING
    for j in range(len(t.reduced)):
        gain = t.reduced[j] * t.side[j]
        score = ranked(gain * gain / t.weight[j], j)
        best = max(best, score if gain < -DUAL_TOLERANCE else NOTHING)
    return index_of(best)


@subroutine
def distance_to_bound(t: Tableau, position: int, fall: float) -> float:
    """How far a basic variable is from the bound that it is moving towards."""
    variable, value = t.basis[position], t.basic[position]
    return max(value - t.lower[variable] if fall > 0 else t.upper[variable] - value, 0.0)


@subroutine
def choose_leaving(t: Tableau, direction: float, count: int, smallest: float) -> tuple[int, float]:
    """Harris's ratio test: the position with the largest pivot among those that block first, and
    the length of the step. They are −1 and infinity if nothing blocks."""
    longest = np.inf
    for k in range(count):
        fall = direction * t.pivot_column[t.nonzero[k]]
        room = distance_to_bound(t, t.nonzero[k], fall) + OVERSHOOT
        if (abs(fall) > smallest) & (room < longest * abs(fall)):
            longest = room / abs(fall)
    position, largest, step = -1, smallest, np.inf
    for k in range(count if longest < np.inf else 0):
        fall = direction * t.pivot_column[t.nonzero[k]]
        room = distance_to_bound(t, t.nonzero[k], fall)
        if (abs(fall) > largest) & (room <= longest * abs(fall)):
            position, largest, step = int(t.nonzero[k]), abs(fall), room / abs(fall)
    return position, step


@subroutine
def update_weights(t: Tableau, position: int, entering: int) -> None:
    """Devex's update, as in Forrest and Goldfarb 1992. Overgrown weights start again from 1."""
    scale = t.weight[entering] / t.pivot_column[position] ** 2
    if scale > 1e6:
        fill(t.weight, 1.0)
        return
    for j in range(len(t.weight)):
        grown = t.pivot_row[j] * t.pivot_row[j] * scale
        t.weight[j] = grown if grown > t.weight[j] else t.weight[j]
    t.weight[t.basis[position]] = max(scale, 1.0)


@subroutine
def primal_step(t: Tableau, entering: int, direction: float) -> float:
    """Move a nonbasic variable up (+1) or down (−1) as far as it can go, and return how far.

    If that is infinitely far, nothing changes.
    """
    count, value = load_column(t, entering), t.value[entering]
    position, step, size = -1, np.inf, largest_size(t.pivot_column)
    for share in SMALLEST_PIVOTS:
        if position < 0:
            position, step = choose_leaving(t, direction, count, share * size)
    bound = t.upper[entering] if direction > 0 else t.lower[entering]
    flips = abs(bound - value) <= step
    step = min(step, abs(bound - value))
    if step == np.inf:
        return step
    for i in range(len(t.basic)):
        t.basic[i] -= direction * step * t.pivot_column[i]
    if flips:
        t.value[entering], t.side[entering] = bound, -direction
    else:
        load_row(t, position)
        update_weights(t, position, entering)
        pivot(t, position, entering, count, np.sign(direction * t.pivot_column[position]))
        t.basic[position] = value + direction * step
    return step


@subroutine
def primal_simplex(t: Tableau, most_steps: int) -> bool:
    """Make the reduced costs feasible. Returns whether that was done in so many steps."""
    for i in range(len(t.basic)):
        t.basic[i] = min(max(t.basic[i], t.lower[t.basis[i]]), t.upper[t.basis[i]])
    stalled = 0
    for _ in range(most_steps):
        entering = choose_entering(t)
        if entering < 0:
            return True
        step = primal_step(t, entering, t.side[entering])
        if step == np.inf:
            # No cost is negative, so only rounding can make an endless edge seem to pay.
            t.reduced[entering] = 0.0
        stalled = stalled + 1 if step == 0.0 else 0
        if stalled == STALL:
            for i in range(len(t.basic)):
                t.basic[i] += perturbation(i) * (t.basis[i] < t.columns)
            stalled = 0
    return False


@subroutine
def move_to_bounds(t: Tableau) -> None:
    """After the rows' bounds have changed, put each nonbasic logical on one of its new bounds.

    It keeps its side. If that side has no bound any more, it steps into the basis.
    """
    for j in range(t.columns, t.columns + t.named):
        if t.is_basic[j]:
            continue
        side = t.side[j] or (1.0 if t.reduced[j] >= 0 else -1.0)
        bound = t.lower[j] if side > 0 else t.upper[j]
        if abs(bound) < np.inf:
            t.value[j], t.side[j] = bound, side if t.lower[j] < t.upper[j] else 0.0
            continue
        t.value[j], t.side[j] = min(max(t.value[j], t.lower[j]), t.upper[j]), 0.0
        downhill = -1.0 if t.reduced[j] > 0 else 1.0
        for direction in (downhill, -downhill):
            if primal_step(t, j, direction) < np.inf:
                break
