"""SBML files, with the fbc package or the older COBRA notes, through ReFramed."""

import re
import warnings
from collections.abc import Iterable
from typing import Any
from xml.parsers import expat

import libsbml
import numpy as np
from reframed import CBModel
from reframed.io import sbml as reframed_sbml

from etcmodel.network.network import Enzyme
from etcmodel.network.readers.raw import (
    MAX_DEPTH,
    TOO_DEEP,
    RawModel,
    filled,
    matrix_of,
    require_unique,
)
from solvers.errors import EtcflowError

# SBML ids hold only letters, digits and _. Exporters write other characters as codes or words.
_WORDS = {"LPAREN": "(", "RPAREN": ")", "LSQBKT": "[", "RSQBKT": "]", "DASH": "-"}
_ESCAPE = re.compile(rf"__(3[2-9]|[4-9]\d|1[01]\d|12[0-6])__|_({'|'.join(_WORDS)})_")


def parse(content: bytes) -> RawModel:
    _check_xml(content)
    document = libsbml.readSBMLFromString(content.decode("utf-8-sig", errors="replace"))
    source = document.getModel()
    if source is None:
        reason = document.getError(0).getShortMessage() if document.getNumErrors() else "no model"
        raise EtcflowError(f"not an SBML model ({reason})")
    fbc = source.getPlugin("fbc")
    if fbc and fbc.getPackageVersion() == 1:
        options = libsbml.ConversionProperties()
        options.addOption("convert fbc v1 to fbc v2", True)
        document.convert(options)
        source = document.getModel()
        fbc = source.getPlugin("fbc")
    # ReFramed would let the last of two equal ids win.
    require_unique("reaction", (reaction.getId() for reaction in source.getListOfReactions()))
    require_unique("metabolite", (species.getId() for species in source.getListOfSpecies()))
    model = _load(source, fbc)
    reactions, species = list(model.reactions.values()), list(model.metabolites.values())
    ids, metabolites = _unescaped(model.reactions, "R_"), _unescaped(model.metabolites, "M_")
    inside = np.array([not s.getBoundaryCondition() for s in source.getListOfSpecies()], bool)
    matrix = matrix_of(ids, list(model.metabolites), [r.stoichiometry for r in reactions])
    goal = fbc.getActiveObjective() if fbc else None
    sense = -1.0 if goal and goal.getType() == "minimize" else 1.0
    labels = filled(
        ids, ("".join(_links(r, "smoment_enzyme")) for r in source.getListOfReactions())
    )
    rules = _rules(source) if fbc else (_note(r, "GENE_ASSOCIATION") for r in reactions)
    return RawModel(
        ids,
        tuple(np.array(metabolites, dtype=object)[inside]),
        matrix[inside].tocsc(),
        np.array([r.lb for r in reactions], dtype=float),
        np.array([r.ub for r in reactions], dtype=float),
        sense * np.array([r.objective for r in reactions], dtype=float),
        reaction_names=filled(ids, (r.name for r in reactions)),
        metabolite_names=filled(metabolites, (s.name for s in species)),
        formulas=filled(metabolites, (_note(s, "FORMULA") for s in species)),
        rules=filled(ids, rules),
        labels={reaction: Enzyme(label) for reaction, label in labels.items()},
        accessions=_accessions(fbc) if fbc else {},
    )


def _check_xml(content: bytes) -> None:
    """libSBML expands entities and recurses without limit, so look before it does."""
    depth = 0

    def enter(name: str, attributes: list[str]) -> None:
        nonlocal depth
        depth += 1
        if depth > MAX_DEPTH:
            raise EtcflowError(TOO_DEEP)

    def leave(name: str) -> None:
        nonlocal depth
        depth -= 1

    def refuse(*declaration: object) -> None:
        raise EtcflowError("SBML has no use for a DOCTYPE or its entities: remove the declaration")

    parser = expat.ParserCreate()
    parser.ordered_attributes = True
    parser.StartElementHandler, parser.EndElementHandler = enter, leave
    parser.StartDoctypeDeclHandler = refuse
    try:
        parser.Parse(content, True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise EtcflowError(f"not valid XML ({error})") from None


def _load(source: Any, fbc: Any) -> CBModel:
    """The steps of ReFramed's `load_cbmodel`, less those that would change the model.

    That function resets bounds from `reversible`, which GECKO 3 files contradict, and evaluates
    gene rules as Python expressions.
    """
    model = CBModel(source.getId())
    metadata = not fbc  # slow to read, but where older files keep formulas and gene rules
    try:
        with warnings.catch_warnings(action="ignore"):  # about annotations that it cannot split
            reframed_sbml.load_compartments(source, model, False)
            reframed_sbml.load_metabolites(source, model, "fbc2" if fbc else "cobra", metadata)
            reframed_sbml.load_reactions(source, model, True, metadata)
            if not fbc:
                reframed_sbml.load_cobra_bounds(source, model)
                reframed_sbml.load_cobra_objective(source, model)
                return model
            _require_bounds(source)
            reframed_sbml.load_fbc2_bounds(source, model)
            if fbc.getActiveObjective():
                reframed_sbml.load_fbc2_objective(source, model)
    except RuntimeError as error:
        raise EtcflowError(str(error)) from None
    return model


def _require_bounds(source: Any) -> None:
    defined = {parameter.getId() for parameter in source.getListOfParameters()}
    for reaction in source.getListOfReactions():
        bounds = reaction.getPlugin("fbc")
        if not {bounds.getLowerFluxBound(), bounds.getUpperFluxBound()} <= defined:
            raise EtcflowError(f"reaction {reaction.getId()!r} lacks a flux bound: expected two")


def _note(element: Any, key: str) -> str:
    return element.metadata.get(key) or element.metadata.get(key.replace("_", " "), "")


def _unescaped(ids: Iterable[str], prefix: str) -> tuple[str, ...]:
    ids = list(ids)
    if 2 * sum(name.startswith(prefix) for name in ids) > len(ids):
        ids = [name.removeprefix(prefix) for name in ids]
    return tuple(
        _ESCAPE.sub(lambda code: chr(int(code[1])) if code[1] else _WORDS[code[2]], name)
        for name in ids
    )


def _genes(fbc: Any) -> dict[str, str]:
    ids = [gene.getId() for gene in fbc.getListOfGeneProducts()]
    return dict(zip(ids, _unescaped(ids, "G_"), strict=True))


def _rules(source: Any) -> Iterable[str]:
    genes = _genes(source.getPlugin("fbc"))
    for reaction in source.getListOfReactions():
        holder = reaction.getPlugin("fbc").getGeneProductAssociation()
        rule = holder.getAssociation() if holder else None
        yield re.sub(r"\w+", lambda w: genes.get(w[0], w[0]), rule.toInfix(True)) if rule else ""


def _accessions(fbc: Any) -> dict[str, str]:
    links = (_links(gene, "uniprot") for gene in fbc.getListOfGeneProducts())
    return filled(_genes(fbc).values(), (found[0] if len(found) == 1 else "" for found in links))


def _links(element: Any, database: str) -> list[str]:
    return re.findall(rf'identifiers.org/{database}[/:]([^"]+)', element.getAnnotationString())
