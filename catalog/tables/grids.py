"""From a file to rows of text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from catalog.storage.files import decode, read_bytes
from catalog.tables.workbooks import XLS, ZIP, read_sheets
from solvers.errors import EtcflowError

MAX_BYTES = 100_000_000  # of a file, and of a workbook once unzipped
MAX_CELLS = 5_000_000
DELIMITERS = "\t;,|"
SAMPLE_CHARACTERS = 1_000_000


class Grid(NamedTuple):
    name: str
    rows: dict[int, list[str]]  # by the row number that a spreadsheet shows; no empty rows
    delimiter: str = ""
    quoted: bool = False  # whether rows start with a quotation mark, as R writes them
    sheet: str = ""


def read_grids(path: Path, sheet: str | None) -> list[Grid]:
    """One grid for a text file, and one for each visible sheet of a workbook."""
    data = read_bytes(path, MAX_BYTES, "a table")
    if not data.startswith((ZIP, XLS)):
        if sheet is not None:
            raise EtcflowError(f"{path} is not a workbook, so it has no sheet {sheet!r}")
        return [_delimited(path, data)]
    try:
        sheets = read_sheets(path, data, sheet, MAX_BYTES, MAX_CELLS)
        return [Grid(f"{path}#{n}", collect(n, rows), sheet=n) for n, rows in sheets]
    except EtcflowError:
        raise
    except Exception as error:  # The libraries share no error class for a bad file.
        raise EtcflowError(
            f"{path} is not a readable .xlsx, .xls or .ods workbook ({error}): save it as CSV"
        ) from error


def collect(name: str, rows: Iterable[list[str]]) -> dict[int, list[str]]:
    """The rows that hold more than a ruled line, by their numbers."""
    kept, cells = {}, 0
    for number, row in enumerate(rows, 1):
        cells += len(row) or 1
        if cells > MAX_CELLS:
            raise EtcflowError(f"{name} has more than {MAX_CELLS:,} cells, the limit for a table")
        if "".join(row := [cell.strip() for cell in row]).strip("-=:_"):
            kept[number] = row
    return kept


def _delimited(path: Path, data: bytes) -> Grid:
    text = decode(data)
    if "\0" in text:
        raise EtcflowError(f"{path} is not a table: save it as CSV (UTF-8), TSV or .xlsx")
    text = re.sub("[\u200b\ufeff\x1a]", "", text)  # invisible, and left by pasting or by joining
    delimiter = _delimiter(text[:SAMPLE_CHARACTERS])
    stream = io.StringIO(text, newline=None)
    if delimiter == " ":
        stream = io.StringIO("\n".join(line.strip() for line in stream))
    reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True)
    try:
        rows = collect(str(path), reader)
    except csv.Error as error:
        raise EtcflowError(f"{path}, line {reader.line_num}: {error}") from error
    # An unclosed quote swallows the rows after it, and the csv module does not object.
    for number, row in list(rows.items())[-1:]:
        if "\n" in row[-1] and text.count('"') % 2:
            raise EtcflowError(f'{path}, row {number}: a quotation mark (") is never closed')
    return Grid(str(path), rows, delimiter, text.rstrip().rpartition("\n")[2].startswith('"'))


def _delimiter(sample: str) -> str:
    """The one that cuts most lines into equally many cells."""
    lines = [line for line in re.sub(r'"[^"]*"', "", sample).splitlines() if line[:1] != "#"]

    def agreeing(delimiter: str) -> tuple[bool, int]:
        counts = Counter(line.count(delimiter) for line in lines if delimiter in line)
        # A decimal comma is in every line of numbers, but not in the header.
        return 2 * counts.total() > len(list(filter(None, lines))), counts.total()

    best = max(DELIMITERS, key=agreeing)
    return best if agreeing(best)[1] > 1 or len(lines) < 2 else " "
