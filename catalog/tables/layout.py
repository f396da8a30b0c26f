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
from catalog.tables.headers import known_unit, split_header
from catalog.tables.numbers import GAPS, is_number
from catalog.tables.table import Remarks, Table, frame_rows, from_frame, header_keys, name_key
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
        grids, source = [_frame_grid(source)], "the data frame"
    elif not isinstance(source, str | PathLike):
        raise EtcflowError(f"a table is a path or a DataFrame, not a {type(source).__name__}")
    elif (place := split_sheet(Path(source)))[0].suffix.lower() in PARQUET:
        frame = read_parquet(place[0], MAX_CELLS)
        return [from_frame(frame.reset_index(drop=frame.index.names == [None]), str(place[0]))]
    else:
        grids = read_grids(*place)
    if not (grids := [grid for grid in grids if grid.rows]):
        raise EtcflowError(f"{source} is empty")
    return [_tabulate(grid, keys) for grid in [g for g in grids if _named_rows(g, keys)] or grids]


def _frame_grid(frame: pd.DataFrame) -> Grid:
    frame = frame.reset_index(drop=frame.index.names == [None] and frame.index.dtype.kind == "i")
    levels = frame_rows(frame.columns.to_frame().T)
    headers = [[re.sub("^Unnamed: .*", "", cell) for cell in level] for level in levels]
    return Grid("the data frame", collect("the data frame", headers + frame_rows(frame)))


def _filled(row: Sequence[str]) -> int:
    return len(row) - row.count("")


def _named_rows(grid: Grid, keys: set[str]) -> list[int]:
    top = islice(grid.rows.items(), HEADER_SEARCH_ROWS if keys else 0)
    return [
        n
        for n, row in top
        if _is_series(row, keys)
        or (_is_words(row[:50]) and any(keys & header_keys(cell) for cell in row))
    ]


def _is_words(row: Sequence[str]) -> bool:
    numbers = list(filter(is_number, row))
    return 2 * len(numbers) <= max(_filled(row) - 1, 0) or (len(numbers) > 1 and _counts(numbers))


def _is_series(row: Sequence[str], keys: set[str]) -> bool:
    """Whether the table runs across the sheet: an expected name, and then its values."""
    name, *values = filter(None, row)
    return bool(keys & header_keys(name)) and not _counts(values) and all(map(is_number, values))


def _counts(cells: Sequence[str]) -> bool:
    return list(cells) == [str(i + 1) for i in range(len(cells))]


def _header_row(grid: Grid, keys: set[str]) -> int:
    top = {n: _filled(row) for n, row in islice(grid.rows.items(), HEADER_SEARCH_ROWS)}
    if named := _named_rows(grid, keys):
        # A preamble may have a line such as "Temperature; see below": a header has numbers below.
        body = [n for n in top if not _is_units(grid.rows[n])]
        above_numbers = {n for n, m in pairwise(body) if any(map(is_number, grid.rows[m]))}
        best = max(named, key=lambda n: (top[n] > 1 and n in above_numbers, top[n]))
        # "Temperature" alone may stand over a header such as "Strain, 25, 30, 37".
        below = next((n for n in top if n > best), best)
        return below if top[best] == 1 < top[below] and not is_number(grid.rows[below][0]) else best
    width = Counter(top.values()).most_common(1)[0][0]
    wide = (n for n, filled in top.items() if filled >= max(width - 1, min(width, 2)))
    first = next(wide)
    second = next(wide, first)
    # A row that names groups of columns has gaps, and stands over a full row of words.
    grouping = top[first] < top[second] and not any(map(is_number, grid.rows[second]))
    return second if grouping and not _is_units(grid.rows[second]) else first


