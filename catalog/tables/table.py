"""A table's columns, and the numbers in them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress, zip_longest

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from catalog.tables.headers import split_header, words
from catalog.tables.numbers import decimal_marks, parse_number
from solvers.errors import EtcflowError
from solvers.program import Floats


@dataclass(frozen=True, eq=False)
class Column:
    table: "Table"
    header: str
    cells: tuple[str, ...]

    @property
    def name(self) -> str:
        """The header in lower-case words, without its unit."""
        return split_header(self.header)[0]

    @property
    def unit(self) -> str:
        """From the header or the cells, as headers.py spells it; empty where none is stated."""
        return self._parsed[1]

    def numbers(self) -> Floats:
        """Finite values, with NaN for gaps."""
        return self._parsed[0].copy()

    def converted(self, factors: Mapping[str, float]) -> Floats:
        """The numbers times their unit's factor. The key "" is for a column that states no unit."""
        if self.unit not in factors:
            stated = f"is in {self.unit}" if self.unit else "states no unit"
            raise EtcflowError(
                f"{self.table.name}: the column {self.header!r} {stated}; "
                f"its header should give one of {', '.join(filter(None, factors))}"
            )
        return self.numbers() * factors[self.unit]

    def where(self, i: int) -> str:
        return f"{self.table.where(i)}, {self.header!r}"

    def refuse(self, wrong: NDArray[np.bool_], reason: str) -> None:
        """Raise for the first cell that is marked, if any is."""
        if len(marked := np.flatnonzero(wrong)):
            more = f" (and {len(marked) - 1} more in this column)" if len(marked) > 1 else ""
            raise EtcflowError(f"{self.where(marked[0])}: {self.cells[marked[0]]!r} {reason}{more}")

    @cached_property
    def _parsed(self) -> tuple[Floats, str]:
        unit = split_header(self.header)[1]
        if self.table.marks != {","} and "_" not in "".join(self.cells):
            try:
                values = np.array(self.cells, float)
                if not np.isinf(values).any():
                    return values, unit
            except ValueError:
                pass  # not every cell is plain, so each is read on its own
        values = np.empty(len(self.cells))
        for i, cell in enumerate(self.cells):
            try:
                values[i], typed = parse_number(cell, self.table.marks)
                if typed and unit and typed != unit:
                    raise ValueError(f"is in {typed}, but the column is in {unit}")
            except ValueError as error:
                raise EtcflowError(f"{self.where(i)}: {cell[:40]!r} {error}") from None
            unit = unit or typed
        return values, unit


class Table:
    """Columns of text. `rows` numbers their cells as a spreadsheet does."""

    def __init__(
        self,
        name: str,
        header: Sequence[str],
        rows: Mapping[int, Sequence[str]],
        axis: str = "row",
        title: Sequence[str] = (),  # the cells above the header
    ) -> None:
        self.name, self.rows, self._axis, self.title = name, tuple(rows), axis, title
        columns = zip_longest(header, *rows.values(), fillvalue="")
        self.columns = tuple(Column(self, cells[0], cells[1:]) for cells in columns if any(cells))

    @cached_property
    def marks(self) -> set[str]:
        return decimal_marks(chain.from_iterable(column.cells for column in self.columns))

    @cached_property
    def _by_key(self) -> dict[str, list[Column]]:
        found: dict[str, list[Column]] = {}
        for column in self.columns:
            for key in header_keys(column.header):
                found.setdefault(key, []).append(column)
        return found

    def where(self, i: int) -> str:
        return f"{self.name}, {self._axis} {self.rows[i]}"

    def find(self, *names: str) -> Column | None:
        """The column with the first of these names, whatever its case, punctuation and unit."""
        for name in names:
            found = self._by_key.get(name_key(name), [])
            found = [column for column in found if column.header == name] or found
            if len(found) > 1:
                headers = " and ".join(repr(column.header) for column in found[:3])
                raise EtcflowError(f"{self.name}: the column {name} is repeated, as {headers}")
            if found:
                return found[0]
        return None

    def require(self, *names: str) -> Column:
        column = self.find(*names)
        if column is None:
            raise EtcflowError(f"{self.name} has no column {names[0]!r}; it has {self.listing()}")
        return column

    def select(self, keep: Iterable[bool]) -> "Table":
        cells = zip(self.rows, zip(*(c.cells for c in self.columns), strict=True), strict=True)
        header = [column.header for column in self.columns]
        return Table(self.name, header, dict(compress(cells, keep)), self._axis, self.title)

    def listing(self) -> str:
        shown = ", ".join(repr(column.header[:40]) for column in self.columns[:12])
        return shown + (", …" if len(self.columns) > 12 else "")


def name_key(name: str) -> str:
    return words(name).replace(" ", "")


def header_keys(header: str) -> set[str]:
    return {name_key(header), split_header(header)[0].replace(" ", "")}


def from_frame(frame: pd.DataFrame, name: str) -> Table:
    rows = frame.astype(object).where(frame.notna(), "").astype(str).to_numpy().tolist()
    return Table(name, [str(header) for header in frame.columns], dict(enumerate(rows, 2)))
