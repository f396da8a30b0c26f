"""Gene rules, and the knock-outs that follow from them."""

import re
from collections.abc import Collection, Iterable

import numpy as np

from etcmodel.network.names import base_name, resolve
from etcmodel.network.network import Network
from solvers.errors import EtcflowError, unknown

TOKEN = re.compile(r"[()]|&&?|\|\|?|[^\s()&|]+")
AND, OR = {"and", "&", "&&"}, {"or", "|", "||"}
_SYNTAX = {"(", ")", *AND, *OR}


def genes_of(rule: str) -> list[str]:
    return sorted({token for token in TOKEN.findall(rule) if token.lower() not in _SYNTAX})


def has_alternatives(rule: str) -> bool:
    return any(token.lower() in OR for token in TOKEN.findall(rule))


def survives(rule: str, lost: Collection[str]) -> bool:
    """Whether the rule still holds without these genes. `and` binds more tightly than `or`."""
    outer: list[tuple[bool, bool]] = []
    earlier, current = False, True  # an earlier alternative holds; this one holds so far
    for token in TOKEN.findall(rule):
        if token == "(":
            outer.append((earlier, current))
            earlier, current = False, True
        elif token == ")" and outer:
            inner = earlier or current
            earlier, current = outer.pop()
            current = current and inner
        elif token.lower() in OR:
            earlier, current = earlier or current, True
        elif token in lost:
            current = False
    return earlier or current


def with_knockouts(network: Network, ids: Iterable[str]) -> Network:
    """Close reactions, and whatever cannot run without these enzymes or genes.

    A complex needs all its subunits; a reaction keeps its other isozymes.
    """
    ids = list(ids)
    if not ids:
        return network
    ruled = {reaction: genes_of(rule) for reaction, rule in network.rules.items()}
    gene_of = {enzyme.id: enzyme.gene for enzyme in network.enzymes}
    genes = {gene for names in ruled.values() for gene in names} | set(gene_of.values()) - {""}
    closed: set[str] = set()
    lost: set[str] = set()
    for name in ids:
        if name in gene_of or name in genes:
            lost |= {name, gene_of.get(name) or name}
            continue
        try:
            flux = resolve(network, name)
        except EtcflowError:
            known = [*gene_of, *sorted(genes), *map(base_name, network.reactions)]
            message = unknown("reaction, enzyme or gene", name, dict.fromkeys(known))
            raise EtcflowError(message) from None
        closed.update(flux)
    missing = np.array([e.id in lost or e.gene in lost for e in network.enzymes], dtype=float)
    closed.update(network.reactions[j] for j in np.flatnonzero(missing @ network.demand))
    closed.update(
        reaction
        for reaction, names in ruled.items()
        if lost.intersection(names) and not survives(network.rules[reaction], lost)
    )
    return network.with_bounds(dict.fromkeys(closed, (0.0, 0.0)))
