"""Which columns of a table hold a quantity, its replicates and its deviation."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from catalog.study.measured_labels import COUNTER, DEVIATION, FACTOR, OUTCOME, REPLICATE, STATISTIC
from catalog.tables import Column, Table
from catalog.tables.headers import cut_unit, fold, known_unit, words
from catalog.tables.numbers import MEASUREMENT, is_number
from solvers.errors import EtcflowError

_CELSIUS = re.compile(r"(?i)(?:\bat |(?<![a-z])T ?=? ?)?(-?\d+(?:[.,]\d+)?) ?(?:[°º˚]C?|℃|C\b)")
_COUNT = rf"(?:(?:{COUNTER}|r)[\W_]*)?([a-h]?\d\d?|(?<![a-z])[a-h])"
_LETTER = re.compile(r"[ _]([CDF]|(?<=[Rr]ep.)[cdf])$")  # It counts replicates, and is no unit.
_NO_GROWTH = re.compile(r"no growth( detected| observed)?|n\.?g\.?|did not grow|∞")


class Heading(NamedTuple):
    """What a column's headers say of one quantity."""

    column: Column
    named: bool  # the quantity's name is in them
    clean: bool  # one of them says nothing else
    label: str  # the rest of their text, such as a strain
    role: str  # "mean", "sd", "se", "other" for another statistic, or empty
    replicate: str
    celsius: float | None


@dataclass(eq=False)
class Measured:
    """A quantity's columns in one experiment."""

    label: str
    celsius: float | None  # where the header gives it
    values: list[Heading] = field(default_factory=list)
    deviations: list[Heading] = field(default_factory=list)


def _cut(pattern: str, text: str) -> tuple[str, str]:
    """The longest match of whole words, and the text without it."""
    spaced = pattern.replace(" ?", " ").replace(" ", r"[\W_]*")
    matches = re.finditer(rf"(?i)(?<![^\W\d_])(?:{spaced})(?![^\W\d_])", text)
    best = max(matches, key=lambda match: len(match[0]), default=None)
    return (best[0], f"{text[: best.start()]} {text[best.end() :]}") if best else ("", text)


def _heading(column: Column, pattern: str, across: bool) -> Heading:
    named = clean = False
    role, replicate, celsius, labels = "", "", None, []
    for text in (column.above, column.header):
        if across and (degrees := _CELSIUS.search(text)):
            celsius, text = float(degrees[1].replace(",", ".")), text.replace(degrees[0], "")
        name, rest = _cut(pattern, cut_unit(_LETTER.sub(r" '\1'", text))[0].replace("'", ""))
        mean, rest = _cut("mean|avg|ave|average", rest)
        spread, rest = _cut(DEVIATION, rest)
        rest = re.sub(r"^[\s_.,:±()\[\]]+|[\s_.,:±()\[\]]+$", "", _cut("of", rest)[1])
        if spread and not mean and not re.search(r"\d ?(±|\+/-|\()", "\n".join(column.cells)):
            role = "se" if re.search(r"(?i)std?.?err|standard.?err|^s\W?e", spread) else "sd"
        elif re.fullmatch(STATISTIC, words(rest)) and words(rest) != "r2" and text == column.header:
            role, rest = "other", ""
        role = role or ("mean" if mean else "")
        marked = re.search(rf"(?i)(?<![a-z])(?:{REPLICATE})[\W_]*(\d\d?|[a-z])$", rest)
        count = marked or re.fullmatch(rf"(?i)[\W_]*{_COUNT}", rest)
        if count and (marked or not rest.isdigit() or int(rest) < 10):
            replicate, rest = replicate + count[count.re.groups].lower(), rest[: count.start()]
        empty = known_unit(rest).startswith("1/") or re.fullmatch(rf"(?i)({REPLICATE})s", rest)
        labels.append("" if empty else " ".join(rest.strip(" _(,").split()))
        named, clean = named or bool(name), clean or bool(name and not labels[-1])
    return Heading(column, named, clean, " ".join(filter(None, labels)), role, replicate, celsius)


def find_measured(
    table: Table, pattern: str, alone: bool, taken: Collection[Column], across: bool = False
) -> tuple[list[Measured], bool]:
    """The quantity's columns by experiment, and whether their headers say that they hold it.

    A quantity that is `alone` also takes "Rep 1" and "mean". If no header names it, then every
    column of numbers may be an experiment. With `across`, the headers give the temperatures.
    """
    found: dict[tuple[str, float | None], Measured] = {}
    left: Measured | Column | None = None
    headings = _numbered([_heading(column, pattern, across) for column in table.columns])
    for h in headings:
        column, key = h.column, (h.label, h.celsius)
        numeric = any(
            is_number(cell) or _NO_GROWTH.fullmatch(fold(cell)) for cell in {*column.cells}
        )
        if column in taken or h.role == "other" or not (numeric or (h.clean and not h.label)):
            left = column if column in taken else left
        elif h.role in ("sd", "se") or column.cells[0].startswith("±"):
            unit = cut_unit(column.header)[1]
            if unit in ("°C", "K", "°F") and h.celsius is None:
                continue
            if (
                re.fullmatch(DEVIATION, column.name)
                and sum(o.label == h.label for o in headings) < 2
            ):
                h = h._replace(label="")  # A header such as "Statistics" above it names no owner.
            own = h.named or (h.label and alone) or h.celsius is not None
            if own or (alone and not h.label and (left is None or (left in taken and unit))):
                found.setdefault(key, Measured(*key)).deviations.append(h)
            elif isinstance(left, Measured) and h.label in ("", left.label):
                left.deviations.append(h)
        elif column.header and (not _is_label(column) or _cut(pattern, column.header)[0]):
            left = found.setdefault(key, Measured(*key))
            left.values.append(h)
        elif not column.header and isinstance(left, Measured) and left.values[0].clean:
            raise EtcflowError(
                f"{table.name}: the column after {left.values[-1].column.title!r} has numbers but "
                "no header. Name it: 'Rep 2' for a replicate, 'sd' for a deviation"
            )
    groups = [m for m in found.values() if m.values and not _is_outcome(m)]
    groups = [m for m in groups if across == (m.celsius is not None)]
    sure = [m for m in groups if any(h.clean for h in m.values) or (alone and not m.label)]
    return sure or [m for m in groups if m.values[0].named] or groups, bool(sure)


