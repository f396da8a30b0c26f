"""Numbers as people write them."""

import math
import re
from collections.abc import Iterable

from catalog.tables.headers import fold, known_unit

GAPS = {"", "-", "--", "—", "?", ".", "na", "n/a", "n.a.", "#n/a", "nan", "nd", "n.d.", "n/d"}
GAPS |= {"null", "none", "missing", "not measured", "not determined", "<na>", "\\n"}
HIDDEN, UNSAVED = "#HIDDEN", "#FORMULA"  # stand in for the cells of a spreadsheet
_FAULTS = {
    HIDDEN: "is a number in a hidden row or column: unhide it to use it, or else delete it",
    UNSAVED: "is a formula with no saved value: open the file in a spreadsheet and save it",
}
_NUMBER = re.compile(r"'?([+-]?)([.,]?\d(?:[\d.,]|[ '’](?=\d{3}\b))*)(e[+-]?\d+)?\s*(.*)")
_GROUPED = r"[1-9]\d{{0,2}}(?:[{}]\d{{3}})+"


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The marks that some cell uses in a way that cannot be a thousands separator."""
    text = re.sub(r" ?(±|\+/-|[<>]) ?", "\n", "\n".join(cells))
    decimal = r"(?m)^[+−-]?(?!{1}$)\d*[{0}]\d+(?:[eE][+-]?\d+)?$"
    return {m for m in ".," if m in text and re.search(decimal.format(m, _GROUPED.format(m)), text)}


def is_number(cell: str) -> bool:
    """Whether it is a number, with or without a unit, a deviation or a sign of a limit."""
    match = _NUMBER.fullmatch(fold(cell[:100]).lstrip("<≤>≥=± "))
    if match and not match[4]:
        return True
    rest = re.split(r"±|\+/?-|\([\d.,]+\)|[*†‡]", match[4])[0] if match else "?"
    return not rest or bool(known_unit(rest)) or cell in _FAULTS


def parse_number(cell: str, marks: set[str]) -> tuple[float, str]:
    """The value (NaN for a gap) and any unit typed after it. A ValueError says what is wrong."""
    text = re.sub(r" ?[×x·*] ?10\^?(?=-?\d)", "e", fold(cell))
    if text in GAPS:
        return math.nan, ""
    match = _NUMBER.fullmatch(text)
    if not match or (match[4] and not known_unit(match[4])):
        advice = ": put the deviation in a column of its own" if "±" in text else ""
        raise ValueError(_FAULTS.get(cell, f"is not a number{advice}"))
    sign, digits, exponent, unit = match.groups("")
    value = float(sign + _with_point(re.sub("[ '’]", "", digits), marks) + exponent)
    if math.isinf(value):
        raise ValueError("is too large")
    return value, known_unit(unit)


def _with_point(digits: str, marks: set[str]) -> str:
    for decimal, thousands in (".,", ",."):
        if re.fullmatch(rf"[1-9]\d{{0,2}}[{decimal}]\d{{3}}", digits):
            if marks == {"."} and decimal == ",":
                return digits.replace(",", "")
            if decimal in marks or (decimal == "." and not marks):
                return digits.replace(",", ".")
            raise ValueError(
                f"may mean {digits.replace(',', '.')} or {digits.replace(decimal, '')}: "
                "write all numbers with a decimal point and no thousands separator"
            )
        if re.fullmatch(rf"\d*[{decimal}]?\d*", digits):
            return digits.replace(",", ".")
        grouped = rf"{_GROUPED.format(thousands)}(?:[{decimal}]\d*|[{thousands}]\d{{3}})"
        if re.fullmatch(grouped, digits):
            return digits.replace(thousands, "").replace(",", ".")
    raise ValueError("is not a number")
