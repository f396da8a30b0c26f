import openpyxl
import pytest
import xlwt
from odf import opendocument, table, text

from catalog.tables import read_table, read_tables
from solvers.errors import EtcflowError

ROWS = [["T", "growth"], [25, 0.2], [None, 0.21], [30, 0.35], [37, 0.3]]


def xlsx(path, hidden_row=None, hidden_column=None):
    book = openpyxl.Workbook()
    for row in ROWS:
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    if hidden_row:
        book.active.row_dimensions[hidden_row + 1].hidden = True
    if hidden_column:
        book.active.column_dimensions["AB"[hidden_column]].hidden = True
    book.save(path)
    return book


def xls(path, hidden_row=None, hidden_column=None):
    book = xlwt.Workbook()
    sheet = book.add_sheet("s", cell_overwrite_ok=True)
    for i, row in enumerate(ROWS):
        sheet.row(i).hidden = i == hidden_row
        for j, value in enumerate(row):
            sheet.col(j).hidden = j == hidden_column
            sheet.write(i, j, value)
    sheet.write_merge(1, 2, 0, 0, 25)
    book.save(path)


def ods(path, hidden_row=None, hidden_column=None):
    book, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="s")
    shown = {True: "collapse", False: "visible"}
    for j in range(2):
        sheet.addElement(table.TableColumn(visibility=shown[j == hidden_column]))
    for i, row in enumerate(ROWS):
        line = table.TableRow(visibility=shown[i == hidden_row])
        for value in row:
            cell = table.CoveredTableCell()
            if isinstance(value, str):
                cell = table.TableCell(valuetype="string")
                cell.addElement(text.P(text=value))
            elif value:
                cell = table.TableCell(
                    valuetype="float", value=value, numberrowsspanned=1 + (value == 25)
                )
            line.addElement(cell)
        sheet.addElement(line)
    book.spreadsheet.addElement(sheet)
    book.save(str(path))


@pytest.fixture(params=[xlsx, xls, ods])
def saved(request, tmp_path):
    def saved(**hidden):
        request.param(path := tmp_path / f"b.{request.param.__name__}", **hidden)
        return read_table(path, ["T"])

    return saved


def test_a_merged_cell_counts_for_each_of_its_rows(saved):
    read = saved()
    assert read.require("T").numbers().tolist() == [25, 25, 30, 37]
    assert read.require("growth").numbers().tolist() == [0.2, 0.21, 0.35, 0.3]


def test_a_hidden_row_is_named(saved):
    with pytest.raises(EtcflowError, match=r"row 4, 'growth'.*hidden row"):
        saved(hidden_row=3).require("growth").numbers()


def test_a_hidden_column_matters_only_if_it_is_read(saved):
    read = saved(hidden_column=1)
    assert read.require("T").numbers().tolist() == [25, 25, 30, 37]
    with pytest.raises(EtcflowError, match="hidden row or column"):
        read.require("growth").numbers()


@pytest.mark.parametrize(
    ("cell", "message"), [("=LN(2)/2", "formula with no saved value"), ("#DIV/0!", "not a number")]
)
def test_a_cell_without_a_value_is_no_gap(tmp_path, cell, message):
    book = xlsx(path := tmp_path / "b.xlsx")
    book.active["B4"] = cell
    book.save(path)
    with pytest.raises(EtcflowError, match=f"row 4.*{message}"):
        read_table(path, ["T"]).require("growth").numbers()


def test_styles_on_an_empty_sheet_are_no_cells(tmp_path):
    book = xlsx(path := tmp_path / "b.xlsx")
    empty = book.create_sheet("raw")
    for row in range(1, 400):
        empty.cell(row, 16_384).number_format = "0.00"
    book.save(path)
    assert len(read_table(path, ["T"]).rows) == 4


def test_a_stray_cell_far_away_is_refused_before_it_fills_memory(tmp_path):
    book = xlsx(path := tmp_path / "b.xlsx")
    book.active["BZ1000000"] = 1
    book.save(path)
    with pytest.raises(EtcflowError, match="spans more than 5,000,000 cells"):
        read_table(path, ["T"])


def test_each_sheet_keeps_its_name(tmp_path):
    book = xlsx(path := tmp_path / "b.xlsx")
    book.copy_worksheet(book.active).title = "mutant"
    book.save(path)
    assert [read.sheet for read in read_tables(path, ["T"])] == ["Sheet", "mutant"]
