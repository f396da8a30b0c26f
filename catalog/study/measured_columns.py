"""Which columns of a table hold a quantity, its replicates and its deviation."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd

from catalog.study.measured_labels import (
    COUNTERS,
    DEVIATION,
    MEAN,
    OUTCOME,
    STATISTIC,
    is_reference,
    uncounted,
)
from catalog.tables import Column, Table
from catalog.tables.headers import cut_unit, fold, words
from catalog.tables.numbers import is_number
from catalog.tables.units import DEGREES
from solvers.errors import EtcflowError, some

# How well a column is named: by its own header, by one above it, among other words, or not at all.
NAMED, NAMED_ABOVE, MENTIONED, UNNAMED = range(4)
NO_GROWTH = re.compile(r"(?i)no\sgrowth(\s(detected|observed))?|n\.?g\.?|did\snot\sgrow|∞")
_DENSITY = r"(od|a(?=\d{3})) ?\d*( ?max)?|optical.*|absorbance.*"
_SHORT_NAME = re.compile(r"(?i)([a-z]?\d+|[a-z]|i+v?)(?![^\s_#/-])")
# A limit, a value, a deviation, and the marks of a footnote or a test.
_CELL = re.compile(r"(?s)([<≤>≥]?)=? ?(.+?|^)(?: ?(?:±|\+/?-) ?(.+?)(?: ?[a-c]{1,3})?)? ?[*†‡]*")


@dataclass(eq=False)
class Measured:
    """A quantity's columns in one experiment."""

    label: str  # what else their headers say, such as a strain
    naming: int = UNNAMED
    means: list[Column] = field(default_factory=list)
    replicates: list[Column] = field(default_factory=list)
    deviations: list[Column] = field(default_factory=list)

    @property
    def columns(self) -> list[Column]:
        """Those that hold values, and not deviations."""
        return self.means + self.replicates


def find_measured(
    table: Table,
    pattern: str,
    alone: bool = False,
    taken: Collection[Column] = (),
    chosen: bool = False,
) -> list[Measured]:
    """The columns that `pattern` names best, by experiment. If it names none, any may be meant.

    A quantity that is `alone` in its table also takes headers such as "Rep 1" and "mean". If the
    user has `chosen` an experiment by its header, headers such as "E1" are names and not counts.
    """
    rests = {c: [_rest(text, pattern) for text in (c.above, c.header)] for c in table.columns}
    stems = uncounted([rest for pair in rests.values() for rest in pair])
    grouped = partial(_grouped, table, pattern, alone, taken, rests)
    groups, orphans = grouped(stems)
    if names := _short_names(groups, rests, pattern, chosen) if alone else {}:
        groups, orphans = grouped(stems | names)
    groups = [m for m in groups if _may_hold_it(m) or m.label in names.values()]
    groups = [m for m in groups if m.naming == min(other.naming for other in groups)]
    for column, before in orphans:
        if groups and groups[0].naming == NAMED and not groups[0].deviations:
            place = f"after {before.header!r}" if before else "first"
            owners = [c.name for c in (before, *groups[0].means[:1]) if c]
            raise EtcflowError(
                f"{table.name}: {column.header!r} stands {place}, so it is not clear whose "
                f"deviation it is. Head it {' or '.join(repr(f'{name} sd') for name in owners)}"
            )
    return groups


