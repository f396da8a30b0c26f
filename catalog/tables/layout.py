"""Finding a table among a file's titles, notes and empty rows."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate, islice, pairwise, zip_longest
from os import PathLike
from pathlib import Path

import pandas as pd

from catalog.storage.files import read_parquet, split_sheet
from catalog.tables.grids import MAX_CELLS, Grid, collect, read_grids
from catalog.tables.headers import header_keys, known_unit, name_key, split_header
from catalog.tables.numbers import is_number
from catalog.tables.table import Table, frame_rows, from_frame
from solvers.errors import EtcflowError

PARQUET = (".parquet", ".pq")
HEADER_SEARCH_ROWS = 100


def read_table(source: str | Path | pd.DataFrame, expect: Iterable[str] = ()) -> Table:
    """Read a text file, a workbook, Parquet or a data frame; `book.xlsx#Sheet` names a sheet.

    The header is the row that has one of the names in `expect`, or else the first full row.
    """
    table, *others = read_tables(source, expect)
    if others:
        names = " or ".join(t.name for t in [table, *others[:7]])
        raise EtcflowError(f"{source} has several sheets: name one, as {names}")
    return table


def read_tables(source: str | Path | pd.DataFrame, expect: Iterable[str] = ()) -> list[Table]:
    """As `read_table`, with a table for each sheet that has the expected header."""
    keys = {name_key(name) for name in expect}
    if isinstance(source, pd.DataFrame):
        frame, source = _with_index(source), "the data frame"
        headers = frame_rows(frame.columns.to_frame().T.replace("^Unnamed: .*", "", regex=True))
        grids = [Grid(source, collect(source, headers + frame_rows(frame)))]
    elif not isinstance(source, str | PathLike):
        raise EtcflowError(f"a table is a path or a DataFrame, not a {type(source).__name__}")
    elif (place := split_sheet(Path(source)))[0].suffix.lower() in PARQUET:
        return [from_frame(_with_index(read_parquet(place[0], MAX_CELLS)), str(place[0]))]
    else:
        grids = read_grids(*place)
    if not (grids := [grid for grid in grids if grid.rows]):
        raise EtcflowError(f"{source} is empty")
    return [_tabulate(grid, keys) for grid in [g for g in grids if _named_rows(g, keys)] or grids]


def _with_index(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.reset_index(drop=frame.index.names == [None] and frame.index.dtype.kind == "i")


def _tabulate(grid: Grid, keys: set[str]) -> Table:
    start = _header_row(grid, keys)
    header, turned = grid.rows[start], _is_series(grid.rows[start], keys)
    over = {n: row for n, row in grid.rows.items() if n < start}
    rows = {n: row for n, row in grid.rows.items() if n > start and row != header}
    # Files that are joined end to end repeat their header. Under a new title, it is another table.
    for (n, above), (_, row) in pairwise(grid.rows.items()):
        if row == header and _filled(row) > 1 and is_prose(above) and above not in over.values():
            raise EtcflowError(
                f"{grid.name}, row {n}: {''.join(above)[:40]!r} starts a second table. "
                "Give each a file or a sheet"
            )
    notes = {n: rows.pop(n) for n, row in list(rows.items()) if row[0].startswith(("# ", "##"))}
    while rows and _filled(header) > 1 and is_prose(rows[last := next(reversed(rows))]):
        notes[last] = rows.pop(last)
    if max(map(len, [header, *rows.values()])) * len(rows) > MAX_CELLS:
        raise EtcflowError(f"{grid.name} spans more than {MAX_CELLS:,} cells, a table's limit")
    levels, first = [header], header.index(next(filter(None, header)))
    while over and not turned and _is_upper_header(over[max(over)], header, first):
        levels.insert(0, over.popitem()[1])
    while rows and not turned and _is_lower_header(rows[top := next(iter(rows))], header, keys):
        levels.append(rows.pop(top))
    remarks = {n: " ".join(filter(None, row)) for n, row in sorted((over | notes).items())}
    if turned:
        names, *lines = list(zip_longest(header, *rows.values(), fillvalue=""))[first:]
        names = names if _has(keys, names[0]) else ("temperature", *names[1:])
        series = {n: cells for n, cells in enumerate(lines, first + 2) if any(cells)}
        return Table(grid.name, names, series, "column", remarks, grid.sheet)
    if not rows:
        raise EtcflowError(f"{grid.name} has a header but no rows")
    upper, header = _stack(grid.name, levels)
    blank = _row_names(grid, header, rows)
    return Table(grid.name, blank + header, rows, "row", remarks, grid.sheet, blank + upper)


def _header_row(grid: Grid, keys: set[str]) -> int:
    top = {n: _filled(row) for n, row in islice(grid.rows.items(), HEADER_SEARCH_ROWS)}
    if named := _named_rows(grid, keys):
        # A preamble may have a line such as "Temperature; see below": a header has numbers below.
        body = [n for n in top if not _is_units(grid.rows[n])]
        above_numbers = {n for n, m in pairwise(body) if any(map(is_number, grid.rows[m]))}
        return max(named, key=lambda n: (top[n] > 1 and n in above_numbers, top[n]))
    width = Counter(top.values()).most_common(1)[0][0]
    first, *others = (n for n, filled in top.items() if filled >= max(width - 1, min(width, 2)))
    # A row that names groups of columns has gaps, and stands over a full row of words.
    below = grid.rows[others[0]] if others else []
    grouping = top[first] < _filled(below) and not any(map(is_number, below))
    return others[0] if grouping and not _is_units(below) else first


def _named_rows(grid: Grid, keys: set[str]) -> list[int]:
    top = islice(grid.rows.items(), HEADER_SEARCH_ROWS if keys else 0)
    return [n for n, row in top if _is_series(row, keys) or (_is_words(row) and _has(keys, *row))]


def _has(keys: set[str], *headers: str) -> bool:
    return any(keys & header_keys(header) for header in headers)


def _is_series(row: Sequence[str], keys: set[str]) -> bool:
    """Whether the table runs across the sheet, as "temperature, 25, 30" or "strain, 25 °C"."""
    name, *values = filter(None, row)
    degrees = "temperature" in keys and {c[-1] for c in values} == {"C"} and not is_number(name)
    return (degrees or _has(keys, name)) and not _counts(values) and all(map(is_number, values))


def _is_upper_header(row: Sequence[str], header: Sequence[str], first: int) -> bool:
    """A title starts in the first column, as does a header only over names that are repeated."""
    named = len(row) >= len(header) and _filled(row) > 1 and _is_words(row) and row[0][:1] != "#"
    return not any(row[: first + 1]) or _is_units(row) or (named and len(set(header)) < len(header))


def _is_lower_header(row: Sequence[str], header: Sequence[str], keys: set[str]) -> bool:
    """A row of units, or one such as "mean, sd" that has no value in the expected column."""
    keyed = [(h, cell) for h, cell in zip(header, row, strict=False) if _has(keys, h)]
    blank = any(cell in ("", text) or known_unit(cell) for text, cell in keyed)
    return _is_units(row) or (blank and _counts(list(filter(is_number, row))))


def _stack(name: str, levels: Sequence[Sequence[str]]) -> tuple[list[str], list[str]]:
    """For each column, the headers that span it, and its own: the lowest, with its unit."""
    width = max(map(len, levels))
    levels = [[*row, *[""] * width][:width] for row in levels]
    units = [row for row in levels if _is_units(row) and len(levels) > 1]
    names = [row for row in levels if row not in units] or levels
    spans = [list(accumulate(row, _carried)) for row in names[:-1]]
    above, header = [], []
    for i in range(width):
        own = next((row[i] for row in names[::-1] if row[i]), "")
        above.append(" ".join(dict.fromkeys(row[i] for row in spans if row[i] not in ("", own))))
        for unit in filter(None, (known_unit(row[i]) for row in units)):
            if (said := split_header(own)[1]) not in ("", unit):
                raise EtcflowError(f"{name}: {own!r} is in {said}, but a row of units says {unit}")
            own = own if said else f"{own} ({unit})"
        header.append(own)
    # A header that is centred over its group would be taken to start in the middle of it.
    uncovered = {own for own, over in zip(header, above, strict=True) if own and not over}
    for over in (a for own, a in zip(header, above, strict=True) if a and own in uncovered):
        raise EtcflowError(
            f"{name}: it is not clear which columns {over!r} stands over. Put each upper "
            "header above the first column of its group"
        )
    return above, header


def _carried(left: str, cell: str) -> str:
    return cell or left


def _row_names(grid: Grid, header: list[str], rows: dict[int, list[str]]) -> list[str]:
    """A blank header for the row names that R writes without one. Other uneven rows are refused."""
    firsts = [row[0] for row in rows.values() if len(row) == len(header) + 1 and row[-1]]
    if grid.delimiter and len(set(firsts)) == len(rows) and (grid.quoted or _counts(firsts)):
        return [""]
    for n, row in rows.items():
        short = grid.delimiter == " " and len(row) < len(header)
        if short or (grid.delimiter in (",", " ") and any(row[len(header) :])):
            raise EtcflowError(
                f"{grid.name}, row {n} has {len(row)} cells but the header has {len(header)}: look "
                "for a decimal comma, or a separator in text without quotation marks"
            )
    return []


def _filled(row: Sequence[str]) -> int:
    return len(row) - row.count("")


def _counts(cells: Sequence[str]) -> bool:
    return list(cells) == [str(i + 1) for i in range(len(cells))]


def _is_words(row: Sequence[str]) -> bool:
    numbers = list(filter(is_number, row[:50]))
    return 2 * len(numbers) < max(_filled(row[:50]), 1) or (len(numbers) > 1 and _counts(numbers))


def _is_units(row: Sequence[str]) -> bool:
    return all(known_unit(cell) for cell in row if cell not in ("", "-"))


def is_prose(row: Sequence[str]) -> bool:
    """Text alone in a row. One that starts with a number may be mistyped data."""
    return _filled(row) == 1 and not re.match(r"[-+<>.]?\d|#(HIDDEN|FORMULA)", "".join(row))
