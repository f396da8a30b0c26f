"""The numbers of a table of measurements, cell by cell, in the model's units."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from catalog.study.measured_columns import Measured, chosen_columns, find_measured, split_cells
from catalog.study.measured_units import stated_unit
from catalog.tables import Column, Table, units
from catalog.tables.headers import split_header, words
from solvers.errors import EtcflowError

ABUNDANCE = "abundance"
RATE = (
    "(?:(?:maximum|maximal|max|measured|observed) ?)?(?:specific ?)?"
    "(?:growth ?rates?|gr ?rate|growth|rates?|mu|u|gr)(?: ?mu)?(?: ?max)?"
)
DOUBLING = "(?:doubling|generation)(?: ?times?)?|td"
_ANOTHER_QUANTITY = (
    r"\b(od ?\d*|optical|absorbance|density|lag|yield|biomass|doubling|generation)\b"
)
_FACTORS = {
    "growth": units.PER_HOUR,
    ABUNDANCE: {"": 1.0} | units.GRAMS_PER_GRAM | units.MMOL_PER_GRAM,
}


class Value(NamedTuple):
    row: int
    celsius: float | None  # where the column's header gives it
    label: str  # what the column's header says of the experiment
    value: float
    sd: float
    relation: str
    unit: str  # as the table states it
    columns: tuple[Column, ...]  # its own, and that of its deviation


def pattern_of(name: str) -> str:
    return " ?".join(map(re.escape, re.findall(r"\d+|[^\d ]+", split_header(name)[0])))


def growth_columns(
    table: Table, name: str | None, alone: bool, taken: Collection[Column], across: bool
) -> tuple[list[Measured], bool, str]:
    """As `find_measured`, with the pattern that found them: rates, or else doubling times."""
    title = words(" ".join(table.remarks.title))
    bare = DOUBLING if re.search(r"(doubling|generation) times?|\btd\b", title) else RATE
    for pattern in [pattern_of(name)] if name else [RATE, DOUBLING]:
        if find_measured(table, pattern, False, taken, across)[1] or name:
            return *find_measured(table, pattern, alone, taken, across), pattern
    above = words(" ".join(column.title for column in table.columns))
    named = re.search(rf"\b({DOUBLING})\b", above) and not re.search(rf"\b({RATE})\b", above)
    pattern = DOUBLING if named else bare
    return *find_measured(table, pattern, alone, taken, across), pattern


def read_values(name: str, pattern: str, measured: Measured) -> Iterator[Value]:
    """Rates in 1/h, fluxes in mmol/gDW/h, and abundances in g/gDW or mmol/gDW."""
    headings, deviation = chosen_columns(measured)
    quantity = pattern if name == "growth" else f"{pattern}|flux(?:es)?|rates?"
    shared = next(filter(None, (split_cells(h.column)[0].unit for h in measured.values)), "")
    for heading in headings:
        column, spread, relations = split_cells(heading.column)
        timed = re.fullmatch(DOUBLING, column.name) or (pattern != RATE and shared in units.HOURS)
        times = name == "growth" and bool(timed or pattern == DOUBLING)
        factors = units.HOURS if times else _FACTORS.get(name, units.FLUX_OR_GROWTH)
        unit = stated_unit(column, quantity, factors, shared)
        if not unit and not any(h.named for h in measured.values):
            _require_no_other_quantity(column)
        if deviation:
            cells = tuple(cell.lstrip("± ") for cell in deviation.column.cells)
            spread = split_cells(Column(column.table, deviation.column.header, cells))[0]
        values, sd = column.converted(factors, unit), spread.converted(factors, unit)
        spread.refuse(sd < 0, "is a negative deviation")
        if times:
            column.refuse(values <= 0, "is no doubling time: write 'no growth' if there was none")
            values, sd = np.log(2) / values, np.log(2) * sd / values**2
            relations = [{"<": ">", ">": "<"}.get(relation, relation) for relation in relations]
        dead = np.array(relations) == "0"
        heading.column.refuse(dead & (name != "growth"), "is not a number")
        values[dead] = 0.0
        read = (heading.column, *([deviation.column] if deviation else []))
        for row in np.flatnonzero(~np.isnan(values)).tolist():
            numbers = float(values[row]), float(sd[row]), relations[row].replace("0", "=")
            yield Value(row, measured.celsius, measured.label, *numbers, unit, read)


def _require_no_other_quantity(column: Column) -> None:
    """Under a header such as "Rep 1", only the text around the numbers says what they are."""
    table = column.table
    constant = [c.cells[0] for c in table.columns if len(set(c.cells)) == 1]
    texts = [*table.remarks.title, table.remarks.sheet, *constant]
    for text in texts:
        said = words(text)
        if re.search(_ANOTHER_QUANTITY, said) and not re.search(r"\brates?\b|\bmu\b", said):
            raise EtcflowError(
                f"{table.name} says {text[:80]!r}, but not what {column.title!r} holds. Say so in "
                "that header, as in 'growth rate 1 (1/h)' or 'doubling time 1 (min)'"
            )
