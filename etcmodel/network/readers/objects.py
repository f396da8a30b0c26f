"""COBRApy and ReFramed models in memory, read as their files are. Neither library is imported."""

from collections.abc import Iterator
from dataclasses import replace
from math import inf
from typing import Any

from etcmodel.network.readers.cobra import Record, from_document
from etcmodel.network.readers.raw import Constraint, RawModel
from etcmodel.network.readers.sbml_ids import unescaped
from solvers.errors import EtcflowError, some


def from_object(model: Any) -> RawModel:
    libraries = {kind.__module__.partition(".")[0]: kind.__name__ for kind in type(model).__mro__}
    if "cobra" in libraries and hasattr(model, "solver"):
        return _from_cobrapy(model)
    if "reframed" in libraries and hasattr(model, "genes") and hasattr(model, "compartments"):
        return _from_reframed(model)
    raise EtcflowError("expected the path of a model file, a COBRApy Model or a ReFramed CBModel")


def _from_cobrapy(model: Any) -> RawModel:
    def record(item: Any, *keys: str) -> Record:
        return {key: getattr(item, key) for key in ("id", "name", "notes", "annotation", *keys)}

    # The solver has two variables for each reaction, and its flux is their difference.
    fluxes = {r.id: (r, 1.0) for r in model.reactions}
    fluxes |= {r.reverse_id: (r, -1.0) for r in model.reactions}
    if extra := [variable.name for variable in model.variables if variable.name not in fluxes]:
        raise EtcflowError(
            f"the solver's variables {some(extra)} are no reactions, and cannot be kept: remove"
            " them, or write each as a reaction"
        )
    goal = _terms(model.objective) if model.objective.is_Linear else {}
    reactions: dict[str, Record] = {
        r.id: record(r, "lower_bound", "upper_bound", "gene_reaction_rule")
        | {
            "metabolites": {metabolite.id: value for metabolite, value in r.metabolites.items()},
            "objective_coefficient": goal.get(r.id, 0.0),
            "subsystem": [r.subsystem],
        }
        for r in model.reactions
    }
    for group in model.groups:
        for member in group.members:
            if member.id in reactions and fluxes[member.id][0] is member:
                reactions[member.id]["subsystem"].append(group.name or group.id)
    document = {
        "reactions": list(reactions.values()),
        "metabolites": [
            record(m, "formula", "_bound", "compartment", "charge") for m in model.metabolites
        ],
        "genes": list(map(record, model.genes)),
        "objective_direction": model.objective.direction,
    } | record(model, "compartments")
    return replace(from_document(document), constraints=tuple(_constraints(model, fluxes)))


def _terms(linear: Any) -> dict[str, float]:
    found = linear.get_linear_coefficients(linear.variables)
    return {variable.name: float(value) for variable, value in found.items()}


def _constraints(model: Any, fluxes: dict[str, tuple[Any, float]]) -> Iterator[Constraint]:
    """Those that were added to the solver, and that no file of COBRApy's would hold."""
    for row in model.constraints:
        if model.metabolites.has_id(row.name):
            if (row.lb, row.ub) != (0, 0):
                raise EtcflowError(
                    f"the metabolite {row.name!r} is not balanced to zero: give it an exchange"
                    " reaction with those bounds instead"
                )
            continue
        if not row.is_Linear:
            raise EtcflowError(f"the constraint {row.name!r} is not linear, and cannot be kept")
        terms, weights = _terms(row), {}
        for reaction in dict.fromkeys(fluxes[name][0] for name in terms):
            forward, backward = terms.get(reaction.id, 0.0), terms.get(reaction.reverse_id, 0.0)
            if reaction.lower_bound < 0 < reaction.upper_bound and forward != -backward:
                raise EtcflowError(
                    f"the constraint {row.name!r} weighs the two directions of {reaction.id!r}"
                    " differently, which cannot be kept: split that reaction in two"
                )
            weights[reaction.id] = forward if reaction.upper_bound > 0 else -backward
        least, most = -inf if row.lb is None else row.lb, inf if row.ub is None else row.ub
        yield Constraint(row.name, weights, least, most)


def _from_reframed(model: Any) -> RawModel:
    def record(item: Any) -> Record:
        return {"id": item.id, "name": item.name, "notes": dict(item.metadata)}

    reactions = [
        record(r)
        | {
            "metabolites": dict(r.stoichiometry),
            "lower_bound": r.lb,
            "upper_bound": r.ub,
            "objective_coefficient": r.objective,
            "gene_reaction_rule": str(r.gpr or ""),
        }
        for r in model.reactions.values()
    ]
    document = {
        "reactions": reactions,
        "metabolites": [
            record(m) | {"compartment": m.compartment} for m in model.metabolites.values()
        ],
        "compartments": {c.id: c.name for c in model.compartments.values()},
        "id": model.id,
        "genes": list(map(record, model.genes.values())),
    }
    return from_document(unescaped(document))
