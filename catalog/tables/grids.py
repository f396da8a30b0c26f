"""From a file to rows of text."""

import csv
import io
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from catalog.files import decode, read_bytes, require_size
from solvers.errors import EtcflowError, unknown

MAX_BYTES = 100_000_000  # of a file, and of a workbook once unzipped
MAX_CELLS = 5_000_000
DELIMITERS = "\t;,|"
SAMPLE_CHARACTERS = 1_000_000


class Grid(NamedTuple):
    name: str
    rows: dict[int, list[str]]  # by the row number that a spreadsheet shows; no empty rows
    delimiter: str = ""


def read_grids(path: Path, sheet: str | None) -> list[Grid]:
    """One grid for a text file, and one for each visible sheet of a workbook."""
    data = read_bytes(path, MAX_BYTES, "a table")
    if data.startswith(b"PK\x03\x04"):
        return _sheets(path, data, sheet)
    if sheet is not None:
        raise EtcflowError(f"{path} is not an .xlsx workbook, so it has no sheet {sheet!r}")
    return [_delimited(path, data)]


def _collect(name: str, rows: Iterable[list[str]]) -> dict[int, list[str]]:
    kept, cells = {}, 0
    for number, row in enumerate(rows, 1):
        cells += len(row) or 1
        if cells > MAX_CELLS:
            raise EtcflowError(f"{name} has more than {MAX_CELLS:,} cells, the limit for a table")
        if any(row := [cell.strip() for cell in row]):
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
        rows = _collect(str(path), reader)
    except csv.Error as error:
        raise EtcflowError(f"{path}, line {reader.line_num}: {error}") from error
    # An unclosed quote swallows the rows after it, and the csv module does not object.
    for number, row in list(rows.items())[-1:]:
        if "\n" in row[-1] and text.count('"') % 2:
            raise EtcflowError(f'{path}, row {number}: a quotation mark (") is never closed')
    return Grid(str(path), rows, delimiter)


def _delimiter(sample: str) -> str:
    """The one that cuts most lines into equally many cells."""
    lines = [line for line in re.sub(r'"[^"]*"', "", sample).splitlines() if line[:1] != "#"]

    def agreeing(delimiter: str) -> tuple[bool, int]:
        counts = Counter(line.count(delimiter) for line in lines if delimiter in line)
        # A decimal comma is in every line of numbers, but not in the header.
        return 2 * counts.total() > len(list(filter(None, lines))), counts.total()

    best = max(DELIMITERS, key=agreeing)
    return best if agreeing(best)[1] > 1 or len(lines) < 2 else " "


def _sheets(path: Path, data: bytes, wanted: str | None) -> list[Grid]:
    import openpyxl

    try:
        unzipped = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist())
        require_size(path, unzipped, MAX_BYTES, "a table")
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            if wanted is not None and wanted not in book.sheetnames:
                raise EtcflowError(f"{path}: {unknown('sheet', wanted, book.sheetnames)}")
            visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            grids = []
            for sheet in visible if wanted is None else [book[wanted]]:
                sheet.reset_dimensions()  # some programs record a wrong extent
                name = f"{path}#{sheet.title}"
                rows = (["" if v is None else str(v) for v in row] for row in sheet.values)
                grids.append(Grid(name, _collect(name, rows)))
            return grids
    except EtcflowError:
        raise
    except Exception as error:  # openpyxl has no error class of its own for a bad file
        raise EtcflowError(
            f"{path} is not a readable .xlsx workbook ({error}): save it as .xlsx or CSV"
        ) from error
