"""A table's header and columns, found among titles, notes and empty rows."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress, islice, pairwise, zip_longest
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from catalog.sources import split_sheet
from catalog.tables.grids import MAX_CELLS, PARQUET, Grid, read_grids, read_parquet
from catalog.tables.headers import known_unit, split_header, words
from catalog.tables.numbers import decimal_marks, is_number, parse_number
from solvers.errors import EtcflowError
from solvers.program import Floats

HEADER_SEARCH_ROWS = 100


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
        self, name: str, header: Sequence[str], rows: Mapping[int, Sequence[str]], axis: str = "row"
    ) -> None:
        self.name, self.rows, self._axis = name, tuple(rows), axis
        columns = zip_longest(header, *rows.values(), fillvalue="")
        self.columns = tuple(Column(self, cells[0], cells[1:]) for cells in columns if any(cells))

    @cached_property
    def marks(self) -> set[str]:
        return decimal_marks(chain.from_iterable(column.cells for column in self.columns))

    @cached_property
    def _by_key(self) -> dict[str, list[Column]]:
        found: dict[str, list[Column]] = {}
        for column in self.columns:
            for key in _keys(column.header):
                found.setdefault(key, []).append(column)
        return found

    def where(self, i: int) -> str:
        return f"{self.name}, {self._axis} {self.rows[i]}"

    def find(self, *names: str) -> Column | None:
        """The column with the first of these names, whatever its case, punctuation and unit."""
        for name in names:
            found = self._by_key.get(_key(name), [])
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
        return Table(self.name, header, dict(compress(cells, keep)), self._axis)

    def listing(self) -> str:
        shown = ", ".join(repr(column.header[:40]) for column in self.columns[:12])
        return shown + (", …" if len(self.columns) > 12 else "")


def _key(name: str) -> str:
    return words(name).replace(" ", "")


def _keys(header: str) -> set[str]:
    return {_key(header), split_header(header)[0].replace(" ", "")}


def from_frame(frame: pd.DataFrame, name: str) -> Table:
    rows = frame.astype(object).where(frame.notna(), "").astype(str).to_numpy().tolist()
    return Table(name, [str(header) for header in frame.columns], dict(enumerate(rows, 2)))


def read_table(path: str | Path, expect: Iterable[str] = ()) -> Table:
    """Read a CSV, TSV, Excel or Parquet file; `book.xlsx#Sheet` names a sheet.

    The header is the row that has one of the names in `expect`, or else the first full row.
    """
    file, sheet = split_sheet(Path(path))
    if file.suffix.lower() in PARQUET:
        frame = read_parquet(file)
        return from_frame(frame.reset_index(drop=frame.index.names == [None]), str(file))
    keys = {_key(name) for name in expect}
    grids = [grid for grid in read_grids(file, sheet) if grid.rows]
    if not grids:
        raise EtcflowError(f"{path} is empty")
    grids = [grid for grid in grids if _named_rows(grid, keys)] or grids
    if len(grids) > 1:
        raise EtcflowError(
            f"{path} has several sheets: name one, as {' or '.join(g.name for g in grids[:8])}"
        )
    return _tabulate(grids[0], keys)


def _filled(row: Sequence[str]) -> int:
    return len(row) - row.count("")


def _named_rows(grid: Grid, keys: set[str]) -> list[int]:
    top = islice(grid.rows.items(), HEADER_SEARCH_ROWS if keys else 0)
    return [
        n
        for n, row in top
        if _is_series(row, keys)
        or (_is_words(row[:50]) and any(keys & _keys(cell) for cell in row))
    ]


def _is_words(row: Sequence[str]) -> bool:
    return 2 * sum(map(is_number, row)) <= max(_filled(row) - 1, 0)


def _is_series(row: Sequence[str], keys: set[str]) -> bool:
    """Whether the table runs across the sheet: an expected name, and then its values."""
    name, *values = filter(None, row)
    return bool(values and keys & _keys(name)) and all(map(is_number, values))


def _header_row(grid: Grid, keys: set[str]) -> int:
    top = {n: _filled(row) for n, row in islice(grid.rows.items(), HEADER_SEARCH_ROWS)}
    if named := _named_rows(grid, keys):
        # A preamble may have a line such as "Temperature; see below": a header has numbers below.
        body = [n for n in top if not _is_units(grid.rows[n])]
        above_numbers = {n for n, m in pairwise(body) if any(map(is_number, grid.rows[m]))}
        return max(named, key=lambda n: (top[n] > 1 and n in above_numbers, top[n]))
    width = Counter(top.values()).most_common(1)[0][0]
    return next(n for n, filled in top.items() if filled >= max(width - 1, min(width, 2)))


def _tabulate(grid: Grid, keys: set[str]) -> Table:
    start = _header_row(grid, keys)
    header = grid.rows[start]
    rows = {
        n: row
        for n, row in grid.rows.items()
        if n > start and row != header and not row[0].startswith(("# ", "##"))
    }
    if max(map(len, [header, *rows.values()])) * len(rows) > MAX_CELLS:
        raise EtcflowError(f"{grid.name} spans more than {MAX_CELLS:,} cells, a table's limit")
    while rows and _filled(header) > 1 and _is_footnote(rows[next(reversed(rows))]):
        rows.popitem()
    for n, row in rows.items():
        if grid.delimiter in (",", " ") and any(row[len(header) :]):
            raise EtcflowError(
                f"{grid.name}, row {n} has {len(row)} cells but the header has {len(header)}: "
                "look for a decimal comma, or a comma in text without quotation marks"
            )
    if _is_series(header, keys):
        turned = dict(enumerate(zip_longest(header, *rows.values(), fillvalue=""), 1))
        first = header.index(next(filter(None, header))) + 1
        series = {n: cells for n, cells in turned.items() if n > first and any(cells)}
        return Table(grid.name, turned[first], series, "column")
    if rows and _is_units(rows[min(rows)]):
        units = zip_longest(header, rows.pop(min(rows)), fillvalue="")
        header = [f"{h} ({known_unit(u)})" if known_unit(u) else h for h, u in units]
    if not rows:
        raise EtcflowError(f"{grid.name} has a header but no rows")
    return Table(grid.name, header, rows)


def _is_units(row: Sequence[str]) -> bool:
    stated = [cell for cell in row if cell not in ("", "-")]
    return bool(stated) and all(map(known_unit, stated))


def _is_footnote(row: Sequence[str]) -> bool:
    """Prose alone in a row. One that starts with a number may be mistyped data, so it stays."""
    text = "".join(row)
    return _filled(row) == 1 and not is_number(text.split()[0]) and not text[0].isdigit()
