"""A medium as users give it on the command line."""

import math
import re

from catalog.tables import read_table
from solvers.errors import EtcflowError


def parse_medium(text: str) -> dict[str, float]:
    """Uptake limits from `glucose=10,oxygen=0`, or from a table of exchanges and limits."""
    if not text:
        return {}
    if "=" not in text and (re.search(r"\.(csv|tsv|txt|xlsx)(#|$)", text, re.IGNORECASE)):
        names = ("exchange", "nutrient", "metabolite", "reaction", "id", "name")
        table = read_table(text, names)
        column = table.require("limit", "uptake", "uptake limit", "max uptake", "bound")
        values = column.converted({"": 1.0, "mmol/gDW/h": 1.0})
        column.refuse(~(values >= 0), "should be an uptake limit of 0 or more")
        pairs = list(zip(table.require(*names).cells, values.tolist(), strict=True))
    else:
        # A comma between digits belongs to a name (1,2-propanediol) or to a mistyped number.
        parts = re.split(r";|(?<!\d),|,(?!\d+[-,;]|\d+$)", text)
        pairs = [_limit(part) for part in parts if part.strip()]
    limits: dict[str, float] = {}
    for name, limit in pairs:
        if name in limits:
            raise EtcflowError(f"the medium gives {name!r} two limits")
        limits[name] = limit
    return limits


def _limit(part: str) -> tuple[str, float]:
    name, equals, value = part.partition("=")
    try:
        return name.strip(), float(value) if equals else math.inf
    except ValueError:
        raise EtcflowError(
            f"the medium has {part.strip()!r}: expected NAME=LIMIT in mmol/gDW/h, with a decimal "
            "point, as in glucose=10.5,oxygen=0"
        ) from None
