"""Gene rules as lists of isozymes."""

from itertools import product

from etcmodel.network.genes import AND, OR, TOKEN
from solvers.errors import EtcflowError

Isozymes = tuple[tuple[str, ...], ...]  # each is its subunits' genes; () is a spontaneous route

MAX_ISOZYMES = 10_000
SPONTANEOUS = {"s0001", "spontaneous"}  # BiGG's and CarveMe's stand-ins for "no enzyme"


def isozymes(rule: str) -> Isozymes:
    """The terms of the rule's disjunctive normal form. `and` binds more tightly than `or`."""
    outer: list[tuple[list[frozenset[str]], list[frozenset[str]]]] = []
    earlier: list[frozenset[str]] = []
    current = [frozenset[str]()]
    tokens = TOKEN.findall(rule)
    for token in tokens:
        if token == "(":
            outer.append((earlier, current))
            earlier, current = [], [frozenset()]
        elif token.lower() in OR:
            earlier.extend(current)
            current = [frozenset()]
        elif token.lower() not in AND:
            factor = [frozenset({token} - SPONTANEOUS)]
            if token == ")":
                if not outer:
                    raise EtcflowError(f"the gene rule {rule[:80]!r} has an unmatched ')'")
                factor, (earlier, current) = earlier + current, outer.pop()
            if len(current) * len(factor) + len(earlier) > MAX_ISOZYMES:
                raise EtcflowError(
                    f"the gene rule {rule[:80]!r} has over {MAX_ISOZYMES:,} isozymes"
                )
            current = [left | right for left, right in product(current, factor)]
    if outer:
        raise EtcflowError(f"the gene rule {rule[:80]!r} has an unmatched '('")
    return tuple(dict.fromkeys(tuple(sorted(term)) for term in earlier + current)) if tokens else ()


def genes(alternatives: Isozymes) -> tuple[str, ...]:
    return tuple(sorted({gene for isozyme in alternatives for gene in isozyme}))
