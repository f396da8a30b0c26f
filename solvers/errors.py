"""The errors that users see. They live in the lowest layer so that every layer can raise them."""

from collections.abc import Iterable
from difflib import get_close_matches


class EtcflowError(Exception):
    """A problem that the user can act on. Tasks print its message without a traceback.

    Examples
    --------
    >>> etcflow.load_study("demo").dataset("oxic")
    Traceback (most recent call last):
    solvers.errors.EtcflowError: unknown dataset 'oxic': choose from aerobic, anaerobic, chemostat
    """


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """Say that `name` is no known `kind`, with the choices or the nearest one."""
    choices = list(known)
    if len(choices) <= 8:
        return f"unknown {kind} {name!r}: choose from {', '.join(choices)}"
    folded = {choice.casefold(): choice for choice in choices}
    nearest = get_close_matches(name.casefold(), folded, n=1)
    return f"unknown {kind} {name!r}" + (
        f": did you mean {folded[nearest[0]]!r}?" if nearest else ""
    )


def some(names: Iterable[str], limit: int = 10, separator: str = ", ") -> str:
    """The first few names, and a count of the rest."""
    names = list(names)
    more = f" and {len(names) - limit} more" if len(names) > limit else ""
    return separator.join(names[:limit]) + more