def _tabulate(grid: Grid, keys: set[str]) -> Table:
    start = _header_row(grid, keys)
    header, over = grid.rows[start], [row for n, row in grid.rows.items() if n < start]
    _require_one_table(grid, header, [cell for row in over for cell in row])
    rows = {n: row for n, row in grid.rows.items() if n > start and row != header}
    comments = {n: rows.pop(n) for n, row in list(rows.items()) if row[0].startswith(("# ", "##"))}
    footnotes: list[str] = []
    while rows and _filled(header) > 1 and _is_footnote(rows[next(reversed(rows))]):
        footnotes += filter(None, rows.popitem()[1])
    first = header.index(next(filter(None, header)))
    # Rows that leave the first column empty name groups of columns. The others are titles.
    levels, turned = [header], _is_series(header, keys)
    while over and not turned and _is_grouping(over[-1], header, first):
        levels.insert(0, over.pop())
    headings = {n: " ".join(filter(None, row)) for n, row in comments.items()}
    title = [" ".join(filter(None, row)) for row in over]
    remarks = Remarks(title, headings, footnotes, grid.sheet)
    if max(map(len, [header, *rows.values()])) * len(rows) > MAX_CELLS:
        raise EtcflowError(f"{grid.name} spans more than {MAX_CELLS:,} cells, a table's limit")
    if turned:
        lines = dict(enumerate(zip_longest(header, *rows.values(), fillvalue=""), 1))
        series = {n: cells for n, cells in lines.items() if n > first + 1 and any(cells)}
        return Table(grid.name, lines[first + 1], series, "column", remarks)
    while rows and _is_subheader(rows[top := next(iter(rows))], header, keys):
        levels.append(rows.pop(top))
    if not rows:
        raise EtcflowError(f"{grid.name} has a header but no rows")
    above, header = _stack(grid.name, levels)
    names = _row_names(grid, header, rows)
    return Table(grid.name, names + header, rows, "row", remarks, names + above)


def _is_grouping(row: Sequence[str], header: Sequence[str], first: int) -> bool:
    named = len(row) >= len(header) and _filled(row) > 1 and _is_words(row) and row[0][:1] != "#"
    return not any(row[: first + 1]) or _is_units(row) or (named and len(set(header)) < len(header))


def _is_subheader(row: Sequence[str], header: Sequence[str], keys: set[str]) -> bool:
    """A row of units, or one such as "mean, sd" that has no value in the expected column."""
    pairs = list(zip_longest(header, row, fillvalue=""))
    keyed = [
        cell in ("", text) or known_unit(cell) for text, cell in pairs if keys & header_keys(text)
    ]
    counts = _counts(list(filter(is_number, row)))
    return _is_units(row) or (any(keyed) and counts and not GAPS.issuperset(map(str.lower, row)))


def _stack(name: str, levels: Sequence[Sequence[str]]) -> tuple[list[str], list[str]]:
    """For each column, the headers that span it and its own, which is the lowest."""
    units = [level for level in levels if _is_units(level) and len(levels) > 1]
    *upper, lowest = [level for level in levels if level not in units] or levels
    width = max(map(len, levels))
    spans = [list(accumulate([*row, *[""] * width], _carried)) for row in upper]
    above, header = [], []
    for i, text in enumerate([*lowest, *[""] * width][:width]):
        own = text or next((row[i] for row in upper[::-1] if any(row[i : i + 1])), "")
        above.append(" ".join(dict.fromkeys(row[i] for row in spans if row[i] not in ("", own))))
        for unit in filter(None, (known_unit("".join(row[i : i + 1])) for row in units)):
            if (stated := split_header(own)[1]) not in ("", unit):
                raise EtcflowError(
                    f"{name}: {own!r} is in {stated}, but a row of units says {unit}"
                )
            own = own if stated else f"{own} ({unit})"
        header.append(own)
    # A header that is centred over its group would be taken to start in the middle of it.
    uncovered = {own for own, over in zip(header, above, strict=True) if own and not over}
    for own, over in zip(header, above, strict=True):
        if over and own in uncovered:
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


def _require_one_table(grid: Grid, header: list[str], title: list[str]) -> None:
    """Files joined end to end repeat their header. Under a new title, it is another table."""
    for (n, above), (_, row) in pairwise(grid.rows.items()):
        titled = row == header and _filled(header) > 1 and _is_footnote(above)
        if titled and (text := "".join(above)) not in title:
            raise EtcflowError(
                f"{grid.name}, row {n}: {text[:40]!r} starts a second table. "
                "Give each a file or a sheet"
            )


def _is_units(row: Sequence[str]) -> bool:
    return all(known_unit(cell) for cell in row if cell not in ("", "-"))


def _is_footnote(row: Sequence[str]) -> bool:
    """Prose alone in a row. One that starts with a number may be mistyped data, so it stays."""
    text = "".join(row)
    return _filled(row) == 1 and not is_number(text.split()[0]) and not text[0].isdigit()
