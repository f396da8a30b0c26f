"""The layout of COBRA JSON and YAML, with GECKO's and ECMpy's additions.

SBML files and models in memory are put in this layout too, so that all are read alike.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from math import nan
from typing import Any

import numpy as np

from etcmodel.network.network import Enzyme
from etcmodel.network.readers.limits import MAX_RECORDS, require_at_most
from etcmodel.network.readers.raw import (
    Budget,
    Isozyme,
    RawModel,
    database_ids_in,
    distinct,
    ec_numbers_in,
    filled,
    matrix_of,
    positive,
    protein_table,
    require_unique,
    sense_of,
)
from etcmodel.network.readers.structure import POOL_NAME, ROW_NAME
from solvers.errors import EtcflowError, some

Record = dict[str, Any]
SECTIONS = {  # those that are read, then those that have no bearing on a result
    *("reactions", "metabolites", "genes", "objective_direction"),
    *("enzyme_constraint", "ec-rxns", "ec-enzymes"),
    *("id", "name", "description", "version", "notes", "annotation", "compartments", "groups"),
    *("metaData", "gecko_light", "geckoLight"),
}
# A record that gives one of these twice is ambiguous.
DECISIVE = {"id", "metabolites", "reactions", "lower_bound", "upper_bound", "gene_reaction_rule"}
DECISIVE |= {"objective_coefficient", "kcat", "kcat_MW", "enzyme_constraint", "upperbound", "mw"}


def keyed(pairs: list[tuple[str, Any]]) -> Record | list[Record]:
    """A map; or, so that no repeated key is lost, a list of one-key maps as in YAML's !!omap."""
    record = dict(pairs)
    return record if len(record) == len(pairs) else [{key: value} for key, value in pairs]


def from_document(document: Any) -> RawModel:
    model = _record(document, "the file")
    reactions, species = _records(model, "reactions"), _records(model, "metabolites")
    if not reactions or not species:
        raise EtcflowError("expected a COBRA model, with lists of 'reactions' and 'metabolites'")
    ids, metabolites = _ids(reactions, "reactions"), _ids(species, "metabolites")
    named = [(f"reaction {name!r}", record) for name, record in zip(ids, reactions, strict=True)]

    def numbers(key: str, default: float | None = None) -> np.ndarray:
        return np.array([_number(record, key, where, default) for where, record in named])

    notes = _unread(model, reactions, species)
    budget = None
    if "enzyme_constraint" in model:
        budget = _budget(model["enzyme_constraint"], ids, numbers("kcat_MW", 0.0), notes)
    columns = [_amounts(record, "metabolites", where) for where, record in named]
    genes, table = _records(model, "genes"), _records(model, "ec-rxns")
    gene_ids = [_text(gene, "id") for gene in genes]
    reaction_facts, species_facts = list(map(_facts, reactions)), list(map(_facts, species))
    proteins = _records(model, "ec-enzymes") or list(_noted_proteins(metabolites, species_facts))

    def rules() -> Iterator[str]:
        for (where, record), facts in zip(named, reaction_facts, strict=True):
            rule = _text(record, "gene_reaction_rule")
            if len(_texts(record, "gene_reaction_rule")) > 1:
                raise EtcflowError(f"{where} has a list for its gene rule: expected one text")
            # SBML without fbc keeps rules in notes, which go stale once a file lists its genes.
            yield rule or ("" if genes else _text(facts, "gene_association"))

    def ec_numbers(records: list[Record]) -> Iterator[tuple[str, ...]]:
        keys = "ec-code", "eccodes", "ec_number", "protein_class"
        return (ec_numbers_in(_texts(record, *keys)) for record in records)

    return RawModel(
        ids,
        metabolites,
        matrix_of(ids, metabolites, columns),
        numbers("lower_bound"),
        numbers("upper_bound"),
        numbers("objective_coefficient", 0.0) * sense_of(_text(model, "objective_direction")),
        reaction_names=filled(ids, (_text(record, "name") for record in reactions)),
        metabolite_names=filled(metabolites, (_text(record, "name") for record in species)),
        formulas=filled(metabolites, (_text(facts, "formula") for facts in species_facts)),
        rules=filled(ids, rules()),
        proteins=protein_table(map(_protein, proteins)),
        isozymes=tuple(map(_isozyme, table)),
        labels=dict(_labels(ids, reaction_facts)),
        accessions=filled(gene_ids, (_text(_facts(gene), "uniprot") for gene in genes)),
        budget=budget,
        measured=[_text(p, "enzymes") for p in proteins if _amount(p, "concs")],
        genes=dict(zip(gene_ids, (_text(gene, "name") for gene in genes), strict=True)),
        subsystems=filled(ids, (distinct(_texts(facts, "subsystem")) for facts in reaction_facts)),
        ec_numbers=filled((_text(entry, "id") for entry in table), ec_numbers(table))
        | filled(ids, ec_numbers(reaction_facts)),
        database_ids=filled(ids, (database_ids_in(partial(_texts, f)) for f in reaction_facts)),
        notes=tuple(notes),
        details=partial(_details, model),
    )


