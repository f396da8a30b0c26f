"""Finding a table among a file's titles, notes and empty rows."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice, pairwise, zip_longest
from pathlib import Path

from catalog.files import read_parquet, split_sheet
from catalog.tables.grids import MAX_CELLS, Grid, read_grids
from catalog.tables.headers import known_unit, split_header
from catalog.tables.numbers import is_number
from catalog.tables.table import Remarks, Table, from_frame, header_keys, name_key
from solvers.errors import EtcflowError

PARQUET = (".parquet", ".pq")
HEADER_SEARCH_ROWS = 100


def read_table(path: str | Path, expect: Iterable[str] = ()) -> Table:
    """Read a CSV, TSV, Excel or Parquet file; `book.xlsx#Sheet` names a sheet.

    The header is the row that has one of the names in `expect`, or else the first full row.
    """
    file, sheet = split_sheet(Path(path))
    if file.suffix.lower() in PARQUET:
        frame = read_parquet(file, MAX_CELLS)
        return from_frame(frame.reset_index(drop=frame.index.names == [None]), str(file))
    keys = {name_key(name) for name in expect}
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
        or (_is_words(row[:50]) and any(keys & header_keys(cell) for cell in row))
    ]


def _is_words(row: Sequence[str]) -> bool:
    return 2 * sum(map(is_number, row)) <= max(_filled(row) - 1, 0)


def _is_series(row: Sequence[str], keys: set[str]) -> bool:
    """Whether the table runs across the sheet: an expected name, and then its values."""
    name, *values = filter(None, row)
    return bool(values and keys & header_keys(name)) and all(map(is_number, values))


def _header_row(grid: Grid, keys: set[str]) -> int:
    top = {n: _filled(row) for n, row in islice(grid.rows.items(), HEADER_SEARCH_ROWS)}
    if named := _named_rows(grid, keys):
        # A preamble may have a line such as "Temperature; see below": a header has numbers below.
        body = [n for n in top if not _is_units(grid.rows[n])]
        above_numbers = {n for n, m in pairwise(body) if any(map(is_number, grid.rows[m]))}
        return max(named, key=lambda n: (top[n] > 1 and n in above_numbers, top[n]))
    width = Counter(top.values()).most_common(1)[0][0]
    wide = (n for n, filled in top.items() if filled >= max(width - 1, min(width, 2)))
    first = next(wide)
    second = next(wide, first)
    # A row that names groups of columns has gaps, and stands over a full row of words.
    grouping = top[first] < top[second] and not any(map(is_number, grid.rows[second]))
    return second if grouping and not _is_units(grid.rows[second]) else first


def _tabulate(grid: Grid, keys: set[str]) -> Table:
    start = _header_row(grid, keys)
    header = grid.rows[start]
    title = [cell for n, row in grid.rows.items() if n < start for cell in row if cell]
    _require_one_table(grid, header, title)
    rows = {n: row for n, row in grid.rows.items() if n > start and row != header}
    comments = {n: rows.pop(n) for n, row in list(rows.items()) if row[0].startswith(("# ", "##"))}
    footnotes: list[str] = []
    while rows and _filled(header) > 1 and _is_footnote(rows[next(reversed(rows))]):
        footnotes += filter(None, rows.popitem()[1])
    _require_rectangle(grid, header, rows)
    if _is_series(header, keys):
        turned = dict(enumerate(zip_longest(header, *rows.values(), fillvalue=""), 1))
        first = header.index(next(filter(None, header))) + 1
        series = {n: cells for n, cells in turned.items() if n > first and any(cells)}
        return Table(grid.name, turned[first], series, "column", Remarks(title, {}, footnotes))
    if rows and _is_units(rows[min(rows)]):
        header = _with_units(grid.name, header, rows.pop(min(rows)))
    if not rows:
        raise EtcflowError(f"{grid.name} has a header but no rows")
    # A comment of several cells is a row of data that was switched off.
    headings = {n: row[0] for n, row in comments.items() if _filled(row) == 1}
    return Table(grid.name, header, rows, "row", Remarks(title, headings, footnotes))


def _require_rectangle(grid: Grid, header: list[str], rows: dict[int, list[str]]) -> None:
    if max(map(len, [header, *rows.values()])) * len(rows) > MAX_CELLS:
        raise EtcflowError(f"{grid.name} spans more than {MAX_CELLS:,} cells, a table's limit")
    for n, row in rows.items():
        if grid.delimiter in (",", " ") and any(row[len(header) :]):
            raise EtcflowError(
                f"{grid.name}, row {n} has {len(row)} cells but the header has {len(header)}: "
                "look for a decimal comma, or a comma in text without quotation marks"
            )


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


def _with_units(name: str, header: Sequence[str], units: Sequence[str]) -> list[str]:
    joined = []
    for text, cell in zip_longest(header, units, fillvalue=""):
        own, below = split_header(text)[1], known_unit(cell)
        if own and below and own != below:
            raise EtcflowError(f"{name}: {text!r} is in {own}, but the row below it says {below}")
        joined.append(f"{text} ({below})" if below and not own else text)
    return joined


def _is_footnote(row: Sequence[str]) -> bool:
    """Prose alone in a row. One that starts with a number may be mistyped data, so it stays."""
    text = "".join(row)
    return _filled(row) == 1 and not is_number(text.split()[0]) and not text[0].isdigit()