def _is_label(column: Column) -> bool:
    """Numbers that name a flask or a strain are whole."""
    named = re.fullmatch(rf"(({COUNTER})s? ?)+|{FACTOR}", words(column.header))
    return column.name == "ph" or bool(
        named and not re.search(r"[.,]\d*[1-9]", " ".join(column.cells))
    )


def _is_outcome(measured: Measured) -> bool:
    """Whether it is plainly another quantity. A lone R2 or A counts no replicates."""
    first, *others = measured.values
    lone = not others and first.replicate and len(first.column.name) < 3 and not first.named
    return bool(lone) or bool(OUTCOME.fullmatch(words(cut_unit(measured.label)[0])))


def _numbered(headings: list[Heading]) -> list[Heading]:
    """Take the counts off "WT 1, WT 2, KO 1, KO 2", but not off "mutant 1, mutant 2" alone."""
    split = [
        re.fullmatch(r"(.+?)[\s_.-]*(?<!\d)([1-9]|(?<=[\s_])[A-H])", h.label) for h in headings
    ]
    counts = defaultdict(list)
    for match in filter(None, split):
        counts[match[1]].append(match[2])
    stems = {stem for stem, n in counts.items() if n[:2] in (["1", "2"], ["A", "B"])}
    return [
        h._replace(label=m[1], replicate=m[2]) if m and m[1] in stems and len(stems) > 1 else h
        for h, m in zip(headings, split, strict=True)
    ]


def chosen_columns(measured: Measured) -> tuple[list[Heading], Heading | None]:
    """The values to average and their deviation: a mean with its deviation, or its replicates."""
    plain = [h for h in measured.values if not h.replicate]
    replicates = [h for h in measured.values if h.replicate]
    if [h.column.name for h in replicates] == ["r2"]:
        replicates = []  # This is the R² of the growth curve's fit.
    # Given both, the error of the mean is the one that a fit to the mean needs.
    deviations = [h for h in measured.deviations if h.role == "se"] or measured.deviations
    _require_one(deviations)
    _require_one(list({h.column.title: h for h in plain}.values()))
    for count in {h.replicate for h in replicates}:
        _require_one([h for h in replicates if h.replicate == count])
    if len(plain) == 1 and replicates and not deviations:
        # "growth, growth 2" and, as a data frame saves them, "growth, growth.1" are all replicates.
        first = [h for h in replicates if h.replicate == "1" and h.column.header[-2:] != ".1"]
        if not first and plain[0].role != "mean" and replicates[0].named:
            return plain + replicates, None
        mean, *each = (split_cells(h.column)[0].numbers() for h in plain + replicates)
        gap = np.ma.masked_invalid(each).mean(axis=0).filled(np.nan) - mean
        if not (np.abs(gap) > 0.05 * np.nanmax(np.abs(mean), initial=0)).any():
            return replicates, None
    values = plain or replicates
    return values, deviations[0] if deviations and len(values) == 1 else None


def _require_one(rivals: Sequence[Heading]) -> None:
    if len(rivals) > 1:
        one, other = (h.column for h in rivals[:2])
        raise EtcflowError(
            f"{one.table.name}: {one.title!r} and {other.title!r} seem to hold the same thing. "
            "Remove one, or number them if they are replicates (growth 1, growth 2)"
        )


def split_cells(column: Column) -> tuple[Column, Column, list[str]]:
    """Values, deviations and relations, from cells such as "0.2 ± 0.01" and "<0.01".

    A cell that says "no growth" has no value, and the relation "0".
    """
    bracketed = _cut(DEVIATION, column.title)[0]
    values, deviations, relations = [], [], []
    for cell in column.cells:
        match = MEASUREMENT.fullmatch(cell) if len(cell) < 100 else None
        if _NO_GROWTH.fullmatch(fold(cell)):
            sign, value, sd, inside = "0", "", "", ""
        elif match and match[2] and (bracketed or not match[4]):
            sign, value, sd, inside = match.groups("")
        else:
            sign, value, sd, inside = "", cell, "", ""
        values.append(value)
        deviations.append(sd or inside)
        relations.append(sign.replace("≤", "<").replace("≥", ">") or "=")
    # The headers "Rep C" and "30 °C" state no unit of the values.
    header = _LETTER.sub(r" '\1'", column.header)
    own = replace(column, header=_CELSIUS.sub(r"\1°", header), above=_CELSIUS.sub("", column.above))
    return replace(own, cells=tuple(values)), replace(own, cells=tuple(deviations)), relations
