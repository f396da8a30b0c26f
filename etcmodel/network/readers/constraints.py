"""Linear constraints that a file states beside its matrix."""

from dataclasses import replace

import numpy as np

from etcmodel.network.readers.raw import Budget, Constraint, RawModel
from etcmodel.network.readers.structure import has_protein_rows
from solvers.errors import EtcflowError, some, unknown


def with_constraints(raw: RawModel) -> RawModel:
    """Make each constraint a bound or the protein pool, and refuse one that is neither."""
    if not raw.constraints:
        return raw
    column = {reaction: j for j, reaction in enumerate(raw.reactions)}
    lower, upper = raw.lower.copy(), raw.upper.copy()
    bounds, sums = [], []
    for name, weights, least, most in raw.constraints:
        weights = {reaction: weight for reaction, weight in weights.items() if weight}
        for reaction in weights.keys() - column.keys():
            raise EtcflowError(f"constraint {name!r}: {unknown('reaction', reaction, column)}")
        if not (least <= most and np.isfinite(list(weights.values())).all()):
            raise EtcflowError(f"constraint {name!r} lacks a number, or has its bounds reversed")
        if (least, most) == (-np.inf, np.inf) or (not weights and least <= 0 <= most):
            continue
        if len(weights) != 1:
            sums.append(Constraint(name, weights, least, most))
            continue
        ((reaction, weight),) = weights.items()
        j, (low, high) = column[reaction], sorted((least / weight, most / weight))
        lower[j], upper[j] = max(lower[j], low), min(upper[j], high)
        if lower[j] > upper[j]:
            raise EtcflowError(f"constraint {name!r} contradicts the bounds of {reaction!r}")
        bounds.append(f"{name} on {reaction}")
    notes = [f"These constraints are kept as flux bounds: {some(bounds)}."] if bounds else []
    budget = raw.budget
    if len(sums) == 1 and _is_pool(raw, sums[0]):
        name, weights, least, most = sums.pop()
        budget = Budget(np.array([weights.get(r, 0.0) for r in raw.reactions]), least, most)
        notes.append(f"The constraint {name} is taken as the protein pool, of {most:g} g/gDW.")
    if sums:
        raise EtcflowError(
            f"the constraints {some(c.name for c in sums)} bound a sum of fluxes, which cannot be"
            " kept: write each as a metabolite, with an exchange reaction that has those bounds"
        )
    return replace(
        raw, lower=lower, upper=upper, budget=budget, constraints=(), notes=(*raw.notes, *notes)
    )


def _is_pool(raw: RawModel, constraint: Constraint) -> bool:
    """ECMpy gives the solver its pool as a sum, over reactions with genes, of under 1 g/gDW."""
    weights = constraint.weights
    return (
        0 < constraint.most <= 1
        and all(weight > 0 for weight in weights.values())
        and 2 * len(weights.keys() & raw.rules.keys()) > len(weights)
        and not (raw.budget or has_protein_rows(raw))
    )
