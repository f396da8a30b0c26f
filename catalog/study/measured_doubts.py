"""Signs, outside the columns that are read, that they do not mean what they seem to."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise

import pandas as pd

from catalog.tables import Column, Table
from catalog.tables.headers import fold
from catalog.tables.numbers import is_number
from solvers.errors import EtcflowError, some

CLOCKS = ("time", "elapsed time", "hours")
_EXPERIMENT = re.compile(
    r"(growth |culture )?(strain|genotype|mutant|organism|species|medium|media|carbon source)s?"
    r"( name| id)?"
)
_REPLICATION = re.compile(
    r"\b((bio|tech)?rep|repl|replica|replicate|replication|repeat|run|trial|experiment|exp|well"
    r"|plate|flask|tube|culture|(bio)?reactor|ferment[eo]r|vessel|batch|date|n|r2|peptide)s?\b"
    r"(?! (condition|source|type|mode|medium))"
)
_OUTCOME = re.compile(
    r"\b(lag|(max)?od ?\d*|yield|final ph|doubling|generation time|td"
    r"|sd|std|se|sem|error|deviation|r ?(2|sq|squared))\b"
)
_NOTE = re.compile(r"(note|comment|remark)s?")
_OTHER_UNIT = re.compile(r"(per |/ ?)(d|day|min|minute|sec|second)\b|\b(d|day|min|s) ?\^?-1")
_NO_GROWTH_UNIT = re.compile(r"\bn/d\b|\btable s-1|\b(revs?|r|m?l) ?/ ?min|\bat \d{2,4} ?min")
_DOUBLING = re.compile(r"doubling|generation")


def densities_over_time(table: Table) -> EtcflowError:
    return EtcflowError(
        f"{table.name} looks like optical densities over time. A growth rate for each "
        "temperature is needed: take the slope of ln(OD) against hours in exponential phase, "
        "and give the columns 'temperature (°C)' and 'growth rate (1/h)'"
    )


def whose_deviation(deviation: Column, condition: Column, measured: Column) -> EtcflowError:
    return EtcflowError(
        f"{deviation.table.name}: {deviation.header!r} stands after {condition.header!r}, so it "
        f"may be the deviation of that or of {measured.header!r}. Head it "
        f"'{condition.name} sd' or '{measured.name} sd'"
    )


def _mixture(table: Table, column: Column, advice: str = "") -> EtcflowError:
    kinds = list(dict.fromkeys(column.cells))
    return EtcflowError(
        f"{table.name} mixes experiments: {column.header!r} has "
        f"{some([kind or 'blanks' for kind in kinds], 4)}. Give each a table, or a dataset with "
        f'where = {{ "{column.header}" = "{kinds[0]}" }}{advice}'
    )


def require_one_experiment(table: Table) -> None:
    for column in table.columns:
        if _EXPERIMENT.fullmatch(column.name) and len(set(map(fold, column.cells)) - {""}) > 1:
            raise _mixture(table, column)


def require_replicates(
    table: Table, groups: Sequence[Collection[int]], read: Collection[Column]
) -> None:
    """Each group of rows is about to be averaged, so no treatment may tell them apart."""
    if all(len(rows) == 1 for rows in groups):
        return
    for column in table.columns:
        if column in read or _REPLICATION.search(column.name) or _OUTCOME.search(column.name):
            continue
        if column.name in (*CLOCKS, "t") and _varies(column.cells, groups):
            raise EtcflowError(
                f"{densities_over_time(table)}. If it holds such rates, remove {column.header!r}"
            )
        if _is_treatment(column, groups):
            raise _mixture(table, column, ". If they are replicates, head the column 'replicate'")
    comments = {n: c for n, c in table.remarks.comments.items() if not _REPLICATION.search(fold(c))}
    numbers = list(comments)
    for rows in groups:
        if len(sections := {bisect(numbers, table.rows[row]) for row in rows}) > 1:
            n = numbers[max(sections) - 1]
            raise EtcflowError(
                f"{table.name}, row {n}: {comments[n][:40]!r} may start another experiment. Give "
                "each a table; if the rows above and below are replicates, remove the comment"
            )


def _varies(labels: Sequence[object], groups: Iterable[Collection[int]]) -> bool:
    return any(len({labels[row] for row in rows}) > 1 for rows in groups)


def _is_treatment(column: Column, groups: Sequence[Collection[int]]) -> bool:
    """Labels that name each row, notes, and numbers that seldom repeat are no treatment."""
    cells = [fold(cell) for cell in column.cells]
    # A label that is merged over several rows is saved in the first alone.
    carried = pd.Series([cell or None for cell in cells]).ffill().fillna("").tolist()
    if not (_varies(cells, groups) or _varies(carried, groups)):
        return False
    if _EXPERIMENT.fullmatch(column.name) and not any(cells[1:]):
        return False  # one label, merged over the whole table
    if _NOTE.fullmatch(column.name):
        shared = Counter(frozenset(cells[row] for row in rows) - {""} for rows in groups)
        return any(len(labels) > 1 and count > 1 for labels, count in shared.items())
    if not any(map(is_number, cells)):
        return "" in cells or len(set(cells)) < len(cells)
    levels = Counter(label for rows in groups for label in {carried[row] for row in rows})
    rows = sum(map(len, groups))
    return max(levels.values()) >= max(2, len(groups) / 2) or 2 * len(levels) <= rows


def require_headers(table: Table, values: Collection[Column]) -> None:
    """A header that is merged over several columns is saved in the first alone."""
    for before, column in pairwise(table.columns):
        numbers = before in values and not column.header and sum(map(is_number, column.cells))
        if 2 * numbers > len(column.cells):
            raise EtcflowError(
                f"{table.name}: the column after {before.header!r} has numbers but no header. "
                "Name it: 'Rep 2' for a replicate, 'sd' for a deviation, anything else to skip it"
            )


def require_per_hour(table: Table, column: Column, spelled: bool) -> None:
    """For rates whose header has no unit and, unless `spelled`, does not even say "rate"."""
    units = [cell for c in table.columns if c.name in ("unit", "units") for cell in set(c.cells)]
    title, comments, footnotes = table.remarks
    for text in (*title, *comments.values(), *footnotes, *sorted(units)):
        said = _NO_GROWTH_UNIT.sub(";", fold(text))
        if _OTHER_UNIT.search(said) or (not spelled and _DOUBLING.search(said)):
            raise EtcflowError(
                f"{table.name} says {text[:60]!r}, but {column.header!r} would be read as a rate "
                "per hour. Say in that header what it holds, as in 'growth rate (1/d)' or "
                "'doubling time 1 (min)'"
            )
