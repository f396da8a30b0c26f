"""Which columns of a table hold an observable, its replicates and its deviation."""

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from catalog.study.measured_doubts import require_headers, require_per_hour, whose_deviation
from catalog.tables import Column, Table
from catalog.tables.headers import split_header
from catalog.tables.numbers import is_number
from catalog.tables.units import HOURS, PER_HOUR
from solvers.errors import EtcflowError
from solvers.program import Floats

LN2 = float(np.log(2))
_RATE = (
    "(max|maximum|maximal|measured|observed)?(specific)?(growth|growthrate|rate|mu|u|gr)(mu)?(max)?"
)
_DOUBLING = "(doubling|generation)(time)?|td"
_DEVIATION = re.compile(
    r"\b(std? ?(dev|err)|(std |standard )?(deviation|error)|s ?d|std|s ?e ?m|se|err|sigma)\b"
)
_STANDARD_ERROR = re.compile(r"\b(std? ?err|(std|standard) error|s ?e ?m|se)\b")
# These describe the replicates of the column before them, and are no quantity of their own.
_STATISTIC = re.compile(r"n\b|count|replicates|(reps|samples|median|min|max|range|cv)(imum)?$")
_MEAN = re.compile(r"\b(mean|avg|ave|average|of)\b")
_REPLICATE = re.compile(r"(.*?) ?(?:(?:rep|replicate|run|trial) ?|\br)?(\d\d?)")


class Measured(NamedTuple):
    values: list[Column]  # one for each replicate
    deviation: Column | None
    unit: str  # for those of them that state none


class Series(NamedTuple):
    values: Floats  # (row, replicate)
    sd: Floats  # (row,), NaN where the table gives none
    columns: list[Column]  # all that were read


def pattern_of(name: str) -> str:
    return re.escape(split_header(name)[0].replace(" ", ""))


def find_measured(
    table: Table, pattern: str, alone: bool, conditions: Collection[Column] = ()
) -> Measured | None:
    """Columns named by `pattern`. An observable that is `alone` also takes "SD" and "Rep 1"."""
    means, replicates = _value_columns(table, pattern, alone, conditions)
    ours = [*means, *replicates]
    if not ours:
        return None
    mean = _only(table, means)
    deviation = _only(table, _deviation_columns(table, pattern, alone, ours, conditions))
    require_headers(table, ours)
    unit = next((column.unit for column in ours if column.unit), "")
    if replicates and not (mean and deviation):
        # "growth, growth 2" and, as a data frame saves them, "growth, growth.1" are replicates all.
        first = [c for c, n in replicates.items() if n == 1 and not c.header.endswith(".1")]
        unnumbered = [] if first else [c for c in means if not _MEAN.search(c.name)]
        return Measured([*unnumbered, *replicates], None, unit)
    return Measured(means, deviation, unit)


def _is_named(pattern: str, text: str, or_blank: bool = False) -> bool:
    joined = text.replace(" ", "")
    return bool(re.fullmatch(pattern, joined)) or (or_blank and not joined)


def _value_columns(
    table: Table, pattern: str, alone: bool, conditions: Collection[Column]
) -> tuple[list[Column], dict[Column, int]]:
    """The plain ones, and the replicates with their numbers."""
    means, replicates = [], {}
    for column in (c for c in table.columns if c.name and c not in conditions):
        name = _MEAN.sub("", column.name).strip()
        numbered = _REPLICATE.fullmatch(name)
        if _is_named(pattern, column.name) or _is_named(pattern, name, alone):
            means.append(column)
        elif numbered and _is_named(pattern, numbered[1], alone and not name.isdigit()):
            replicates[column] = int(numbered[2])
    if len(replicates) == 1 and next(iter(replicates)).name.split()[-1] == "r2":
        return means, {}  # the R² of the growth curve's fit
    if min(replicates.values(), default=0) >= 10:
        return means, {}  # "growth 24, growth 48" are hours, and "mu 30, mu 37" are degrees
    return means, replicates


def _deviation_columns(
    table: Table,
    pattern: str,
    alone: bool,
    ours: Collection[Column],
    conditions: Collection[Column],
) -> list[Column]:
    """A bare "SD" is that of the numbers on its left, unless its unit tells otherwise."""
    found, doubtful, left = [], [], None
    for column in (c for c in table.columns if c.name):
        name = _MEAN.sub("", column.name)
        if column in ours or column in conditions:
            left = column
        elif not _DEVIATION.search(name):
            if not _STATISTIC.match(name.strip()) and any(map(is_number, column.cells)):
                left = column
        elif _is_named(pattern, rest := _DEVIATION.sub("", name)):
            found.append(column)
        elif alone and not rest.strip() and column.unit not in ("°C", "K", "°F"):
            if left is None or left in ours:
                found.append(column)
            elif left in conditions:
                doubtful.append((column, left))
    for column, condition in [] if found else doubtful:
        if not column.unit or column.unit == condition.unit:
            raise whose_deviation(column, condition, next(iter(ours)))
        found.append(column)
    # Given both, the error of the mean is the one that a fit to the mean needs.
    return [column for column in found if _STANDARD_ERROR.search(column.name)] or found


def _only(table: Table, rivals: list[Column]) -> Column | None:
    if len(rivals) > 1:
        raise EtcflowError(
            f"{table.name}: {rivals[0].header!r} and {rivals[1].header!r} seem to hold the "
            "same thing. Remove one, or number them if they are replicates (growth 1, growth 2)"
        )
    return rivals[0] if rivals else None


def in_units(measured: Measured, factors: dict[str, float]) -> Series:
    if measured.unit in factors:
        factors = {**factors, "": factors[measured.unit]}
    elif measured.unit:
        factors = {unit: factor for unit, factor in factors.items() if unit}
    values = np.column_stack([column.converted(factors) for column in measured.values])
    if measured.deviation is None:
        return Series(values, np.full(len(values), np.nan), measured.values)
    sd = measured.deviation.converted(factors)
    measured.deviation.refuse(sd < 0, "is a negative deviation")
    return Series(values, sd, [*measured.values, measured.deviation])


def growth_rates(
    table: Table, name: str | None, alone: bool, conditions: Collection[Column] = ()
) -> Series | None:
    """In 1/h, from rates or else from doubling times."""
    # The bare names belong to whichever of the two the table spells out.
    spelled = [p for p in (_RATE, _DOUBLING) if find_measured(table, p, False, conditions)]
    pattern = pattern_of(name) if name else [*spelled, _RATE][0]
    measured = find_measured(table, pattern, alone, conditions)
    if measured is None:
        return None
    first = measured.values[0]
    doubling = pattern == _DOUBLING or _is_named(_DOUBLING, first.name)
    if not doubling and not (name and first.unit in HOURS):
        if not measured.unit:
            require_per_hour(table, first, bool(spelled))
        return in_units(measured, PER_HOUR)
    hours, sd, columns = in_units(measured, HOURS)
    for column in measured.values:
        column.refuse(
            column.numbers() <= 0, "is no doubling time: give rates, with 0 for no growth"
        )
    return Series(LN2 / hours, LN2 * sd / hours[:, 0] ** 2, columns)
