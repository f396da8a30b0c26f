"""What the text around a column says of its unit: a header above it, a unit column or a title."""

import re
from collections.abc import Collection

from catalog.tables import Column
from catalog.tables.headers import cut_unit, fold, known_unit
from solvers.errors import EtcflowError

# Words that would change a column's meaning, unless they are understood as its unit.
_DEGREES = r"° ?f\b|fahrenheit|\bdeg\w* f\b"
_AMOUNT = r"\b(c-?)?(m|mu|u|n|k)?(g|mol) ?(/|per\b|\w+ ?-1)|copies|\bppm\b"
_RATE = (
    r"(per |/ ?)(d|day|min|minute|sec|second|week)\b|\b(d|day|min|s) ?\^?-1|\bdaily rate"
    r"|(doubling|generation|division)s? ?(per|/|h)|\bod\w* ?(/|per\b)"
)
_SCALED = (
    r"(?<![\d ]) ?[×x*] ?10(0+\b|\^|-\d)|^[×x]10|(multiplied|divided) by 10|(?<![\d ]) ?% of"
    r"|percent(age)? of|relative (to|growth|rate|fitness|flux|abund)|\blog ?(2|10)\b|square root"
    r"|sqrt|√|normali[sz]ed to (the )?(wt|wild|max|control)"
)
_AMOUNTS = (
    r"\bn/d\b|\btable s-1|(?<![\d.])(?!1 ?/)[\d.]+ ?(min-1|[a-z]* ?(/|per\b) ?[a-z]*)"  # 9 rev/min
)
_LINK = r"s?(?:[\s:,(\[]|\b(?:are|is|were|given|expressed|reported|measured|as|in|units?)\b)*"


def stated_unit(column: Column, quantity: str, known: Collection[str], shared: str = "") -> str:
    """The column's unit, wherever the table states it. Text that leaves a doubt is refused.

    `quantity` is a pattern for what the column holds, `known` are the units that it may have, and
    `shared` is the unit of the quantity's other columns.
    """
    table, degrees = column.table, "°F" in known
    doubtful = _DEGREES if degrees else _RATE if "1/d" in known else _AMOUNT
    title, comments, footnotes, sheet = table.remarks
    texts = [column.above, *title, *comments.values(), *footnotes, sheet]
    above = cut_unit(column.above)[1]  # It may span the temperature only by chance.
    units = {column.unit or (above if above in known or not degrees else "") or shared}
    for other in table.columns:
        if owner := re.fullmatch(rf"(?:{quantity})? ?units?|units? of (?:{quantity})", other.name):
            said = {known_unit(cell) or cell for cell in other.cells if cell}
            bare = len(owner[0]) < 6
            units |= {u for u in said if not bare or degrees == (u in ("°C", "°F", "K"))}
    for text in texts:
        said_here = re.sub(_AMOUNTS, ";", fold(text[:2000]))
        if not any(units) and (unit := _unit_after(quantity, said_here, known)):
            units.add(unit)
        signs = [] if any(units) else [doubtful]
        if any(re.search(sign, said_here) for sign in (signs if degrees else [*signs, _SCALED])):
            raise EtcflowError(
                f"{table.name} says {text[:80]!r}, which may bear on {column.title!r}. Give the "
                "plain values, with the quantity and unit in the header, as in 'growth rate (1/d)' "
                "or 'temperature (°F)', and take out any text that says otherwise"
            )
    if len(units := units - {""}) > 1:
        both = " and in ".join(sorted(units))
        raise EtcflowError(f"{table.name}: {column.title!r} is said to be in {both}. Use one unit")
    return "".join(units)


def _unit_after(quantity: str, text: str, known: Collection[str]) -> str:
    """The unit in "growth rates are given per day" or "temperatures in °F"."""
    for match in re.finditer(rf"\b(?:{quantity}){_LINK}(?<=[\s(\[])(?=([^;,)\]]+))", text):
        following = match[match.re.groups].split()[:6]
        units = (known_unit(" ".join(following[:n])) for n in range(6, 0, -1))
        if unit := next((unit for unit in units if unit and unit in known), ""):
            return unit
        if match[0][-1] in "([" and "/" in "".join(following[:1]):
            return following[0]
    return ""
