"""The compiled passes over a `Graph`, whose matrices come as (start, atom, weight) by rows."""

import numpy as np
from numpy.typing import NDArray

from solvers.compiled import compiled, subroutine
from solvers.program import Floats

Rows = tuple[NDArray[np.uint32], NDArray[np.uint32], Floats]


@subroutine
def weighed(rows: Rows, row: int, values: Floats) -> float:
    """A row's sum of the atoms' values."""
    start, atom, weight = rows
    total = 0.0
    for k in range(start[row], start[row + 1]):
        total += weight[k] * values[atom[k]]
    return total


@subroutine
def share_out(rows: Rows, row: int, amount: float, amounts: Floats) -> None:
    """Add to each atom what this amount of a row holds of it."""
    start, atom, weight = rows
    if amount != 0.0:
        for k in range(start[row], start[row + 1]):
            amounts[atom[k]] += amount * weight[k]


@compiled()
def forward(
    sums: Rows, first: Rows, second: Rows, inputs: Floats
) -> tuple[Floats, NDArray[np.bool_]]:
    """See `Graph.cheapest`."""
    (cases, count), choices = inputs.shape, len(first[0]) - 1
    values, totals = np.empty(count + choices), np.empty((cases, len(sums[0]) - 1))
    takes_second = np.empty((cases, choices), np.bool_)
    for case in range(cases):
        for atom in range(count):
            values[atom] = inputs[case, atom]
        for choice in range(choices):
            one, other = weighed(first, choice, values), weighed(second, choice, values)
            # NaN is passed on, whichever option has it.
            takes_second[case, choice] = (other < one) | np.isnan(other)
            values[count + choice] = other if takes_second[case, choice] else one
        for row in range(totals.shape[1]):
            totals[case, row] = weighed(sums, row, values)
    return totals, takes_second


@compiled()
def backward(
    sums: Rows, first: Rows, second: Rows, count: int, amounts: Floats, takes: NDArray[np.bool_]
) -> Floats:
    """See `Graph.spread`. `count` is the number of inputs, and the result has all the atoms."""
    atoms = np.zeros((len(amounts), count + takes.shape[1]))
    for case in range(len(amounts)):
        for row in range(amounts.shape[1]):
            share_out(sums, row, amounts[case, row], atoms[case])
        for choice in range(takes.shape[1] - 1, -1, -1):
            option = second if takes[case, choice] else first
            share_out(option, choice, atoms[case, count + choice], atoms[case])
    return atoms
