"""SBML files, with the fbc package (versions 1 to 3) or with the older COBRA notes.

They are read as plain XML. libSBML takes 17 kB for each reaction, so no limit on a file's size
could both admit a human model and bound the memory that reading takes.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from math import inf, isnan, nan
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from etcmodel.network.readers.boundary import without_boundary
from etcmodel.network.readers.cobra import Record, from_document
from etcmodel.network.readers.geckopy import supply_proteins
from etcmodel.network.readers.limits import (
    MAX_ATTRIBUTES,
    MAX_DEPTH,
    MAX_ELEMENTS,
    MAX_RECORDS,
    TOO_DEEP,
    require_at_most,
)
from etcmodel.network.readers.raw import Constraint, RawModel, require_unique
from etcmodel.network.readers.sbml_ids import plain_ids, unescaped
from solvers.errors import EtcflowError, some

# What changes the meaning of a model, and has no place in a steady-state flux model.
REFUSED = {
    "listOfEvents/*": "events",
    "listOfRules/algebraicRule": "algebraic rules",
    "listOfConstraints/*": "constraints in MathML",
    "listOfReactions/*/*/*/stoichiometryMath": "coefficients in MathML",
    "listOfSubmodels/*": "submodels (flatten it first)",
}
PACKAGES = {"fbc", "groups", "comp", "layout", "render", "l3v2extendedmath"}
KNOWN_PARTS = re.compile(
    "notes|annotation|listOf(UnitDefinitions|FunctionDefinitions|Compartment(s|Types)|Parameters"
    "|Species(Types)?|InitialAssignments|Rules|Reactions|FluxBounds|Objectives|GeneProducts"
    "|GeneAssociations|UserDefinedConstraints|Groups|Layouts|Ports)"
)
REACTION_PARTS = {"notes", "annotation", "kineticLaw", "geneProductAssociation"}
REACTION_PARTS |= {"listOfReactants", "listOfProducts", "listOfModifiers"}


def parse(content: bytes) -> RawModel:
    root = tree(content)
    model = root.find("model")
    if root.tag != "sbml" or model is None:
        raise EtcflowError("not an SBML model (expected the elements <sbml> and <model>)")
    for path, what in REFUSED.items():
        if model.find(path) is not None:
            raise EtcflowError(f"the model has {what}, which cannot be kept")
    source = _Source(model, root.get("level", "3"))
    document = source.document()
    constraints = tuple(
        source.constraints(plain_ids((r["id"] for r in document["reactions"]), "R_"))
    )
    notes = supply_proteins(unescaped(document))
    document |= {part.tag: len(part) for part in model if not KNOWN_PARTS.fullmatch(part.tag)}
    raw = from_document(document)
    raw = replace(raw, constraints=constraints, notes=(*raw.notes, *notes))
    species = document["metabolites"]
    return without_boundary(
        raw, [s["boundary"] for s in species], [s["compartment"] for s in species]
    )


def tree(content: bytes, starts: dict[Element, int] | None = None) -> Element:
    """The file's elements, without their namespace prefixes, if it is within the limits.

    `starts` is filled with the place in the bytes at which each begins.
    """
    builder, depth = TreeBuilder(), 0

    def enter(name: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        depth += 1
        if depth > MAX_DEPTH:
            raise EtcflowError(TOO_DEEP)
        if depth == 1:
            _require_known_packages(attributes)
        element = builder.start(_local(name), {_local(k): value for k, value in attributes.items()})
        if starts is not None:
            starts[element] = parser.CurrentByteIndex

    def leave(name: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(name)

    def refuse(*declaration: object) -> None:
        raise EtcflowError("SBML has no use for a DOCTYPE or its entities: remove the declaration")

    # Each attribute has an equals sign, and each element an opening tag.
    require_at_most(content.count(b"="), MAX_ATTRIBUTES, "XML attributes")
    require_at_most(content.count(b"<") - content.count(b"</"), MAX_ELEMENTS, "XML elements")
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = enter, leave
    parser.CharacterDataHandler = lambda text: None if text.isspace() else builder.data(text)
    parser.StartDoctypeDeclHandler = refuse
    try:
        parser.Parse(content, True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise EtcflowError(f"not valid XML ({error})") from None
    return builder.close()


def _local(name: str) -> str:
    return sys.intern(name.rpartition(":")[2]) if ":" in name else name


def _require_known_packages(root: dict[str, str]) -> None:
    required = {
        key.partition(":")[0] for key in root if key.endswith(":required") and _true(root[key])
    }
    if unknown := sorted(required - PACKAGES):
        raise EtcflowError(f"the file requires SBML packages that are not read: {some(unknown)}")


def _true(value: str | None) -> bool:
    return (value or "").strip() in ("true", "1")


def _number(element: Element, key: str, default: float = nan) -> float:
    try:
        return float(element.get(key, default))
    except ValueError:
        name = element.get("id") or element.get("species") or element.get("reaction")
        raise EtcflowError(
            f"the {element.tag} {name!r} has {element.get(key)!r:.40} for {key}: expected a number"
        ) from None


class _Source:
    """An SBML model, from which a document in COBRA's JSON layout is made."""

    def __init__(self, model: Element, level: str) -> None:
        self.model = model
        self.coefficient = nan if level == "3" else 1.0  # where a reaction states none
        self.values = {p.get("id"): _number(p, "value") for p in self._all("Parameters")}
        self.computed = {assignment.get("symbol") for assignment in self._all("InitialAssignments")}
        self.computed |= {rule.get("variable") for rule in self._all("Rules")}
        self.computed.discard(None)
        self.groups = defaultdict(list)  # the names of those that an id or a metaid is in
        for group in self._all("Groups"):
            for member in group.iterfind("listOfMembers/member"):
                name = group.get("name") or group.get("id", "")
                self.groups[member.get("idRef") or member.get("metaIdRef", "?")].append(name)
        # In fbc 2 and 3 each reaction names its bounds. Before, they were elsewhere or implied.
        self.named_bounds = any(r.get("upperFluxBound") for r in self._all("Reactions"))

    def _all(self, kind: str) -> list[Element]:
        found = [
            e
            for e in self.model.iterfind(f"listOf{kind}/*")
            if e.tag not in ("notes", "annotation")
        ]
        require_at_most(
            len(found),
            MAX_RECORDS * (2 if kind in ("Parameters", "FluxBounds") else 1),
            f"entries in listOf{kind}",
        )
        return found

    def document(self) -> Record:
        reactions = list(map(self._reaction, self._all("Reactions")))
        species = list(map(self._species, self._all("Species")))
        require_unique("reaction", (record["id"] for record in reactions))
        require_unique("metabolite", (record["id"] for record in species))
        genes = list(map(_described, self._all("GeneProducts")))
        document: Record = {"reactions": reactions, "metabolites": species, "genes": genes}
        document |= {key: self.model.get(key) for key in ("id", "name")}
        document["compartments"] = {
            c.get("id"): c.get("name", "") for c in self._all("Compartments")
        }
        by_id = {record["id"]: record for record in reactions}

        def reaction(part: Element) -> Record:
            if (name := part.get("reaction")) not in by_id:
                raise EtcflowError(f"a {part.tag} names the unknown reaction {name!r}")
            return by_id[name]

        for bound in self._all("FluxBounds"):
            _tighten(reaction(bound), bound.get("operation", ""), _number(bound, "value"))
        for link in self.model.iter("geneAssociation"):  # fbc 1 has them in an annotation
            reaction(link)["gene_reaction_rule"] = _rule(link)
        goals = self._all("Objectives")
        active = [
            holder.get("activeObjective") for holder in self.model.iterfind("listOfObjectives")
        ]
        for goal in [goal for goal in goals if goal.get("id") in active or len(goals) == 1][:1]:
            document["objective_direction"] = goal.get("type")
            for term in goal.iter("fluxObjective"):
                if not _linear(term):
                    raise EtcflowError(
                        f"the objective is quadratic in {reaction(term)['id']!r}, which cannot be"
                        " kept: save the model with growth as its objective"
                    )
                reaction(term)["objective_coefficient"] = _number(term, "coefficient", 1.0)
        return document

    def _require_stated(self, name: str | None) -> None:
        if name in self.computed:
            raise EtcflowError(
                f"{name!r} is computed by a rule or an initial assignment, which cannot be kept:"
                " give it a plain value"
            )

    def _value(self, parameter: str | None) -> float:
        self._require_stated(parameter)
        return self.values.get(parameter, nan)

    def _groups_of(self, element: Element) -> list[str]:
        return [
            name for key in ("id", "metaid") for name in self.groups.get(element.get(key, ""), ())
        ]

    def _species(self, species: Element) -> Record:
        record = _described(species)
        named = record["id"].startswith(("prot_", "M_prot_"))
        return record | {
            "formula": species.get("chemicalFormula"),
            "compartment": species.get("compartment"),
            "charge": species.get("charge"),
            "boundary": _true(species.get("boundaryCondition")),
            "amount": _number(species, "initialAmount"),
            "protein": named or "Protein" in self._groups_of(species),
        }

    def _reaction(self, reaction: Element) -> Record:
        if unknown := [part.tag for part in reaction if part.tag not in REACTION_PARTS]:
            raise EtcflowError(f"reaction {reaction.get('id')!r} has the unknown part {unknown[0]}")
        entries: dict[str, float] = {}
        for sign, side in (-1, "listOfReactants"), (1, "listOfProducts"):
            for part in reaction.iterfind(f"{side}/speciesReference"):
                self._require_stated(part.get("id"))
                name, value = (
                    part.get("species", ""),
                    _number(part, "stoichiometry", self.coefficient),
                )
                entries[name] = entries.get(name, 0.0) + sign * value
        record = _described(reaction) | {
            "metabolites": {name: value for name, value in entries.items() if value},
            "subsystem": self._groups_of(reaction),
            "gene_reaction_rule": "".join(map(_rule, reaction.findall("geneProductAssociation"))),
            "lower_bound": -inf if _true(reaction.get("reversible", "true")) else 0.0,
            "upper_bound": inf,
        }
        law = {p.get("id", "").lower(): p for p in reaction.iterfind("kineticLaw/*/*[@value]")}
        stated = law.keys() & {"lower_bound", "upper_bound", "objective_coefficient"}
        record |= {key: _number(law[key], "value") for key in stated}
        bounds = reaction.get("lowerFluxBound"), reaction.get("upperFluxBound")
        if all(name and name in self.values for name in bounds):
            record["lower_bound"], record["upper_bound"] = map(self._value, bounds)
        elif any(bounds) or (self.named_bounds and not stated):
            raise EtcflowError(f"reaction {record['id']!r} lacks a flux bound: expected two")
        return record

    def constraints(self, reactions: dict[str, str]) -> Iterator[Constraint]:
        """fbc 3's user-defined constraints. `reactions` gives each SBML id's plain form."""
        for k, constraint in enumerate(self._all("UserDefinedConstraints"), start=1):
            name = constraint.get("id") or f"number {k}"
            weights: defaultdict[str, float] = defaultdict(float)
            for term in constraint.iter("userDefinedConstraintComponent"):
                variable = term.get("variable", "")
                if not (_linear(term) and variable in reactions):
                    raise EtcflowError(
                        f"the constraint {name!r} has a term in {variable!r} that is no multiple of"
                        " a reaction's flux, which cannot be kept"
                    )
                # The coefficient is a parameter's id, and in early drafts was a number.
                named = term.get("coefficient") in self.values
                weight = (
                    self._value(term.get("coefficient")) if named else _number(term, "coefficient")
                )
                weights[reactions[variable]] += weight
            least, most = (self._value(constraint.get(k)) for k in ("lowerBound", "upperBound"))
            yield Constraint(name, weights, least, most)


