"""The proofs of the kernel's answers, from the program's own numbers and never from the inverse.

They are the conditions of `solvers.optimality` and `solvers.proofs`. An *error* is a residual over
one plus the size of its terms, so an answer passes if that is within their tolerance. Comparisons
are written so that NaN gives an error of infinity.
"""

import numpy as np

from solvers.compiled import subroutine
from solvers.kernel.inverse import fill
from solvers.kernel.tableau import Tableau
from solvers.optimality import TOLERANCE
from solvers.program import Floats
from solvers.proofs import REACH, ROUNDING
from solvers.units import NOISE


@subroutine
def worse(error: float, residual: float, size: float) -> float:
    """The greater of an error and residual / size."""
    if residual <= error * size:
        return error
    return residual / size if residual < np.inf else np.inf


@subroutine
def read_fluxes(t: Tableau, unit: float, fluxes: Floats) -> None:
    """Write the vertex's fluxes, without their rounding noise, and leave the rows' activities for
    those fluxes in `residual`."""
    start, row, entry = t.by_column
    fill(fluxes, 0.0)
    fill(t.residual, 0.0)
    fill(t.terms, 0.0)
    for i in range(len(t.basis)):
        j, flux = t.basis[i], t.basic[i]
        if j < t.columns and not flux <= NOISE * unit:
            fluxes[j] = flux
            for k in range(start[j], start[j + 1]):
                t.residual[row[k]] += flux * entry[k]
                t.terms[row[k]] += flux * abs(entry[k])


@subroutine
def optimality_error(t: Tableau, unit: float, fluxes: Floats) -> float:
    """How far the fluxes just read, and the duals, are from the Karush-Kuhn-Tucker conditions."""
    duals, error = t.reduced[t.columns :], 0.0
    for i in range(len(duals)):
        above = t.residual[i] - t.lower[t.columns + i]
        below = t.upper[t.columns + i] - t.residual[i]
        size = unit + t.terms[i]
        error = worse(worse(error, -above, size), -below, size)
        # A dual must push its row against a bound.
        room = above if duals[i] > 0 else below
        error = worse(error, min(abs(duals[i]) * size, room), size)
    return max(error, pricing_error(t, duals, 1.0, 1.0, fluxes))


@subroutine
def priced(t: Tableau, weights: Floats, j: int) -> tuple[float, float]:
    """Column j weighted by rows, and the size of the terms in that sum."""
    start, row, entry = t.by_column
    total = size = 0.0
    for k in range(start[j], start[j + 1]):
        total += weights[row[k]] * entry[k]
        size += abs(weights[row[k]] * entry[k])
    return total, size


@subroutine
def pricing_error(t: Tableau, weights: Floats, paid: float, one: float, fluxes: Floats) -> float:
    """How far row weights are from pricing every column at no more than `paid` × its cost, and
    those with flux at exactly that. `one` is the unit of the weights."""
    error = 0.0
    for j in range(t.columns):
        total, size = priced(t, weights, j)
        excess = total - paid * t.cost[j]
        error = worse(error, abs(excess) if fluxes[j] else excess, one + size + paid * t.cost[j])
    return error


@subroutine
def demand(t: Tableau, weights: Floats, left_out: int) -> tuple[float, float]:
    """The least that the weighted rows add up to within their bounds, and the size of its terms.

    A weight towards a side with no bound is set to zero, so check the weights after this.
    """
    total = size = 0.0
    for i in range(t.named):
        bound = (t.lower if weights[i] > 0 else t.upper)[t.columns + i]
        if abs(bound) == np.inf:
            weights[i] = 0.0
        elif i != left_out:
            total += weights[i] * bound
            size += abs(weights[i] * bound)
    return total, size


@subroutine
def separates(t: Tableau, ray: Floats, unit: float) -> bool:
    """Farkas' lemma: the rows weighted by `ray` ask for more than any fluxes can give."""
    asked, terms = demand(t, ray, -1)
    for j in range(t.columns):
        total, size = priced(t, ray, j)
        # A positive price has to be what rounding leaves of terms that cancel.
        if not total <= TOLERANCE * size:
            asked -= total * REACH * unit
    return asked > ROUNDING * terms
