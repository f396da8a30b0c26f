"""Edit SBML files in place: all but the changed attributes stays, byte for byte."""

import re
from collections import defaultdict
from itertools import count
from xml.etree.ElementTree import Element

from etcmodel.network.readers.sbml import tree
from etcmodel.network.readers.sbml_ids import plain_ids
from etcmodel.network.writers.edits import ModelEdits

START_TAG = re.compile(rb"""<([\w.-]+:)?[\w.-]+(?:\s+[^\s=]+\s*=\s*(?:"[^"]*"|'[^']*'))*""")
SIDES = ("lower", "greaterEqual"), ("upper", "lessEqual")


def edit_sbml(content: bytes, edits: ModelEdits) -> bytes:
    file = _SbmlFile(content)
    model = file.model
    listed = model.findall("listOfReactions/reaction")
    names = plain_ids((reaction.get("id", "") for reaction in listed), "R_")
    species = plain_ids((s.get("id", "") for s in model.iterfind("listOfSpecies/species")), "M_")
    for reaction in listed:
        name = names[reaction.get("id", "")]
        for part in reaction.iter("speciesReference"):
            if factor := edits.entries.get(name, {}).get(species.get(part.get("species", ""), "")):
                file.set(part, "stoichiometry", float(part.get("stoichiometry", 1)) * factor)
        law = {p.get("id", "").lower(): p for p in reaction.iterfind("kineticLaw/*/*[@value]")}
        if name in edits.bounds:
            _edit_bounds(file, reaction, law, edits.bounds[name])
        if edits.objective and "objective_coefficient" in law:
            file.set(law["objective_coefficient"], "value", int(name == edits.objective))
    if edits.objective:
        growth = next(own for own, name in names.items() if name == edits.objective)
        for goal in model.iterfind("listOfObjectives/objective"):
            file.set(goal, "type", "maximize")
            _maximise(file, list(goal.iter("fluxObjective")), growth)
    if edits.budget is not None:  # The pool is the one constraint on several reactions.
        tag = "userDefinedConstraintComponent"
        pool = max(model.iter("userDefinedConstraint"), key=lambda c: len(list(c.iter(tag))))
        file.set(pool, "lowerBound", file.parameter(0.0))
        file.set(pool, "upperBound", file.parameter(edits.budget))
        for term in pool.iter(tag):
            weight = term.get("coefficient", "")
            factor = edits.costs.get(names[term.get("variable", "")], 1.0)
            value = float(file.values.get(weight, weight)) * factor
            file.set(term, "coefficient", file.parameter(value) if weight in file.values else value)
    return file.written()


def _maximise(file: "_SbmlFile", terms: list[Element], growth: str) -> None:
    for k, term in enumerate(sorted(terms, key=lambda term: term.get("reaction") != growth)):
        file.set(term, "coefficient", int(k == 0))
        if k == 0:
            file.set(term, "reaction", growth)


def _edit_bounds(
    file: "_SbmlFile", reaction: Element, law: dict[str, Element], bounds: tuple[float, float]
) -> None:
    """They are parameters (fbc 2 and 3), a list of their own (fbc 1), or in the kinetic law."""
    if bounds[0] < 0:
        file.set(reaction, "reversible", "true")
    name, listed = reaction.get("id"), file.model.findall("listOfFluxBounds/fluxBound")
    for old in (bound for bound in listed if bound.get("reaction") == name):
        file.set(old, "operation", "lessEqual")  # It then only repeats the new upper bound.
        file.set(old, "value", bounds[1])
    for (side, operation), value in zip(SIDES, bounds, strict=True):
        if f"{side}_bound" in law:
            file.set(law[f"{side}_bound"], "value", value)
        if reaction.get(f"{side}FluxBound"):
            file.set(reaction, f"{side}FluxBound", file.parameter(value))
        if listed:
            file.add_before(listed[0], reaction=name, operation=operation, value=value)


class _SbmlFile:
    """A file's bytes, and the changes to its start tags."""

    def __init__(self, content: bytes) -> None:
        self._content, self._starts = content, dict[Element, int]()
        (self.model,) = tree(content, self._starts).findall("model")[:1]
        self._parameters = self.model.findall("listOfParameters/parameter")
        self.values = {p.get("id", ""): p.get("value", "") for p in self._parameters}
        self._attributes: dict[Element, dict[str, object]] = defaultdict(dict)
        self._added: dict[Element, bytes] = defaultdict(bytes)
        self._ids = (name for k in count(1) if (name := f"fitted_{k}") not in self.values)

    def set(self, element: Element, attribute: str, value: object) -> None:
        self._attributes[element][attribute] = value

    def parameter(self, value: float) -> str:
        """The id of a new one, since many reactions may share one that is there."""
        name = next(self._ids)
        self.add_before(self._parameters[0], id=name, value=value, constant="true")
        return name

    def add_before(self, sibling: Element, **attributes: object) -> None:
        """An element of the same kind. A package's attributes take its prefix."""
        prefix = (self._tag(sibling)[1] or b"").decode()
        own = prefix * (sibling.tag != "parameter")
        stated = " ".join(f'{own}{key}="{value}"' for key, value in attributes.items())
        self._added[sibling] += f"<{prefix}{sibling.tag} {stated}/>\n".encode()

    def _tag(self, element: Element) -> "re.Match[bytes]":
        tag = START_TAG.match(self._content, self._starts[element])
        assert tag
        return tag

    def written(self) -> bytes:
        pieces, done = [], 0
        for element in sorted({*self._attributes, *self._added}, key=self._starts.__getitem__):
            tag = self._tag(element)
            text = tag[0]
            for key, value in self._attributes[element].items():
                stated = rf"""(\s(?:[\w.-]+:)?{key}\s*=\s*)(?:"[^"]*"|'[^']*')""".encode()
                text, found = re.subn(stated, rf'\1"{value}"'.encode(), text, count=1)
                text += f' {key}="{value}"'.encode() * (not found)
            pieces += [self._content[done : tag.start()], self._added[element], text]
            done = tag.end()
        return b"".join([*pieces, self._content[done:]])
