"""Any model as a COBRA JSON document."""

import json
import re
from typing import Any

import numpy as np

from etcmodel.network.readers.cobra import Record
from etcmodel.network.readers.dialects import Encoding
from etcmodel.network.readers.raw import RawModel
from etcmodel.network.readers.structure import Pool, ProteinRow

POOL = "prot_pool"


def as_document(raw: RawModel) -> Record:
    """What the reader makes the same network of. A budget is stated in ECMpy's way."""
    details = raw.details()

    def record(section: str, name: str, title: str, **more: Any) -> Record:
        return {"id": name, "name": title, **details.get(section, {}).get(name, {}), **more}

    reactions = []
    for j, name in enumerate(raw.reactions):
        rows, values = (part.tolist() for part in raw.column(j))
        reaction = record(
            "reactions",
            name,
            raw.reaction_names.get(name, ""),
            metabolites={raw.metabolites[i]: v for i, v in zip(rows, values, strict=True)},
            lower_bound=float(raw.lower[j]),
            upper_bound=float(raw.upper[j]),
            gene_reaction_rule=raw.rules.get(name, ""),
            subsystem="; ".join(raw.subsystems.get(name, ())),
        )
        if raw.objective[j]:
            reaction["objective_coefficient"] = float(raw.objective[j])
        if raw.budget and raw.budget.costs[j]:
            reaction["kcat_MW"] = float(1 / raw.budget.costs[j])
        if codes := raw.ec_numbers.get(name):
            reaction["annotation"] = {"ec-code": list(codes)} | reaction.get("annotation", {})
        reactions.append(reaction)
    metabolites = [
        record("metabolites", m, raw.metabolite_names.get(m, ""), formula=raw.formulas.get(m, ""))
        for m in raw.metabolites
    ]
    genes = [record("genes", gene, symbol) for gene, symbol in raw.genes.items() if gene]
    document: Record = {"id": "model", **details, "version": "1"}
    document |= {"reactions": reactions, "metabolites": metabolites, "genes": genes}
    if raw.budget:
        document["enzyme_constraint"] = {"lowerbound": 0, "upperbound": raw.budget.most}
    return document


def for_cobrapy(raw: RawModel, encoding: Encoding, growth: str) -> Record:
    """What COBRApy loads and solves as etcflow does: the whole problem is in the matrix."""
    document = as_document(raw)
    reactions = document["reactions"]
    for reaction in reactions:  # COBRApy logs a warning for each rule that has AND or OR.
        rule = reaction["gene_reaction_rule"]
        reaction["gene_reaction_rule"] = re.sub(r"\b(AND|OR)\b", lambda m: m[0].lower(), rule)
    parts: list[Pool | ProteinRow] = [*encoding.proteins.values()]
    parts += [encoding.pool] if encoding.pool else []
    rows, supplies = {raw.metabolites[p.row] for p in parts}, {p.supply for p in parts}
    if budget := document.pop("enzyme_constraint", None):
        rows.add(POOL)
        for reaction in reactions:
            if rate := reaction.pop("kcat_MW", None):
                reaction["metabolites"][POOL] = -1 / rate
        place = document["metabolites"][0].get("compartment", "c")
        document["metabolites"].append({"id": POOL, "name": "protein pool", "compartment": place})
        supply = {"id": f"{POOL}_exchange", "name": "protein pool", "metabolites": {POOL: 1.0}}
        bounds = {"lower_bound": 0.0, "upper_bound": budget["upperbound"]}
        reactions.append(supply | bounds | {"gene_reaction_rule": ""})
    taken = set(raw.reactions)
    for j, reaction in enumerate(reactions[: len(raw.reactions)]):
        reaction.pop("objective_coefficient", None)
        if j not in supplies and raw.lower[j] < 0 and rows & reaction["metabolites"].keys():
            reactions += _paying_backwards(reaction, rows, taken)
    reactions[raw.reactions.index(growth)]["objective_coefficient"] = 1.0
    for record in (*reactions, *document["metabolites"]):  # COBRApy refuses spaces in ids.
        record["id"] = _spaceless(record["id"])
        if "metabolites" in record:
            record["metabolites"] = {_spaceless(m): v for m, v in record["metabolites"].items()}
    return document


def _paying_backwards(reaction: Record, rows: set[str], taken: set[str]) -> list[Record]:
    """Run backwards, a reaction would make protein. One that runs both ways gets a partner."""
    entries = reaction["metabolites"]
    if reaction["upper_bound"] <= 0:
        entries |= {m: abs(entries[m]) for m in rows & entries.keys()}
        return []
    name = f"{reaction['id']}_REV"
    while name in taken:
        name += "_"
    backward = {m: -abs(value) if m in rows else -value for m, value in entries.items()}
    bounds = {"lower_bound": 0.0, "upper_bound": -reaction["lower_bound"]}
    reaction["lower_bound"] = 0.0
    return [reaction | {"id": name, "metabolites": backward} | bounds]


def _spaceless(name: str) -> str:
    return re.sub(r"\s", "_", name)


def to_json(document: Record) -> bytes:
    """JSON has no infinite numbers, so such bounds are text, as COBRApy writes them."""
    reactions = [
        r | {key: str(r[key]) for key in ("lower_bound", "upper_bound") if np.isinf(r[key])}
        for r in document["reactions"]
    ]
    return json.dumps(document | {"reactions": reactions}, default=str).encode()