def _details(model: Record) -> Record:
    """See `RawModel.details`."""

    def described(record: Record, *texts: str) -> Record:
        found: Record = {key: _text(record, key) for key in texts}
        for key in ("annotation", "notes", "compartments"):
            value = record.get(key)
            with suppress(EtcflowError):  # It is free text, where COBRApy expects a map.
                value = dict(_pairs(value, key))
            found[key] = value if isinstance(value, dict) else {key: value}
        with suppress(EtcflowError, ValueError, OverflowError):
            found["charge"] = round(_number(record, "charge", ""))
        return {key: value for key, value in found.items() if value or value == 0}

    about = _record(model.get("metaData"), "metaData") | model
    return described(about, "id", "name") | {
        section: {_text(r, "id"): described(r, "compartment") for r in _records(model, section)}
        for section in ("reactions", "metabolites", "genes")
    }


def _unread(model: Record, reactions: list[Record], species: list[Record]) -> list[str]:
    """Refuse what would change the result if it were left out, and note other unknown sections."""
    sections = [str(key) for key, value in model.items() if key not in SECTIONS and value]
    if limits := [key for key in sections if "constr" in key.lower() or "pool" in key.lower()]:
        raise EtcflowError(
            f"the section {some(limits)} cannot be kept: write each of its limits as a metabolite,"
            " with an exchange reaction that has those bounds"
        )
    if unbalanced := [
        _text(s, "id")
        for s in species
        if _number(s, "_bound", "a metabolite", 0.0) or _text(s, "_constraint_sense") not in "E"
    ]:
        raise EtcflowError(
            f"the metabolites {some(unbalanced)} are not balanced to zero (see _bound and"
            " _constraint_sense): give each an exchange reaction with that bound instead"
        )
    if whole := [r for r in reactions if _text(r, "variable_kind") not in ("", "continuous")]:
        raise EtcflowError(
            f"the variable_kind of {some(_text(r, 'id') for r in whole)} is not continuous, which"
            " cannot be kept"
        )
    return [f"These sections of the file are not read: {some(sections)}."] if sections else []


def _budget(section: Any, ids: Sequence[str], rates: np.ndarray, notes: list[str]) -> Budget:
    """ECMpy's pool. `rates` is each reaction's kcat_MW."""
    limits = _record(section, "enzyme_constraint")
    costs = np.divide(1.0, rates, out=np.zeros(len(ids)), where=np.nan_to_num(rates) != 0)
    if infinite := some(ids[j] for j in np.flatnonzero(np.isinf(rates)).tolist()):
        cause = f"kcat_MW is infinite for {infinite}, as a molecular weight of 0 makes it"
        if not costs.any():
            raise EtcflowError(f"{cause}, so no reaction needs any enzyme: correct the masses")
        notes.append(f"{cause}, so these reactions need no enzyme.")
    least = _number(limits, "lowerbound", "enzyme_constraint", 0.0)
    return Budget(costs, least, _number(limits, "upperbound", "enzyme_constraint"))


def _pairs(value: Any, where: str) -> list[tuple[str, Any]]:
    parts = [value] if isinstance(value, dict) else value or []
    if not isinstance(parts, list) or not all(isinstance(part, dict) for part in parts):
        raise EtcflowError(f"{where} should be a map of keys to values")
    return [pair for part in parts for pair in part.items()]


def _record(value: Any, where: str) -> Record:
    if isinstance(value, dict) and "<<" not in value:
        return value
    record: Record = {}
    for key, item in _pairs(value, where):
        if key == "<<":
            raise EtcflowError(f"{where} has a YAML merge key (<<): write its values out")
        if record.setdefault(key, item) != item and key in DECISIVE:
            raise EtcflowError(f"{where} has two values for {key!r}: keep one of them")
        record[key] = item
    return record


