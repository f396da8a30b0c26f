"""SBML files, with the fbc package or with the older COBRA notes, through libSBML."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from math import inf, nan
from typing import Any
from xml.parsers import expat

import libsbml

from etcmodel.network.readers.cobra import Record, from_document
from etcmodel.network.readers.limits import MAX_DEPTH, MAX_ELEMENTS, TOO_DEEP, require_at_most
from etcmodel.network.readers.raw import Constraint, RawModel, require_unique
from etcmodel.network.readers.sbml_ids import plain_ids, unescaped
from etcmodel.network.readers.sbml_species import drop_boundary, supply_proteins
from solvers.errors import EtcflowError, some

# Elements that change what a model means, and that have no place in a steady-state flux model.
UNREAD = {
    "event": "events",
    "algebraicRule": "algebraic rules",
    "constraint": "constraints in MathML",
    "stoichiometryMath": "coefficients in MathML",
    "submodel": "submodels (flatten it first)",
}
MOST_ATTRIBUTES = 100  # of one element; libSBML takes quadratic time over them


def parse(content: bytes) -> RawModel:
    _check_xml(content)
    file = libsbml.readSBMLFromString(content.decode("utf-8-sig", errors="replace"))
    model = file.getModel()
    if model is None:
        reason = file.getError(0).getShortMessage() if file.getNumErrors() else "no model"
        raise EtcflowError(f"not an SBML model ({reason})")
    if packages := [file.getUnknownPackagePrefix(k) for k in range(file.getNumUnknownPackages())]:
        raise EtcflowError(f"the file requires SBML packages that are not read: {some(packages)}")
    source = _Source(model)
    document = source.document()
    reactions = plain_ids((r["id"] for r in document["reactions"]), "R_")
    constraints = tuple(source.constraints(reactions))
    notes = *supply_proteins(unescaped(document)), *drop_boundary(document)
    raw = from_document(document)
    return replace(raw, constraints=constraints, notes=(*raw.notes, *notes))


def _check_xml(content: bytes) -> None:
    """libSBML expands entities, recurses without limit and skips what it does not know."""
    path: list[str] = []
    elements = attribute_count = 0

    def enter(name: str, attributes: list[str]) -> None:
        nonlocal elements, attribute_count
        name = name.rpartition(":")[2]
        if name in UNREAD and not {"annotation", "notes"}.intersection(path):
            raise EtcflowError(f"the model has {UNREAD[name]}, which cannot be kept")
        path.append(name)
        if len(path) > MAX_DEPTH:
            raise EtcflowError(TOO_DEEP)
        elements, attribute_count = elements + 1, attribute_count + len(attributes) // 2
        require_at_most(elements, MAX_ELEMENTS, "XML elements")
        require_at_most(attribute_count, 2 * MAX_ELEMENTS, "XML attributes")
        require_at_most(len(attributes) // 2, MOST_ATTRIBUTES, "attributes in an element")

    def refuse(*declaration: object) -> None:
        raise EtcflowError("SBML has no use for a DOCTYPE or its entities: remove the declaration")

    parser = expat.ParserCreate()
    parser.ordered_attributes = True
    parser.StartElementHandler, parser.EndElementHandler = enter, lambda name: path.pop()
    parser.StartDoctypeDeclHandler = refuse
    try:
        parser.Parse(content, True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise EtcflowError(f"not valid XML ({error})") from None


class _Source:
    """A libSBML model, from which a document in COBRA's JSON layout is made."""

    def __init__(self, model: Any) -> None:
        self.model, self.fbc = model, model.getPlugin("fbc")
        self.version = self.fbc.getPackageVersion() if self.fbc else 0
        self.values = {
            p.getId(): p.getValue() if p.isSetValue() else nan for p in model.getListOfParameters()
        }
        self.computed = {
            assignment.getSymbol() for assignment in model.getListOfInitialAssignments()
        }
        self.computed |= {rule.getVariable() for rule in model.getListOfRules()}
        self.groups = defaultdict(list)  # the names of those that an id or metaid is in
        plugin = model.getPlugin("groups")
        for group in plugin.getListOfGroups() if plugin else ():
            for member in group.getListOfMembers():
                name = group.getName() or group.getId()
                self.groups[member.getIdRef() or member.getMetaIdRef()].append(name)

    def document(self) -> Record:
        reactions = list(map(self._reaction, self.model.getListOfReactions()))
        species = list(map(self._species, self.model.getListOfSpecies()))
        require_unique("reaction", (record["id"] for record in reactions))
        require_unique("metabolite", (record["id"] for record in species))
        genes = self.fbc.getListOfGeneProducts() if self.version > 1 else ()
        document: Record = {
            "reactions": reactions,
            "metabolites": species,
            "genes": list(map(_described, genes)),
        }
        by_id = {record["id"]: record for record in reactions}

        def reaction(part: Any) -> Record:
            if part.getReaction() not in by_id:
                raise EtcflowError(
                    f"a {part.getElementName()} names the unknown reaction {part.getReaction()!r}"
                )
            return by_id[part.getReaction()]

        if self.version == 1:
            for bound in self.fbc.getListOfFluxBounds():
                _tighten(reaction(bound), bound.getOperation(), bound.getValue())
            for link in self.fbc.getListOfGeneAssociations():
                if rule := link.getAssociation():
                    reaction(link)["gene_reaction_rule"] = rule.toInfix()
        if goal := self.fbc and self.fbc.getActiveObjective():
            document["objective_direction"] = goal.getType()
            for term in goal.getListOfFluxObjectives():
                if self.version < 3 or term.getVariableTypeAsString() != "quadratic":
                    reaction(term)["objective_coefficient"] = term.getCoefficient()
        return document

    def _stated(self, name: str) -> str:
        if name in self.computed:
            raise EtcflowError(
                f"{name!r} is computed by a rule or an initial assignment, which cannot be kept:"
                " give it a plain value"
            )
        return name

    def _value(self, parameter: str) -> float:
        return self.values.get(self._stated(parameter), nan)

    def _groups_of(self, element: Any) -> list[str]:
        return [name for k in (element.getId(), element.getMetaId()) for name in self.groups[k]]

    def _species(self, species: Any) -> Record:
        fbc, name = species.getPlugin("fbc"), species.getId()
        protein = name.startswith(("prot_", "M_prot_")) or "Protein" in self._groups_of(species)
        return _described(species) | {
            "formula": fbc.getChemicalFormula() if fbc else "",
            "compartment": species.getCompartment(),
            "boundary": species.getBoundaryCondition(),
            "amount": species.getInitialAmount() if species.isSetInitialAmount() else nan,
            "protein": protein,
        }

    def _reaction(self, reaction: Any) -> Record:
        entries: dict[str, float] = {}
        for sign, side in (-1, reaction.getListOfReactants()), (1, reaction.getListOfProducts()):
            for part in side:
                if self.computed and part.isSetId():
                    self._stated(part.getId())
                name = part.getSpecies()
                entries[name] = entries.get(name, 0.0) + sign * part.getStoichiometry()
        record = _described(reaction) | {
            "metabolites": {name: value for name, value in entries.items() if value},
            "subsystem": self._groups_of(reaction),
            "gene_reaction_rule": "",
            "lower_bound": -inf if reaction.getReversible() else 0.0,
            "upper_bound": inf,
        }
        law = reaction.getKineticLaw()
        stated = False
        for key in ("lower_bound", "upper_bound", "objective_coefficient") if law else ():
            if parameter := law.getParameter(key.upper()) or law.getLocalParameter(key.upper()):
                record[key], stated = parameter.getValue(), True
        if self.version > 1:
            fbc = reaction.getPlugin("fbc")
            bounds = fbc.getLowerFluxBound(), fbc.getUpperFluxBound()
            if all(name in self.values for name in bounds):
                record["lower_bound"], record["upper_bound"] = map(self._value, bounds)
            elif any(bounds) or not stated:
                raise EtcflowError(f"reaction {record['id']!r} lacks a flux bound: expected two")
            if rule := (holder := fbc.getGeneProductAssociation()) and holder.getAssociation():
                record["gene_reaction_rule"] = rule.toInfix(True)
        return record

    def constraints(self, reactions: dict[str, str]) -> Iterator[Constraint]:
        """fbc 3's user-defined constraints. `reactions` gives each SBML id's plain form."""
        found = self.fbc.getListOfUserDefinedConstraints() if self.version > 2 else ()
        for k, constraint in enumerate(found, start=1):
            name = constraint.getId() or f"number {k}"
            weights: defaultdict[str, float] = defaultdict(float)
            for term in constraint.getListOfUserDefinedConstraintComponents():
                linear = term.getVariableTypeAsString() != "quadratic" and not term.isSetVariable2()
                if not (linear and term.getVariable() in reactions):
                    raise EtcflowError(
                        f"the constraint {name!r} has a term in {term.getVariable()!r} that is no"
                        " multiple of a reaction's flux, which cannot be kept"
                    )
                weights[reactions[term.getVariable()]] += self._value(term.getCoefficient())
            least, most = map(self._value, (constraint.getLowerBound(), constraint.getUpperBound()))
            yield Constraint(name, weights, least, most)


def _tighten(reaction: Record, operation: str, value: float) -> None:
    """Apply one of fbc 1's flux bounds. The first on each side overrules `reversible`."""
    if not operation or value != value:
        raise EtcflowError(f"a flux bound of {reaction['id']!r} lacks its operation or its value")
    for key, other, tighter in ("lower_bound", "less", max), ("upper_bound", "greater", min):
        if not operation.startswith(other):
            stated = reaction.setdefault("stated", {})
            reaction[key] = stated[key] = tighter(stated.get(key, value), value)


def _described(element: Any) -> Record:
    """Its id, name, `key: value` notes and identifiers.org links."""
    notes, links = {}, defaultdict(list)
    if element.isSetNotes():
        for text in re.findall(r">([^<]+)", element.getNotesString()):
            key, colon, value = html.unescape(text).partition(":")
            if colon:
                notes[key.strip()] = value.strip()
    if element.isSetAnnotation():
        annotation = element.getAnnotationString()
        for database, entry in re.findall(r'identifiers.org/([\w.-]+)[/:]([^"]+)', annotation):
            links[database].append(entry)
    return {"id": element.getId(), "name": element.getName(), "notes": notes, "annotation": links}
