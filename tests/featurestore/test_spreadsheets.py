import csv
import math
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fx.featurestore.spreadsheets import read_sheet
from fx.schemas.exceptions import UsageError

PLAIN = "file,mean age,note\n001,20.5,né\n002,,\n003,7,x\n"
FORMS = {
    "plain": PLAIN,
    "windows": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "old mac": PLAIN.replace("\n", "\r"),
    "tabs": PLAIN.replace(",", "\t"),
    "semicolons and decimal commas": PLAIN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": PLAIN.replace("20.5", '"20,5"'),
    "separator line": "sep=;\n" + PLAIN.replace(",", ";"),
    "title": "Study 2, wave 1; final\nExported today\n\n" + PLAIN.replace(",", ";"),
    "padded title": "Study 2,,\n,,\n" + PLAIN,
    "empty rows and columns": PLAIN.replace("\n", ",,\n,,,,\n\n"),
    "spaces and case": PLAIN.replace(",", " , ").replace("file", "FILE").replace("mean age", "Mean_Age"),
    "missing as words, and short rows": PLAIN.replace("002,,", "002,NA"),
    "pasted together": PLAIN.replace("003", "file,mean age,note\n003"),
}


def saved(text):
    Path("labels.csv").write_bytes(text.encode())
    return Path("labels.csv")


def check_is_plain(sheet):
    assert sheet.texts("file") == ["001", "002", "003"]
    assert sheet.numbers("mean age") == pytest.approx([20.5, math.nan, 7], nan_ok=True)
    assert sheet.texts("note") == ["né", None, "x"]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("expected", [(), ("file", "mean age")])
def test_text_reads_the_same_however_it_was_saved(form, expected):
    check_is_plain(read_sheet(saved(FORMS[form]), expected))


def test_a_workbook_is_read_from_the_sheet_that_has_the_columns():
    book = openpyxl.Workbook()
    book.active.append(["About", "this file"])
    data = book.create_sheet()
    for row in ["Study 2"], [], ["file", "mean age", "note"], ["001", 20.5, "né"], ["002"], ["003", 7, "x"]:
        data.append([None, *row])
    book.save("labels.xlsx")
    sheet = read_sheet(Path("labels.xlsx"), ["file"])
    check_is_plain(sheet)
    assert "row 4:" in str(sheet.error(0, ""))


def test_parquet():
    columns = {"file": ["001", "002", "003"], "mean age": [20.5, math.nan, 7], "note": ["né", None, "x"]}
    pq.write_table(pa.table(columns), "labels.parquet")
    check_is_plain(read_sheet(Path("labels.parquet")))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.tuples(st.text("a0,;\t|\"'é\n"), st.floats(allow_nan=False, allow_infinity=False)), min_size=1),
    st.sampled_from(",;\t"),
)
def test_what_the_csv_module_writes_comes_back(rows, delimiter):
    rows = [(f"<{text}>", number) for text, number in rows]
    with Path("labels.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter).writerows([("text", "number"), *rows, ("<>", 0.5)])
    sheet = read_sheet(Path("labels.csv"), ["text", "number"])
    assert list(zip(sheet.texts("text"), sheet.numbers("number"), strict=True))[:-1] == rows


@pytest.mark.parametrize(
    "cells, numbers",
    [
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1.234", "0,5"], [1234, 0.5]),
        (["1,234", "0.5"], [1234, 0.5]),
        (["1 234,5", "\N{MINUS SIGN}2"], [1234.5, -2]),
        (["0,125", "1E3"], [0.125, 1000]),
    ],
)
def test_the_column_settles_its_decimal_mark(cells, numbers):
    assert read_sheet(saved("id;x\n" + "".join(f"a;{cell}\n" for cell in cells))).numbers("x") == numbers


@pytest.mark.parametrize(
    "text, reason",
    [
        ("id;x\na;2\n\nb;1,234\n", "row 4: x '1,234' could be a decimal or thousands"),
        ("id;x\na;1,5\nb;2.5\n", "row 3: x '2.5' has another decimal mark"),
        ("id,x\na,tall\n", "row 2: x 'tall' is not a number"),
        ("id,x\na,1\nb,2,5\nc,3\n", "row 3: there are more cells than columns"),
        ("id,x,X\na,1,2\n", "2 columns named 'x'"),
        ("id,y\na,1\n", "no column 'x'. Its columns are: id, y"),
        ("\n\n", "is empty"),
    ],
)
def test_what_is_unclear_is_refused_with_its_row(text, reason):
    with pytest.raises(UsageError, match=reason):
        read_sheet(saved(text)).numbers("x")


@pytest.mark.parametrize("name, reason", [("a.csv", "not UTF-8"), ("a.xlsx", "workbook"), ("a.parquet", "Parquet")])
def test_a_file_that_is_not_what_its_name_says_is_refused(name, reason):
    Path(name).write_bytes(PLAIN.encode("cp1252"))
    with pytest.raises(UsageError, match=reason):
        read_sheet(Path(name))
