"""Signs, outside the columns that are read, that they do not mean what they seem to."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from itertools import pairwise

from catalog.tables import Column, Table
from catalog.tables.headers import fold
from catalog.tables.numbers import is_number
from solvers.errors import EtcflowError, some

CLOCKS = ("time", "elapsed time", "hours")
_EXPERIMENT = re.compile(r"(strain|genotype|organism|species|medium|media|carbon source)( name)?")
_REPLICATION = re.compile(
    r"\b(rep|repl|replica|replicate|repeat|run|trial|experiment|exp|well|plate|flask|tube|culture"
    r"|reactor|batch|date|n|r2)s?\b"
)
_OTHER_UNIT = re.compile(r"(per |/ ?)(d|day|min|minute|sec|second)\b|\b(d|day|min|s) ?\^?-1")
_DOUBLING = re.compile(r"doubling|generation")


def densities_over_time(table: Table) -> EtcflowError:
    return EtcflowError(
        f"{table.name} looks like optical densities over time. A growth rate for each "
        "temperature is needed: take the slope of ln(OD) against hours in exponential phase, "
        "and give the columns 'temperature (°C)' and 'growth rate (1/h)'"
    )


def _mixture(table: Table, column: Column, advice: str = "") -> EtcflowError:
    kinds = list(dict.fromkeys(filter(None, column.cells)))
    return EtcflowError(
        f"{table.name} mixes experiments: {column.header!r} has {some(kinds, 4)}. Give each a "
        f'table, or a dataset with where = {{ "{column.header}" = "{kinds[0]}" }}{advice}'
    )


def require_one_experiment(table: Table) -> None:
    for column in table.columns:
        if _EXPERIMENT.fullmatch(column.name) and len(set(map(fold, column.cells)) - {""}) > 1:
            raise _mixture(table, column)


def require_replicates(
    table: Table, averaged: Iterable[Collection[int]], read: Collection[Column]
) -> None:
    """Each group of rows is about to be averaged. Labels that recur in them are a treatment."""
    groups = [rows for rows in averaged if len(rows) > 1]
    for column in table.columns:
        if not groups or column in read or _REPLICATION.search(column.name):
            continue
        labels = Counter(frozenset(column.cells[row] for row in rows) - {""} for rows in groups)
        recurring = max((count for kinds, count in labels.items() if len(kinds) > 1), default=0)
        if recurring >= max(2, len(groups) / 2):
            if column.name in CLOCKS:
                raise densities_over_time(table)
            raise _mixture(table, column, ". If they are replicates, head the column 'replicate'")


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
    for text in (*table.title, *sorted(units)):
        if _OTHER_UNIT.search(fold(text)) or (not spelled and _DOUBLING.search(fold(text))):
            raise EtcflowError(
                f"{table.name} says {text[:60]!r}, but {column.header!r} would be read as a rate "
                "per hour. Say in that header what it holds, as in 'growth rate (1/d)' or "
                "'doubling time 1 (min)'"
            )