def _short_names(
    groups: Sequence[Measured], rests: Mapping[Column, Sequence[str]], pattern: str, chosen: bool
) -> dict[str, str]:
    """The strains in headers that seem only to count, such as E1 in "E1 rep 2", by their `rests`.

    Such headers do count unless another column could hold a strain's rates. R1 and a bare 1 are so
    usual for replicates that only a column such as WT casts doubt on them.
    """
    unlabelled = next((m for m in groups if not m.label), Measured(""))
    columns = unlabelled.columns
    said = {c: rests[c][0] or rests[c][1] for c in columns + unlabelled.deviations}
    names = {rest: found[0] for rest in said.values() if (found := _SHORT_NAME.match(rest))}
    if not columns or any(said[c] not in names for c in columns):
        return {}
    mentioned = any(_has(pattern, text) for c in columns for text in (c.above, c.header))
    others = [m for m in groups if m.label and _may_hold_it(m) and m.naming <= UNNAMED - mentioned]
    usual = any(re.fullmatch(r"(?i)r?\d+", said[c]) for c in columns)
    reference = any(is_reference(m.label) for m in others)
    if not chosen and (not others or (usual and not reference)):
        return {}
    if chosen or len(set(names.values())) == 1 or (reference and not usual):
        return names
    other = others[0].columns[0].header
    raise EtcflowError(
        f"{columns[0].table.name}: beside {other!r}, the columns {some(c.title for c in columns)} "
        "may be strains or replicates. If they are strains, list them all in --strains. If they "
        f"are replicates, put their strain's name before each, or else --ignore {other!r}"
    )


def _grouped(
    table: Table,
    pattern: str,
    alone: bool,
    taken: Collection[Column],
    rests: Mapping[Column, Sequence[str]],
    stems: Mapping[str, str],
) -> tuple[list[Measured], list[tuple[Column, Column | None]]]:
    """The columns by label, and each deviation that has no owner with the column on its left.

    `rests` are what the two levels of each header say besides, and `stems` those without counts.
    """
    found: dict[str, Measured] = {}
    left: Measured | Column | None = None  # the owner of a bare "SD"
    orphans = []
    for column, (upper, own) in rests.items():
        label = f"{stems[upper]} {stems[own]}".strip()
        named_above, named = (_has(pattern, text) for text in (column.above, column.header))
        numeric = any(is_number(cell) or NO_GROWTH.fullmatch(cell) for cell in column.cells)
        statistic = re.fullmatch(STATISTIC, column.name) and not (
            fold(own) == "r2" and table.find("r1")
        )
        if column in taken:
            left = column
        elif statistic or (not numeric and (label or not named)):
            continue
        elif _is_deviation(column):
            unit = cut_unit(column.header)[1]
            if named or own or (alone and (left is None or (left in taken and unit))):
                left = found.setdefault(label, Measured(label))
            if isinstance(left, Measured) and (named or not unit or unit not in DEGREES):
                left.deviations.append(column)
            elif not unit and not isinstance(left, Measured):
                orphans.append((column, left))
        elif not column.header:
            if isinstance(left, Measured) and left.naming == NAMED:
                raise EtcflowError(
                    f"{table.name}: the column after {left.columns[-1].title!r} "
                    "has numbers but no header. Head it 'Rep 2' for a replicate, or 'sd'"
                )
        else:
            left = found.setdefault(label, Measured(label))
            counted = (stems[upper], stems[own]) != (upper, own)
            (left.replicates if counted else left.means).append(column)
            bare = alone and not label and (len(column.name) > 2 or len(left.replicates) > 1)
            ranks = [bare or (named and not stems[own]), named_above, named, True]
            left.naming = min(left.naming, ranks.index(True))
    return list(found.values()), orphans


def has_column(table: Table, pattern: str, exactly: bool = True) -> bool:
    """Whether a header has the quantity's name: `exactly`, or among other words."""
    headers = [text for c in table.columns for text in (c.above, c.header) if _has(pattern, text)]
    rests = uncounted([_rest(header, pattern) for header in headers]).values()
    return "" in rests if exactly else bool(headers)


def _words_of(pattern: str) -> str:
    spaced = pattern.replace(" ?", " ").replace(" ", r"[\W_]*")
    return rf"(?i)(?<![^\W\d_])(?:{spaced})(?![^\W\d_])"


def _has(pattern: str, header: str) -> bool:
    return bool(re.search(_words_of(pattern), cut_unit(header)[0]))


