"""Gene rules, and the knock-outs that follow from them."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from operator import and_, or_
from typing import TypeVar

import numpy as np

from etcmodel.network.names import base_name, resolve
from etcmodel.network.naming import NameIndex, Naming
from etcmodel.network.network import Enzyme, Network
from solvers.errors import EtcflowError, unknown

Value = TypeVar("Value")
# A bar between letters belongs to an id, as in fig|83.1.peg.1 and gi|1234|.
_TOKEN = re.compile(r"[()]|&&?|\|\|?|[^\s()&|]+(?:(?:\|[^\s()&|]+)+(?:\|(?![^\s)]))?)?")
_AND, _OR = {"and", "&", "&&"}, {"or", "|", "||"}
_OPERATORS = _AND | _OR
_SYNTAX = {"(", ")", *_OPERATORS}


def genes_of(rule: str) -> list[str]:
    return sorted({token for token in _TOKEN.findall(rule) if token.lower() not in _SYNTAX})


def has_alternatives(rule: str) -> bool:
    return any(token.lower() in _OR for token in _TOKEN.findall(rule))


def evaluate_rule(
    rule: str,
    gene: Callable[[str], Value],
    both: Callable[[Value, Value], Value],
    either: Callable[[Value, Value], Value],
    true: Value,
    false: Value,
) -> Value:
    """The rule's value in any Boolean algebra. `and` binds more tightly than `or`."""
    outer: list[tuple[Value, Value]] = []
    earlier, current = false, true  # the alternatives before this one, and this one so far
    for token in _TOKEN.findall(rule):
        if token == "(":
            outer.append((earlier, current))
            earlier, current = false, true
        elif token == ")":
            if not outer:
                raise EtcflowError(f"the gene rule {rule[:80]!r} has an unmatched ')'")
            inner, (earlier, current) = either(earlier, current), outer.pop()
            current = both(current, inner)
        elif token.lower() in _OR:
            earlier, current = either(earlier, current), true
        elif token.lower() not in _AND:
            current = both(current, gene(token))
    if outer:
        raise EtcflowError(f"the gene rule {rule[:80]!r} has an unmatched '('")
    return either(earlier, current)


def survives(rule: str, lost: Collection[str]) -> bool:
    """Whether the rule still holds without these genes."""
    return evaluate_rule(rule, lambda gene: gene not in lost, and_, or_, True, False)


def without(rule: str, lost: Collection[str]) -> str:
    """What is left of a rule once these genes are lost; empty if nothing can catalyse then."""

    def both(first: str | None, second: str | None) -> str | None:
        return (
            None if first is None or second is None else " and ".join(filter(None, (first, second)))
        )

    def either(first: str | None, second: str | None) -> str | None:
        return f"({first} or {second})" if first and second else first or second

    return evaluate_rule(rule, lambda g: None if g in lost else g, both, either, "", None) or ""


def mended(rule: str) -> str:
    """The rule with its brackets completed, and without operators that join nothing.

    ECMpy cuts rules at each `or`, whatever their brackets. A sound rule comes back as it is.
    """
    tokens, kept = _TOKEN.findall(rule), list[str]()
    depth = unopened = 0
    for token in [*tokens, ""]:  # the empty one stands for the end
        if token.lower() in _OPERATORS and (not kept or kept[-1].lower() in {"(", *_OPERATORS}):
            continue
        while token in (")", "") and kept and kept[-1].lower() in _OPERATORS:
            kept.pop()
        if token == ")" and kept[-1:] in ([], ["("]):
            depth -= len(kept[-1:])
            del kept[-1:]
            continue
        while not token and kept and kept[-1].lower() in {"(", *_OPERATORS}:
            depth -= kept.pop() == "("
        unopened += token == ")" and not depth
        depth = max(depth + (token == "(") - (token == ")"), 0)
        kept += [token] if token else []
    kept = ["("] * unopened + kept + [")"] * depth
    return rule if kept == tokens else " ".join(kept)


def with_knockouts(network: Network, ids: Iterable[str], enzymes: Sequence[Enzyme] = ()) -> Network:
    """Close reactions, and whatever cannot run without these enzymes or genes.

    A complex needs all its subunits; a reaction keeps its other isozymes. `enzymes` are a study's,
    which may have symbols that the model lacks.
    """
    ids = [ids] if isinstance(ids, str) else list(ids)
    if not ids:
        return network
    ruled = {reaction: genes_of(rule) for reaction, rule in network.rules.items()}
    genes = {gene for names in ruled.values() for gene in names}
    naming = Naming([network], enzymes)
    # A gene that only a rule names has no enzyme, but can be lost all the same.
    symbols = [(network.gene_symbols.get(gene, ""), gene) for gene in sorted(genes)]
    ruled_genes = NameIndex([[(gene, gene) for gene in sorted(genes)], symbols])
    exact = genes | {name for enzyme in network.enzymes for name in (enzyme.id, enzyme.gene)}
    closed: set[str] = set()
    lost: set[str] = set()
    for name in ids:
        # Reactions often have their gene's symbol in another case, such as PGK and pgk.
        if name not in exact:
            with suppress(EtcflowError):
                closed.update(resolve(network, name))
                continue
        found = naming.matches(name)
        loci = set(map(naming.locus, found)) - {""} or set(ruled_genes.get(name))
        named = {*found, *loci}
        if not named:
            known = [*naming.known(), *ruled_genes.names, *map(base_name, network.reactions)]
            raise EtcflowError(unknown("reaction, enzyme or gene", name, dict.fromkeys(known)))
        lost |= named
    missing = np.array([e.id in lost or e.gene in lost for e in network.enzymes], dtype=float)
    closed.update(network.reactions[j] for j in np.flatnonzero(missing @ network.demand))
    closed.update(
        reaction
        for reaction, names in ruled.items()
        if lost.intersection(names) and not survives(network.rules[reaction], lost)
    )
    return network.with_bounds(dict.fromkeys(closed, (0.0, 0.0)))
