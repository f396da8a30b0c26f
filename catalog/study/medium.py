"""A medium as users give it on the command line."""

import math
import os
import re

from catalog.tables import read_table
from catalog.tables.units import FLUX
from solvers.errors import EtcflowError

_TABLE = re.compile(r"\.(csv|tsv|txt|xlsx?|ods|parquet|pq)(#|$)", re.IGNORECASE)
_NAMES = ("exchange", "nutrient", "metabolite", "reaction", "id", "name")


def parse_medium(text: str) -> dict[str, float]:
    """Uptake limits from `glucose=10,oxygen=0`, or from a table of exchanges and limits."""
    if not text:
        return {}
    if "=" not in text and _TABLE.search(text):
        pairs = _table_limits(text)
    else:
        # A comma between digits belongs to a name (1,2-propanediol) or to a mistyped number,
        # unless it parts a limit from such a name.
        text = re.sub(r"(=[^,;=]*),(?=[\d,]+-)", r"\1;", text)
        parts = re.split(r";|(?<!\d),|,(?!\d+[-,;]|\d+$)", text)
        pairs = [_limit(part) for part in parts if part.strip()]
    limits: dict[str, float] = {}
    for name, limit in pairs:
        if name in limits:
            raise EtcflowError(f"the medium gives {name!r} two limits")
        limits[name] = limit
    return limits


def _table_limits(path: str) -> list[tuple[str, float]]:
    table = read_table(os.path.expanduser(path), _NAMES)
    column = table.require("limit", "uptake", "uptake limit", "max uptake", "bound")
    values = column.converted(FLUX)
    column.refuse(~(values >= 0), "should be an uptake limit of 0 or more")
    for row, text in table.remarks.items():  # a last nutrient without a limit looks like a note
        if row > table.rows[-1] and len(text.split()) < 3 and text[0].isalpha() and ":" not in text:
            raise EtcflowError(f"{table.name}: {text!r} has no limit. Start a note with #")
    return list(zip(table.require(*_NAMES).cells, values.tolist(), strict=True))


def _limit(part: str) -> tuple[str, float]:
    name, equals, value = part.partition("=")
    try:
        return name.strip(), float(value) if equals else math.inf
    except ValueError:
        raise EtcflowError(
            f"the medium has {part.strip()!r}: expected NAME=LIMIT in mmol/gDW/h, with a decimal "
            "point, as in glucose=10.5,oxygen=0"
        ) from None
