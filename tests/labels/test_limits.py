import zipfile
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fx.featurestore import sheet_files
from fx.featurestore.spreadsheets import read_sheet
from fx.schemas.exceptions import UsageError


def long_text():
    with Path("a.csv").open("wb") as file:
        file.truncate(sheet_files.MAX_BYTES + 1)


def wide_header():
    Path("a.csv").write_text("file," + "x," * 10_000 + "\n" + "a\n" * 3000)


def far_cell():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save("a.xlsx")


def far_cell_in_open_document():
    cell = '<table:table-cell office:value-type="float" office:value="1" table:number-columns-repeated="16000"/>'
    with zipfile.ZipFile("a.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr(
            "content.xml",
            f'<table:table table:name="a"><table:table-row table:number-rows-repeated="1000000">{cell}'
            "</table:table-row></table:table>",
        )


def shared_text():
    with zipfile.ZipFile("a.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/sharedStrings.xml", f"<sst><si><t>{'x' * 10**6}</t></si></sst>")
        book.writestr("xl/worksheets/sheet1.xml", '<c r="A1" t="s"><v>0</v></c>' * 300)


def many_rows():
    pq.write_table(pa.table({"x": pa.nulls(sheet_files.MAX_CELLS + 1, pa.int8())}), "a.parquet")


def repeated_text():
    pq.write_table(pa.table({"x": pa.DictionaryArray.from_arrays([0] * 300, ["x" * 10**6])}), "a.parquet")


@pytest.mark.parametrize(
    "write", [long_text, wide_header, far_cell, far_cell_in_open_document, shared_text, many_rows, repeated_text]
)
def test_what_is_or_would_become_too_large_is_refused(write):
    write()
    with pytest.raises(UsageError, match="past the limit of"):
        read_sheet(next(Path().glob("a.*")), ["file"])


def test_a_far_cell_that_only_has_a_format_does_not_count():
    book = openpyxl.Workbook()
    book.active.append(["file", "x"])
    book.active["XFD1048576"].number_format = "0.00"
    book.save("a.xlsx")
    assert read_sheet(Path("a.xlsx")).header == ["file", "x"]


def test_a_workbook_is_measured_unpacked(monkeypatch):
    monkeypatch.setattr(sheet_files, "MAX_BYTES", 10**6)
    with zipfile.ZipFile("a.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/worksheets/sheet1.xml", " " * (10**6 + 1))
    with pytest.raises(UsageError, match="past the limit of 1 MB"):
        read_sheet(Path("a.xlsx"))
