"""Reaction directions: the things that have a turnover number, and the ways tables spell them."""

import re
from collections.abc import Collection, Mapping

from etcmodel.network.names import origin

BACKWARD = " (backward)"
_SUFFIX = re.compile(r"(.+)_([fb])")  # as in Heckmann et al.; `origin` reads other suffixes


def direction(reaction: str, sign: float) -> str:
    return reaction if sign > 0 else reaction + BACKWARD


def opposite(name: str) -> str:
    return name.removesuffix(BACKWARD) if name.endswith(BACKWARD) else name + BACKWARD


def from_suffix(text: str) -> str:
    """`PGI_f` is PGI's forward direction, and `PGI_b` its backward one."""
    match = _SUFFIX.fullmatch(text)
    return direction(match[1], 1 if match[2] == "f" else -1) if match else text


class Directions:
    """Finds the direction that an id in a table means, in one model."""

    def __init__(self, reactions: Collection[str], columns: Mapping[str, str]) -> None:
        """`columns` gives the direction that each of the model file's own ids runs in."""
        both = [direction(reaction, sign) for reaction in reactions for sign in (1, -1)]
        self._known = {name: name for name in both} | dict(columns)

    def find(self, text: str, backward: bool = False) -> str | None:
        for spelling in (text, text.removeprefix("R_")):  # SBML's prefix
            base, sign, _ = origin(spelling)
            for name in (spelling, from_suffix(spelling), direction(base, sign)):
                if name in self._known:
                    return opposite(self._known[name]) if backward else self._known[name]
        return None