def _rest(header: str, pattern: str) -> str:
    """What a header says besides the quantity, its unit, and whether it is a mean or deviation."""
    rest = re.sub(_words_of(f"{pattern}|{MEAN}|{DEVIATION}|of"), "", cut_unit(header)[0])
    rest = " ".join(rest.strip(" _.,:±()[]").split())
    unclosed = rest.count("(") - rest.count(")")  # as the stripping leaves "BY4741 (WT)"
    return "" if fold(rest) == "replicates" else "(" * -unclosed + rest + ")" * unclosed


def _is_deviation(column: Column) -> bool:
    both = _has(MEAN, column.header) or re.search(r"\d ?(±|\+/-|\()", "\n".join(column.cells))
    return (_has(DEVIATION, column.title) and not both) or column.cells[0].startswith("±")


def _may_hold_it(measured: Measured) -> bool:
    """It is no other outcome. Unnamed, it is also no time and no treatment, whose levels recur."""
    columns, label = measured.columns, words(measured.label)
    if not columns or re.fullmatch(f"{OUTCOME}|{_DENSITY}", label):
        return False
    levels = 2 * len(set(columns[0].cells)) <= len(columns[0].cells)
    return measured.naming < UNNAMED or not (
        levels or re.fullmatch(f"{COUNTERS}|time|t|ph|unit", label)
    )


def chosen_columns(measured: Measured) -> tuple[list[Column], Column | None]:
    """The columns to average and their deviation: a mean with its deviation, or its replicates."""
    means, replicates = measured.means, measured.replicates
    # Given both, the error of the mean is the one that a fit to the mean needs.
    errors = [c for c in measured.deviations if _has("s ?e ?m?|(std?|standard) err(or)?", c.title)]
    deviations = errors or measured.deviations
    _require_one(deviations)
    _require_one(list({column.title: column for column in means}.values()))
    if len(means) == 1 and replicates and not deviations:
        if re.fullmatch(re.escape(means[0].header) + r"(\.1|[ _]?2)", replicates[0].header):
            return means + replicates, None  # The first of "growth, growth 2" has no number.
        mean, *each = (split_cells(column)[0].numbers() for column in means + replicates)
        gaps = (pd.DataFrame(each).mean() - mean).abs()
        if len(each) > 1 and not (gaps > 0.05 * np.nanmax(np.abs(mean), initial=0)).any():
            means = []
    if not means:  # Replicates have headers that differ, but only in their counts.
        kinds = {re.sub(r"\d+|\b([a-h]\d*|i+v?)\b", "", c.name): c for c in replicates}
        _require_one(list(kinds.values()))
        for column in replicates:
            _require_one([other for other in replicates if other.title == column.title])
    values = means or replicates
    return values, deviations[0] if deviations and len(values) == 1 else None


def _require_one(rivals: Sequence[Column]) -> None:
    if len(rivals) > 1:
        raise EtcflowError(
            f"{rivals[0].table.name}: {rivals[0].title!r} and {rivals[1].title!r} seem to hold the "
            "same thing. Remove one, or number them if they are replicates (growth 1, growth 2)"
        )


def split_cells(column: Column) -> tuple[Column, Column, list[str]]:
    """Values, deviations and relations, from cells such as "0.2 ± 0.01" and "<0.01"."""
    if not re.search(r"[^\d.,]", "".join(cells := list(column.cells))):
        return column, replace(column, cells=("",) * len(cells)), ["="] * len(cells)
    if _is_deviation(column):
        cells = [cell.lstrip("± ") for cell in cells]
    elif _has(DEVIATION, column.title):
        cells = [re.sub(r" \(([\d.,]+)\)$", r"±\1", cell) for cell in cells]
    matches = [_CELL.fullmatch(cell[:100]) for cell in cells]
    signs, values, deviations = zip(*(match.groups("") for match in matches if match), strict=True)
    relations = [{"≤": "<", "≥": ">", "": "="}.get(sign, sign) for sign in signs]
    return replace(column, cells=values), replace(column, cells=deviations), relations
