"""Gene rules as lists of isozymes."""

from etcmodel.network.genes import evaluate_rule
from solvers.errors import EtcflowError

Isozymes = tuple[tuple[str, ...], ...]  # each is its subunits' genes; () is a spontaneous route
Terms = list[set[str]]

MAX_ISOZYMES = 10_000
SPONTANEOUS = {"s0001", "spontaneous"}  # BiGG's and CarveMe's stand-ins for "no enzyme"


def isozymes(rule: str) -> Isozymes:
    """The terms of the rule's disjunctive normal form."""

    def require_few(count: int) -> None:
        if count > MAX_ISOZYMES:
            raise EtcflowError(f"the gene rule {rule[:80]!r} has over {MAX_ISOZYMES:,} isozymes")

    def both(left: Terms, right: Terms) -> Terms:
        require_few(len(left) * len(right))
        return [one | other for one in left for other in right]

    def either(left: Terms, right: Terms) -> Terms:
        require_few(len(left) + len(right))
        return left + right

    if not rule.strip():
        return ()
    always: Terms = [set()]
    terms = evaluate_rule(rule, lambda gene: [{gene} - SPONTANEOUS], both, either, always, [])
    return tuple(dict.fromkeys(tuple(sorted(term)) for term in terms))


def genes(alternatives: Isozymes) -> tuple[str, ...]:
    return tuple(sorted({gene for isozyme in alternatives for gene in isozyme}))
