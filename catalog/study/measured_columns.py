"""Which columns of a table hold an observable, its replicates and its deviation."""

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from catalog.study.measured_doubts import require_headers, require_per_hour
from catalog.tables import Column, Table
from catalog.tables.headers import split_header
from catalog.tables.numbers import is_number
from solvers.errors import EtcflowError
from solvers.program import Floats

LN2 = float(np.log(2))
PER_HOUR = {"": 1.0, "1/h": 1.0, "1/s": 3600.0, "1/min": 60.0, "1/d": 1 / 24, "doublings/h": LN2}
HOURS = {"h": 1.0, "s": 1 / 3600, "min": 1 / 60, "d": 24.0}
_RATE = (
    "(max|maximum|maximal|measured|observed)?(specific)?(growth|growthrate|rate|mu|u|gr)(mu)?(max)?"
)
_DOUBLING = "(doubling|generation)(time)?|td"
_DEVIATION = re.compile(
    r"\b(std? ?(dev|err)|(std |standard )?(deviation|error)|s ?d|std|s ?e ?m|se|err|sigma)\b"
)
_STANDARD_ERROR = re.compile(r"\b(std? ?err|(std|standard) error|s ?e ?m|se)\b")
_COUNT = re.compile(r"n\b|count|replicates")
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
    table: Table, pattern: str, alone: bool, skip: Collection[Column]
) -> Measured | None:
    """Columns named by `pattern`. An observable that is `alone` also takes "SD" and "Rep 1"."""
    means, deviations, replicates = [], [], {}
    beside_another = False  # a bare "SD" is that of the numbers on its left

    def names_it(text: str, bare: bool) -> bool:
        joined = text.replace(" ", "")
        return bool(re.fullmatch(pattern, joined)) or (bare and not joined)

    for column in table.columns:
        if column in skip or not column.name:
            continue
        name = _MEAN.sub("", column.name).strip()
        numbered = _REPLICATE.fullmatch(name)
        if names_it(column.name, False) or names_it(name, alone):
            means.append(column)
        elif _DEVIATION.search(name):
            if names_it(_DEVIATION.sub("", name), alone and not beside_another):
                deviations.append(column)
            continue
        elif numbered and names_it(numbered[1], alone and not name.isdigit()):
            replicates[column] = int(numbered[2])
        elif _COUNT.match(name):
            continue
        ours = column in means or column in replicates
        beside_another = not ours and any(map(is_number, column.cells))
    # Given both, the error of the mean is the one that a fit to the mean needs.
    deviations = [c for c in deviations if _STANDARD_ERROR.search(c.name)] or deviations
    for rivals in (means, deviations):
        if len(rivals) > 1:
            raise EtcflowError(
                f"{table.name}: {rivals[0].header!r} and {rivals[1].header!r} seem to hold the "
                "same thing. Remove one, or number them if they are replicates (growth 1, growth 2)"
            )
    if len(replicates) == 1 and next(iter(replicates)).name.split()[-1] == "r2":
        replicates = {}  # the R² of the growth curve's fit
    if min(replicates.values(), default=0) >= 10:
        replicates = {}  # "growth 24, growth 48" are hours, and "mu 30, mu 37" are degrees
    require_headers(table, [*means, *replicates])
    unit = next((column.unit for column in (*means, *replicates) if column.unit), "")
    if replicates and not (means and deviations):
        # "growth, growth 2" and, as a data frame saves them, "growth, growth.1" are replicates all.
        first = [c for c, n in replicates.items() if n == 1 and not c.header.endswith(".1")]
        unnumbered = [] if first else [c for c in means if not _MEAN.search(c.name)]
        return Measured([*unnumbered, *replicates], None, unit)
    return Measured(means, deviations[0] if deviations else None, unit) if means else None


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
    table: Table, name: str | None, alone: bool, skip: Collection[Column]
) -> Series | None:
    """In 1/h, from rates or else from doubling times."""
    # The bare names belong to whichever of the two the table spells out.
    spelled = [p for p in (_RATE, _DOUBLING) if find_measured(table, p, False, skip)]
    pattern = pattern_of(name) if name else [*spelled, _RATE][0]
    measured = find_measured(table, pattern, alone, skip)
    if measured is None:
        return None
    first = measured.values[0]
    doubling = pattern == _DOUBLING or re.fullmatch(_DOUBLING, first.name.replace(" ", ""))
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
