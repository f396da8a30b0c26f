"""What a column's header says: a name and a unit."""

import re
import unicodedata
from functools import lru_cache

_TIMES = {"s": "s|secs?|seconds?", "min": "mins?|minutes?", "h": "h|hrs?|hours?", "d": "d|days?"}
_DRY = r"/?g(?:dw|dcw|cdw|dryweight|biomass)?(?:-1)?"
_DOUBLINGS = "(?:doubling|dbl|generation|gen|division)s?"
_UNITS = {
    "°C": "/?[°o]?c|deg(?:rees?)?c|(?:degrees?)?celsius",
    "°F": "/?[°o]?f|deg(?:rees?)?f|(?:degrees?)?fahrenheit",
    "K": "/?°?k|kelvins?",
    **{unit: f"(?:{words})" for unit, words in _TIMES.items()},
    **{f"1/{unit}": f"1?/(?:{words})|(?:{words})-1" for unit, words in _TIMES.items()},
    **{f"doublings/{t}": f"{_DOUBLINGS}/?(?:{_TIMES[t]})(?:-1)?" for t in ("h", "d")},
    "J/mol/K": "j/?mol(?:-1)?/?k(?:-1)?",
    "kJ/mol/K": "kj/?mol(?:-1)?/?k(?:-1)?",
    "mmol/gDW/h": f"mmol{_DRY}/?hr?(?:-1)?|mmol/h{_DRY}",
    "g/gDW": f"g{_DRY}",
    "mg/gDW": f"mg{_DRY}",
    "mmol/gDW": f"mmol{_DRY}",
    "M": "mol/l",  # not a bare M, which would cut the end off T_m and K_m
    "mM": "mm|mmol/l",
    "µM": "m?um|m?umol/l",
    "nM": "nm|nmol/l",
}
_UNIT = re.compile("|".join(f"({pattern})" for pattern in _UNITS.values()))
_BRACKETS = re.compile(r"\(((?:[^()]|\([^()]*\))*)\)|\[([^\[\]]*)\]")
# Signs that change a header's meaning, and would be lost with its punctuation.
_SIGNS = {
    r"√": "sqrt ",
    r"σ|(±|\+/?-)$": " sd ",
    r"[,;]? ?\(?\bn ?= ?\d+\)?": "",
    r"(?<![\d(\[])%": "(%)",
    r"(?<=[(\[])mu(max)?[,;] ?": "",  # (µ, 1/h)
}
# The last letter of "Temp F" is a unit, but that of "Rep F" is not.
_TAKES_A_LETTER = re.compile(r"(?i)((?<![a-z])t(d|m|opt|90)?|time|temp[a-z]*|point|sd)$")
MAX_HEADER_CHARACTERS = 200


def _plain(text: str) -> str:
    plain = unicodedata.normalize("NFKC", text.replace("˚", "°"))
    return plain.replace("−", "-").replace("–", "-").replace("μ", "mu")


def fold(text: str) -> str:
    return text.lower() if text.isascii() else _plain(text).casefold().replace("μ", "mu")


def words(text: str) -> str:
    """Lower case, with single spaces in place of punctuation."""
    return " ".join(re.findall(r"[^\W_]+", fold(text)))


def known_unit(text: str) -> str:
    """The standard spelling of a unit, or an empty string."""
    slashed = re.sub(r"(?<![a-z])per(?![a-z])", "/", fold(text))
    match = _UNIT.fullmatch(re.sub(r"[\s_.·⋅*^{}()\[\]]", "", slashed))
    return list(_UNITS)[match.lastindex - 1] if match and match.lastindex else ""


@lru_cache(maxsize=4096)
def cut_unit(header: str) -> tuple[str, str]:
    """("Growth rate", "1/h") from "Growth rate (h⁻¹)" or "Growth rate per hour"."""
    text = _plain(header[:MAX_HEADER_CHARACTERS])
    for sign, meaning in _SIGNS.items():
        text = re.sub(sign, meaning, text, flags=re.I)
    for match in _BRACKETS.finditer(text):
        inside = fold(match[1] or match[2] or "")
        if known_unit(inside) or re.search(r"(?<!\+)/|%|-1|\bper\b", inside):
            return f"{text[: match.start()]} {text[match.end() :]}", known_unit(inside) or inside
    for match in re.finditer(r"(?i)[\s_,.]+(?:in[\s_]+)?|(?=[/°])", text):
        name, rest = text[: match.start()], text[match.end() :]
        if name and known_unit(rest) and (len(rest) > 1 or _TAKES_A_LETTER.search(name)):
            return name, known_unit(rest)
    if unknown := re.search(r"(?i)[\s_]per[\s_].+", text):
        return text[: unknown.start()], words(unknown[0])
    return text, ""


@lru_cache(maxsize=4096)
def split_header(header: str) -> tuple[str, str]:
    """The name in lower-case words, and the unit."""
    name, unit = cut_unit(header)
    return words(name), unit


def name_key(name: str) -> str:
    return words(name).replace(" ", "")


def header_keys(header: str) -> set[str]:
    """The names that a column is found by: with its unit and without."""
    return {name_key(header), split_header(header)[0].replace(" ", "")}
