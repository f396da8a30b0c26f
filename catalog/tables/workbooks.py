"""Spreadsheets: their values, and what a look at the values alone would miss."""

import io
from collections.abc import Iterator
from math import prod
from pathlib import Path
from xml.etree.ElementTree import fromstring, iterparse
from zipfile import ZipFile

from catalog.storage.files import require_size
from catalog.tables.numbers import HIDDEN, UNSAVED, is_number
from solvers.errors import EtcflowError, unknown

ZIP, XLS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
MERGED, FILLED, ALL = "merged", "filled", slice(None)
Marks = Iterator[tuple[str, slice, slice]]  # a kind of mark, with its rows and columns
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def read_sheets(
    path: Path, data: bytes, wanted: str | None, max_bytes: int, max_cells: int
) -> Iterator[tuple[str, list[list[str]]]]:
    """The name and rows of the wanted sheet, or of each visible one."""
    from python_calamine import SheetVisibleEnum, load_workbook

    archive = ZipFile(io.BytesIO(data)) if data.startswith(ZIP) else None
    if archive:
        require_size(path, sum(file.file_size for file in archive.infolist()), max_bytes, "a table")
    book = load_workbook(io.BytesIO(data))
    if wanted is not None and wanted not in book.sheet_names:
        raise EtcflowError(f"{path}: {unknown('sheet', wanted, book.sheet_names)}")
    visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    for name in [wanted] if wanted else visible:
        marks = list(_marks(data, archive, name))
        # The library fills the whole rectangle, so one stray cell far away could take gigabytes.
        filled = [(down.stop, across.stop) for mark, down, across in marks if mark == FILLED]
        if prod(map(max, zip((0, 0), *filled, strict=True))) > max_cells:
            raise EtcflowError(f"{path}#{name} spans more than {max_cells:,} cells, the limit")
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        values = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        rows = [list(map(_text, row)) for row in values]
        for mark, down, across in (m for m in marks if m[0] != FILLED):
            for row in rows[down]:
                if mark == HIDDEN:
                    row[across] = [HIDDEN if is_number(cell) else cell for cell in row[across]]
                elif mark == MERGED:  # It is read in each of its rows, in its first column.
                    row[across] = rows[down.start][across]
                else:
                    row[across] = [UNSAVED]
        yield name, rows


def _text(value: object) -> str:
    whole = isinstance(value, float)  # The label 10 is stored as 10.0.
    return str(value).removesuffix(".0") if whole else str(getattr(value, "value", value))


def _marks(data: bytes, archive: ZipFile | None, name: str) -> Marks:
    if archive is None:
        return _xls_marks(data, name)
    return (_ods_marks if "content.xml" in archive.namelist() else _xlsx_marks)(archive, name)


def _xlsx_marks(archive: ZipFile, name: str) -> Marks:
    from openpyxl.utils import range_boundaries

    sheets = fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    link = next(v for s in sheets if s.get("name") == name for k, v in s.items() if "}id" in k)
    links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(e.attrib["Target"] for e in links if e.get("Id") == link)
    row = 0
    for _, e in iterparse(archive.open(target[1:] if target[0] == "/" else f"xl/{target}")):
        tag, hidden = e.tag.rpartition("}")[2], e.get("hidden") in ("1", "true")
        unsaved = tag == "c" and e.find("{*}f") is not None and not e.findtext("{*}v")
        if tag == "mergeCell" or (unsaved and e.get("t") != "str"):
            left, top, _, bottom = range_boundaries(e.get("ref") or e.attrib["r"])
            yield UNSAVED if unsaved else MERGED, slice(top - 1, bottom), slice(left - 1, left)
        elif tag == "col" and hidden:
            yield HIDDEN, ALL, slice(int(e.attrib["min"]) - 1, int(e.attrib["max"]))
        elif tag == "row":
            row = int(e.get("r", row + 1))
            yield from [(HIDDEN, slice(row - 1, row), ALL)] * hidden
            if last := [cell.get("r", "A1") for cell in e if len(cell)][-1:]:
                yield FILLED, slice(row), slice(range_boundaries(last[0])[0])
            e.clear()


def _ods_marks(archive: ZipFile, name: str) -> Marks:
    tables = fromstring(archive.read("content.xml")).iter(f"{_ODS}table")
    row = column = 0
    for e in next(table for table in tables if table.get(f"{_ODS}name") == name).iter():
        tag, hidden = e.tag.removeprefix(_ODS), e.get(f"{_ODS}visibility", "visible") != "visible"
        if tag == "table-row":
            top, column, row = row, 0, row + int(e.get(f"{_ODS}number-rows-repeated", 1))
            yield from [(HIDDEN, slice(top, row), ALL)] * hidden
        elif tag in ("table-column", "table-cell", "covered-table-cell"):
            left, column = column, column + int(e.get(f"{_ODS}number-columns-repeated", 1))
            yield from [(HIDDEN, ALL, slice(left, column))] * hidden
            if len(e):
                yield FILLED, slice(row), slice(column)
            if (span := int(e.get(f"{_ODS}number-rows-spanned", 1))) > 1:
                yield MERGED, slice(top, top + span), slice(left, left + 1)
            if e.get(f"{_ODS}formula") and not any("value-type" in key for key in e.attrib):
                yield UNSAVED, slice(top, row), slice(left, left + 1)


def _xls_marks(data: bytes, name: str) -> Marks:
    from xlrd import open_workbook

    book = open_workbook(
        None, io.StringIO(), file_contents=data, formatting_info=True, ragged_rows=True
    )
    sheet = book.sheet_by_name(name)
    yield from ((HIDDEN, slice(i, i + 1), ALL) for i, r in sheet.rowinfo_map.items() if r.hidden)
    yield from ((HIDDEN, ALL, slice(i, i + 1)) for i, c in sheet.colinfo_map.items() if c.hidden)
    yield from ((MERGED, slice(a, b), slice(c, c + 1)) for a, b, c, _ in sheet.merged_cells)
