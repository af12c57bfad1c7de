import csv
import io
import json
import re

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fx.featurestore.formats import Format, write_rows
from fx.schemas.exceptions import FxError


class Terminal(io.BytesIO):
    def isatty(self):
        return True


def written(rows, format, sink=io.BytesIO):
    table = duckdb.sql(rows).to_arrow_table() if isinstance(rows, str) else rows
    buffer = sink()
    write_rows(table.to_reader(max_chunksize=7), format, buffer)
    return buffer.getvalue() if format is Format.PARQUET else buffer.getvalue().decode()


def csv_rows(rows):
    return list(csv.reader(io.StringIO(written(rows, Format.CSV), newline="")))


ALL_KINDS = """
    select 0.1::float as f, 'nan'::double as nan, sum(2) as total, 1.50 as exact, null as nothing, true as yes,
        timestamp '2030-01-02 03:04:05' as instant, date '20000-01-01' as far, interval 90 seconds as span,
        [0.1, null]::float[] as list, {'a': [1]} as struct, 'é'::enum('é') as choice, 'ab'::blob as bytes
"""


def test_json_is_strict_and_keeps_numbers_numbers():
    assert json.loads(written(ALL_KINDS, Format.JSON), parse_constant=pytest.fail) == [
        {
            **{"f": 0.1, "nan": None, "total": 2, "exact": 1.5, "nothing": None, "yes": True},
            **{"instant": "2030-01-02T03:04:05", "far": "20000-01-01", "span": "P0M0DT90S"},
            **{"list": [0.1, None], "struct": {"a": [1]}, "choice": "é", "bytes": "6162"},
        }
    ]


def test_csv_holds_every_kind_of_value():
    row = dict(zip(*csv_rows(ALL_KINDS), strict=True))
    assert (row["f"], row["total"], row["nothing"], row["yes"], row["choice"]) == ("0.1", "2", "", "true", "é")
    assert (json.loads(row["list"]), json.loads(row["struct"])) == ([0.1, None], {"a": [1]})


def test_a_missing_list_is_missing_in_each_of_its_columns():
    table = pa.table({"xs": pa.array([[1, 2], None] * 5, pa.list_(pa.float32(), 2))})
    assert csv_rows(table) == [["xs_1", "xs_2"], *[["1", "2"], ["", ""]] * 5]
    with pytest.raises(FxError, match="Rename one"):
        csv_rows(table.append_column("xs_1", [range(10)]))


def test_formulas_stay_text_and_plain_names_stay_as_they_are():
    formulas = ["=1+1", "@SUM(A1)", "+cmd|' /C calc'!A0", "-2+3", "-a\n(b)", "\t=1", "\r=1", "'=already"]
    plain = ["--Ymqs.001.mp4", "-6ot/a b_c.jpg", "-5", "a=b", "'quoted'", 'say "é", twice\n']
    header, *rows = csv_rows(pa.table({"=name": formulas + plain, "n": [-1] * len(formulas + plain)}))
    assert header == ["'=name", "n"]
    assert rows == [[f"'{text}", "-1"] for text in formulas] + [[text, "-1"] for text in plain]
    assert [re.sub(r"^'('*[-=+@\t\r])", r"\1", text) for text, _ in rows] == formulas + plain


def test_a_type_that_parquet_lacks_is_refused():
    with pytest.raises(FxError, match="Cast it"):
        written("select interval 1 day", Format.PARQUET)


def test_an_empty_result_keeps_its_columns():
    sql = "select 1 as a where false"
    assert csv_rows(sql) == [["a"]]
    assert json.loads(written(sql, Format.JSON)) == []
    assert written(sql, Format.TABLE) == "a\n-\n"
    assert pq.read_table(io.BytesIO(written(sql, Format.PARQUET))).column_names == ["a"]


def test_columns_of_one_name_are_all_kept():
    table = pa.table([[1], [2], [3]], names=["a", "a", "a_1"])
    truth = [{"a": 1, "a_2": 2, "a_1": 3}]
    assert json.loads(written(table, Format.JSON)) == truth
    assert pq.read_table(io.BytesIO(written(table, Format.PARQUET))).to_pylist() == truth


def test_text_is_aligned_and_literal():
    table = pa.table({"item": ["[red]a[/b]", "動画", "\x1b[2J\n", None], "n": [1, 200, None, 4]})
    assert written(table, Format.TABLE).splitlines() == [
        "item           n",
        "----------  ----",
        "[red]a[/b]     1",
        "動画         200",
        r"\x1b[2J\n   NULL",
        "NULL           4",
    ]


def test_text_gives_a_float32_its_shortest_digits():
    sql = "from (values (0.1::float, [0.1, null]::float[2]), (-2, null), (null, [1, 2])) t(f, list)"
    assert written(sql, Format.TABLE).splitlines()[2:] == [" 0.1  [0.1, null]", "-2.0  NULL", "NULL  [1, 2]"]


def test_text_cuts_no_row_and_no_value():
    values = [*map(str, range(3000)), "x" * 500]
    assert written(pa.table({"a": values}), Format.TABLE).splitlines()[2:] == values


def test_a_narrow_terminal_gets_a_line_for_each_value(monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    table = pa.table({"item": ["x" * 30], "n": [1]})
    assert written(table, Format.TABLE, Terminal).splitlines() == ["-- row 1 --", f"item  {'x' * 30}", "n     1"]
    assert len(written(table, Format.TABLE).splitlines()[2]) == 33
