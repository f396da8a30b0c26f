"""The layout that COBRA JSON and YAML share, with GECKO 3's and ECMpy's additions."""

from collections.abc import Iterator
from math import nan
from typing import Any

import numpy as np

from etcmodel.network.network import Enzyme
from etcmodel.network.readers.raw import (
    Budget,
    Isozyme,
    RawModel,
    filled,
    matrix_of,
    positive,
    protein_table,
    require_unique,
)
from solvers.errors import EtcflowError

Record = dict[str, Any]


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

    budget = None
    if "enzyme_constraint" in model:
        limits = _record(model["enzyme_constraint"], "enzyme_constraint")
        rates = numbers("kcat_MW", 0.0)
        budget = Budget(
            np.divide(1.0, rates, out=np.zeros(len(ids)), where=np.nan_to_num(rates) != 0),
            _number(limits, "lowerbound", "enzyme_constraint", 0.0),
            _number(limits, "upperbound", "enzyme_constraint"),
        )
    columns = [_amounts(record, "metabolites", where) for where, record in named]
    return RawModel(
        ids,
        metabolites,
        matrix_of(ids, metabolites, columns),
        numbers("lower_bound"),
        numbers("upper_bound"),
        numbers("objective_coefficient", 0.0),
        reaction_names=filled(ids, (_text(record, "name") for record in reactions)),
        metabolite_names=filled(metabolites, (_text(record, "name") for record in species)),
        formulas=filled(metabolites, (_text(record, "formula") for record in species)),
        rules=filled(ids, (_text(record, "gene_reaction_rule") for record in reactions)),
        proteins=protein_table(_proteins(model)),
        isozymes=tuple(_isozymes(model)),
        labels=dict(_labels(ids, reactions)),
        accessions=dict(_accessions(model)),
        budget=budget,
    )


def _pairs(value: Any, where: str) -> list[tuple[str, Any]]:
    parts = [value] if isinstance(value, dict) else value or []
    if not isinstance(parts, list) or not all(isinstance(part, dict) for part in parts):
        raise EtcflowError(f"{where} should be a map of keys to values")
    return [pair for part in parts for pair in part.items()]


def _record(value: Any, where: str) -> Record:
    return value if isinstance(value, dict) else dict(_pairs(value, where))


def _records(model: Record, key: str) -> list[Record]:
    items = model.get(key) or []
    if not isinstance(items, list):
        raise EtcflowError(f"{key!r} should be a list")
    return [_record(item, f"entry {k} of {key!r}") for k, item in enumerate(items, start=1)]


def _text(record: Record, key: str) -> str:
    value = record.get(key)
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    return str(value).strip() if isinstance(value, str | int) else ""


def _ids(records: list[Record], section: str) -> tuple[str, ...]:
    ids = tuple(_text(record, "id") for record in records)
    if "" in ids:
        raise EtcflowError(f"entry {ids.index('') + 1} of {section!r} has no id")
    return ids


def _number(record: Record, key: str, where: str, default: float | None = None) -> float:
    value = record.get(key)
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


def _proteins(model: Record) -> Iterator[Enzyme]:
    for record in _records(model, "ec-enzymes"):
        name = _text(record, "enzymes")
        daltons = _number(record, "mw", f"enzyme {name!r}", nan)
        yield Enzyme(
            name, _text(record, "genes"), positive(daltons / 1000), _text(record, "sequence")
        )


def _isozymes(model: Record) -> Iterator[Isozyme]:
    for record in _records(model, "ec-rxns"):
        name = _text(record, "id")
        where = f"entry {name!r} of 'ec-rxns'"
        yield Isozyme(name, _number(record, "kcat", where, 0.0), _amounts(record, "enzymes", where))


def _annotation(record: Record) -> Record:
    value = record.get("annotation")
    parts = value if isinstance(value, list) else [value]
    return {key: text for part in parts if isinstance(part, dict) for key, text in part.items()}


def _labels(ids: tuple[str, ...], reactions: list[Record]) -> Iterator[tuple[str, Enzyme]]:
    for name, annotation in zip(ids, map(_annotation, reactions), strict=True):
        if label := _text(annotation, "smoment_enzyme"):
            mass = _number({"smoment_mw": _text(annotation, "smoment_mw")}, "smoment_mw", name, nan)
            yield name, Enzyme(label, kilodaltons=positive(mass))


def _accessions(model: Record) -> Iterator[tuple[str, str]]:
    for gene in _records(model, "genes"):
        if accession := _text(_annotation(gene), "uniprot"):
            yield _text(gene, "id"), accession
