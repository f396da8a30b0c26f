import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from catalog.tables import grids, read_table
from solvers.errors import EtcflowError

CLEAN = "id,Tm (°C),dCpt\n007,51.5,-6300\nMüller,1.225,\n"
SAVED = {
    "clean": CLEAN.encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old Mac line ends": CLEAN.replace("\n", "\r").encode(),
    "Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ",").encode(),
    "quoted decimal commas": 'id,Tm (°C),dCpt\n007,"51,5",-6300\nMüller,"1,225",\n'.encode(),
    "separator line": ("sep=;\n" + CLEAN.replace(",", ";")).encode(),
    "title and footnote": f"Table S1, Tm of proteins\n,,\n\n{CLEAN}\nFrom a notebook,,\n".encode(),
    "margins": ("\n,,,\n" + "".join(f", {line},\n" for line in CLEAN.splitlines())).encode(),
    "minus sign": CLEAN.replace("-", "−").encode(),
    "thousands": CLEAN.replace("-6300", '"-6,300"').encode(),
    "gap spelled out": CLEAN.replace("225,", "225,n.d.").encode(),
    "units in a row": CLEAN.replace(" (°C)", "").replace("\n007", "\n,°C,\n007").encode(),
    "units twice": CLEAN.replace("\n007", "\n,°C,-\n007").encode(),
    "a row of no units": CLEAN.replace("\n007", "\n,-,-\n007").encode(),
    "units in cells": CLEAN.replace(" (°C)", "").replace("5,", "5 °C,").encode(),
    "header repeated": CLEAN.replace("Mü", "id,Tm (°C),dCpt\nMü").encode(),
    "spaces": "id     Tm_C   dCpt\n007    51.5  -6300\nMüller 1.225  NA\n".encode(),
}


def assert_clean(table):
    assert table.require("ID").cells == ("007", "Müller")
    assert table.require("tm").numbers().tolist() == [51.5, 1.225]
    assert table.require("tm").unit == "°C"
    np.testing.assert_array_equal(table.require("dcpt").numbers(), [-6300, np.nan])


def read(folder, data, expect=("id",)):
    (folder / "t.csv").write_bytes(data if isinstance(data, bytes) else data.encode())
    return read_table(folder / "t.csv", expect)


@pytest.mark.parametrize("form", SAVED)
def test_text_as_people_save_it(tmp_path, form):
    assert_clean(read(tmp_path, SAVED[form]))


def test_a_row_that_groups_the_columns_is_not_the_header(tmp_path):
    assert_clean(read(tmp_path, f"Protein,Values,\n{CLEAN}", expect=()))


def workbook(path, sheets):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    for name in sheets:
        sheet = book.create_sheet(name)
        for row in (
            ["Title"],
            [],
            ["id", "Tm (°C)", "dCpt"],
            ["007", 51.5, -6300],
            ["Müller", 1.225],
        ):
            sheet.append(row)
    book.save(path)
    return path


def test_the_sheet_with_the_expected_header_is_found(tmp_path):
    table = read_table(workbook(tmp_path / "b.xlsx", ["data"]), ["id"])
    assert_clean(table)
    assert table.where(0).endswith("b.xlsx#data, row 4")


def test_two_fitting_sheets_need_a_name(tmp_path):
    path = workbook(tmp_path / "b.xlsx", ["wild type", "mutant"])
    with pytest.raises(EtcflowError, match=r"several sheets.*#mutant"):
        read_table(path, ["id"])
    assert_clean(read_table(f"{path}#mutant", ["id"]))


def test_parquet(tmp_path):
    frame = pd.DataFrame({"id": ["007", "Müller"], "Tm (°C)": [51.5, 1.225], "dCpt": [-6300, None]})
    frame.set_index("id").to_parquet(tmp_path / "t.parquet")
    assert_clean(read_table(tmp_path / "t.parquet"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("id,x\n", "no rows"),
        ("id,x\na,0,5\nb,1,5\n", "row 2 has 3 cells.*decimal comma"),
        ("id\tx\na\t1,234\n", "row 2, 'x': '1,234' may mean 1.234 or 1234"),
        ("id;x\na;0,5\nb;1.234\n", "row 3, 'x': '1.234' may mean"),
        ("id,x\na,1\n\nb,#DIV/0!\n", "row 4, 'x': '#DIV/0!' is not a number"),
        ("id,x\na,inf\n", "is not a number"),
        ("id,x\na,1_0\n", "is not a number"),
        ("id,x\na,0.3 ± 0.1\n", "column of its own"),
        ("id,x (h)\na,3 min\n", "is in min, but the column is in h"),
        ("id,x (h)\n,min\na,3\n", "is in h, but a row of units says min"),
        ("id,x,x\na,1,2\n", "repeated"),
        ('id,x,note\na,1,"open\nb,2,\n', "never closed"),
        ("id,y\na,1\n", "no column 'x'; it has 'id', 'y'"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0\0\0", "save it as CSV"),
        (b"PK\x03\x04 cut short", "not a readable .xlsx"),
    ],
)
def test_doubt_gives_a_message(tmp_path, text, message):
    with pytest.raises(EtcflowError, match=message):
        read(tmp_path, text).require("x").numbers()


def test_numbers_survive_any_locale(tmp_path):
    rng = np.random.default_rng(0)
    values = [0.5, *rng.normal(size=200) * 10.0 ** rng.integers(-9, 9, 200)]
    for delimiter, mark in (",.", ";,", "\t,", "\t.", ";."):
        rows = [f"a{delimiter}{float(value)!r}".replace(".", mark) for value in values]
        table = read(tmp_path, "\n".join([f"id{delimiter}x", *rows]))
        assert table.require("x").numbers().tolist() == values


def test_limits(tmp_path, monkeypatch):
    with open(tmp_path / "huge.csv", "wb") as file:
        file.truncate(grids.MAX_BYTES + 1)
    with pytest.raises(EtcflowError, match="limit for a table is 100 MB"):
        read_table(tmp_path / "huge.csv")
    monkeypatch.setattr(grids, "MAX_BYTES", 50_000)
    with zipfile.ZipFile(tmp_path / "b.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", " " * 60_000)
    with pytest.raises(EtcflowError, match="limit for a table"):
        read_table(tmp_path / "b.xlsx")
    with pytest.raises(EtcflowError, match="spans more than 5,000,000 cells"):
        read(tmp_path, "id,x" + "," * 5000 + "\n" + "a,1\n" * 1001)