def _records(model: Record, key: str) -> list[Record]:
    items = model.get(key) or []
    if not isinstance(items, list):
        raise EtcflowError(f"{key!r} should be a list")
    require_at_most(len(items), MAX_RECORDS, key)
    return [_record(item, f"entry {k} of {key!r}") for k, item in enumerate(items, start=1)]


def _text(record: Record, key: str) -> str:
    value = record.get(key)
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    return str(value).strip() if isinstance(value, str | int) else ""


def _texts(record: Record, *keys: str) -> list[str]:
    values = (record[key] for key in keys if key in record)
    items = (item for value in values for item in (value if isinstance(value, list) else [value]))
    return [item.strip() for item in items if isinstance(item, str)]


def _ids(records: list[Record], section: str) -> tuple[str, ...]:
    ids = tuple(_text(record, "id") for record in records)
    if "" in ids:
        raise EtcflowError(f"entry {ids.index('') + 1} of {section!r} has no id")
    return ids


def _number(record: Record, key: str, where: str, default: float | None = None) -> float:
    value = record.get(key)
    if isinstance(value, float):
        return value
    if value in (None, "", "null", "~"):
        if default is None:
            raise EtcflowError(f"{where} has no value for {key!r}: expected a number")
        return default
    if isinstance(value, list | dict):
        raise EtcflowError(f"{where} has a list or map for {key!r}: expected a number")
    try:
        return float(str(value).lower().replace(".inf", "inf").replace(".nan", "nan"))
    except ValueError:
        raise EtcflowError(f"{where} has {value!r:.40} for {key!r}: expected a number") from None


def _amounts(record: Record, key: str, where: str) -> dict[str, float]:
    pairs = _pairs(record.get(key), f"{key!r} of {where}")
    amounts = dict(pairs)
    if len(amounts) < len(pairs):
        require_unique(f"entry of {where} for", (name for name, _ in pairs))
    return {name: _number(amounts, name, where) for name in amounts}


def _amount(record: Record, key: str) -> float | None:
    """A positive number in free text, such as a note, where anything else means unknown."""
    value = record.get(key)
    try:
        return positive(float(value if isinstance(value, float) else _text(record, key)))
    except ValueError:
        return None


def _protein(record: Record) -> Enzyme:
    name = _text(record, "enzymes")
    daltons = _number(record, "mw", f"enzyme {name!r}", nan)
    return Enzyme(name, _text(record, "genes"), positive(daltons / 1000), _text(record, "sequence"))


def _noted_proteins(metabolites: Sequence[str], species: list[Record]) -> Iterator[Record]:
    """Entries for `ec-enzymes` from the notes in which geckopy describes each protein."""
    for metabolite, facts in zip(metabolites, species, strict=True):
        row = ROW_NAME.fullmatch(metabolite)
        if (
            row
            and not POOL_NAME.fullmatch(metabolite)
            and facts.keys() & {"mw", "sequence", "gene"}
        ):
            yield {
                "enzymes": row[1],
                "genes": _text(facts, "gene"),
                "mw": _amount(facts, "mw"),
                "sequence": _text(facts, "sequence"),
                "concs": _amount(facts, "concentration"),
            }


def _isozyme(record: Record) -> Isozyme:
    name = _text(record, "id")
    where = f"entry {name!r} of 'ec-rxns'"
    return Isozyme(name, _number(record, "kcat", where, 0.0), _amounts(record, "enzymes", where))


def _facts(record: Record) -> Record:
    """A record's notes, annotation and own values, since tools move facts between the three."""
    facts: Record = {}
    for value in record.get("notes"), record.get("annotation"), record:
        for part in value if isinstance(value, list) else [value]:
            if isinstance(part, dict):
                facts |= {str(k).lower().replace(" ", "_"): v for k, v in part.items() if v}
    return facts


def _labels(ids: tuple[str, ...], reactions: list[Record]) -> Iterator[tuple[str, Enzyme]]:
    for name, facts in zip(ids, reactions, strict=True):
        if label := _text(facts, "smoment_enzyme"):
            yield name, Enzyme(label, kilodaltons=_amount(facts, "smoment_mw"))
