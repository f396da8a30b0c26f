"""How large a model file may be. Reading one that passes these limits takes under 2 GB.

The largest public model, of human cells, is well within each.
"""

from solvers.errors import EtcflowError

MAX_BYTES = 200 << 20
MAX_TEXT_BYTES = 100 << 20  # of JSON and YAML, which Python holds in up to four bytes a character
MAX_VALUES = 5_000_000  # numbers, texts, lists and maps; or the entries of a matrix
MAX_ELEMENTS = 2_000_000  # XML elements or MATLAB arrays, which cost several times more
MAX_ATTRIBUTES = 4_000_000  # in XML
MAX_RECORDS = 200_000  # reactions, metabolites, genes or enzymes; the human model has 46,000
MAX_RULE_LETTERS = 20_000_000  # of all gene rules together
MAX_DEPTH = 100  # of nested lists, maps or elements; real files stay under 20
TOO_DEEP = f"the file is nested more than {MAX_DEPTH} levels deep, which no model is"


def require_at_most(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise EtcflowError(f"a model may hold at most {limit:,} {what}, and this one has more")


def require_small_text(content: bytes) -> None:
    """Refuse JSON or YAML before it is parsed. Each value follows a comma or a bracket."""
    require_at_most(-(-len(content) >> 20), MAX_TEXT_BYTES >> 20, "MB of JSON or YAML")
    require_at_most(sum(map(content.count, (b",", b"[", b"{"))), MAX_VALUES, "values")