def _linear(term: Element) -> bool:
    second = term.get("variable2") or term.get("reaction2")
    return term.get("variableType", "linear") == "linear" and not second


def _tighten(reaction: Record, operation: str, value: float) -> None:
    """Apply one of fbc 1's flux bounds. The first on each side overrules `reversible`."""
    if not operation.startswith(("less", "greater", "equal")) or isnan(value):
        raise EtcflowError(f"a flux bound of {reaction['id']!r} lacks its operation or its value")
    for key, other, tighter in ("lower_bound", "less", max), ("upper_bound", "greater", min):
        if not operation.startswith(other):
            stated = reaction.setdefault("stated", {})
            reaction[key] = stated[key] = tighter(stated.get(key, value), value)


def _rule(node: Element) -> str:
    """A gene association as text."""
    if node.tag in ("geneProductRef", "gene"):
        return node.get("geneProduct") or node.get("reference", "")
    parts = [_rule(part) for part in node if part.tag in ("and", "or", "geneProductRef", "gene")]
    return f"({f' {node.tag} '.join(parts)})" if len(parts) > 1 else "".join(parts)


def _described(element: Element) -> Record:
    """Its id, its name, its `key: value` notes and its links to identifiers.org."""
    notes, links = {}, defaultdict(list)
    for part in element.findall("notes"):
        for text in part.itertext():
            key, colon, value = text.partition(":")
            if colon:
                notes[key.strip()] = value.strip()
    for part in element.findall("annotation"):
        for item in part.iter("li"):
            if link := re.search(r"identifiers.org/([\w.-]+)[/:](.+)", item.get("resource", "")):
                links[link[1]].append(link[2])
    if term := element.get("sboTerm"):
        links["sbo"].append(term)
    name = element.get("name", "")
    return {"id": element.get("id", ""), "name": name, "notes": notes, "annotation": links}
