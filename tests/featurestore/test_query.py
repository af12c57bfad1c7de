from pathlib import Path

import pyarrow as pa
import pytest

from fx.featurestore.views import VIEWS
from fx.schemas import LANDMARKS, TABLES
from fx.schemas.exceptions import FxError, UsageError
from tests.featurestore.sample import SPEEDS, expected, files, fill, new_store


def test_tables_join_and_parameters_stay_text(store):
    fill(store, "a", "x' or '1'='1")
    sql = "select item, speed, xy from Speeds join points using (corpus, item, n) where item = {} and n = 1"
    truth = [{"item": "x' or '1'='1", "speed": 0.25, "xy": [1, 1]}]
    assert store.query(sql.format("?"), ["x' or '1'='1"]).to_pylist() == truth
    assert store.query(sql.format("$name"), {"name": "x' or '1'='1"}).to_pylist() == truth


def test_a_table_has_the_same_columns_with_and_without_rows(store):
    empty = store.query("from landmarks")
    store.declare("clips", {LANDMARKS: {}})
    with store.writer("clips", {}) as writer:
        writer.put("a", "", {LANDMARKS: [pa.RecordBatch.from_pylist([{"item": "a"}], LANDMARKS.arrow)]})
    stored = store.query("from landmarks")
    assert (empty.num_rows, stored.num_rows) == (0, 1)
    assert empty.schema == stored.schema == LANDMARKS.arrow.insert(0, pa.field("corpus", pa.string()))


@pytest.mark.parametrize("sql", ["show tables", "select table_name from information_schema.tables"])
def test_every_table_is_listed(store, sql):
    assert set(store.query(sql)[0].to_pylist()) == {*TABLES, *VIEWS, "speeds", "points"}


@pytest.mark.parametrize(
    "sql",
    [
        "describe speeds",
        "summarize speeds",
        "explain analyze select * from speeds",
        "pivot speeds on n using sum(speed)",
        "-- copy it\n(select 'é copy' as \"copy\" from speeds);",
        "with a as (from speeds) select * from a",
    ],
)
def test_statements_that_read_are_run(store, sql):
    fill(store, "a")
    assert store.query(sql).num_rows > 0


@pytest.mark.parametrize(
    "sql",
    [
        "copy speeds to 'out.csv'",
        "with a as (select 'éééé'), b as (COPY (select 1) to 'out.csv') select 1",
        "explain analyze copy speeds to 'out.csv'",
        "explain analyze create table out as select 1",
        "select 1; copy speeds to 'out.csv'",
        "attach 'out.db'",
        "set temp_directory = 'out'",
        "delete from speeds",
        "with a as (select 1) delete from speeds",
        "drop view speeds",
        "from \"enable_logging\"(storage = 'file', storage_path = 'out')",
        "from query /* */ ('from enable_' || 'logging(storage = ''file'', storage_path = ''out'')')",
        "export database 'out'",
        "pragma enable_profiling",
        "",
    ],
)
def test_statements_that_write_are_refused(store, tmp_path, sql):
    fill(store, "a")
    before = files(tmp_path)
    with pytest.raises(FxError, match=r"can only read|one SQL statement"):
        store.query(sql)
    assert files(tmp_path) == before


def test_duckdb_fetches_no_extensions(store):
    settings = store.query("select value from duckdb_settings() where name like 'auto%_known_extensions'")
    assert settings["value"].to_pylist() == ["false", "false"]
    with pytest.raises(FxError, match="can only read"):
        store.query("install 'no-such-file.duckdb_extension'")


def test_a_users_csv_can_be_joined(store):
    fill(store, "a", "b")
    Path("groups.csv").write_text("item,condition\nb,control\n")
    result = store.query("select distinct item, condition from speeds join read_csv('groups.csv') using (item)")
    assert result.to_pylist() == [{"item": "b", "condition": "control"}]


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("selec 1", "syntax error"),
        ("select sped from speeds", '(?s)"sped" not found.*speed'),
        ("from sped", "The tables are: items, .*speeds"),
        ("select ?", "(?i)parameter"),
        ("select '\udcff'", "UTF-8"),
        ("select if(i < 5000000, i, error('late')) from range(6000000) t(i)", "late"),
    ],
)
def test_mistakes_get_a_brief_message(store, sql, message):
    with pytest.raises(FxError, match=message) as failure:
        store.query(sql)
    assert len(str(failure.value).splitlines()) <= 2


@pytest.mark.parametrize("name", ['it\'s "é" 100%', "s[1]", "s*", "corpus=x/item=3"])
def test_any_folder_can_hold_a_store(tmp_path, name):
    fill(new_store(tmp_path / "s1", "clips"), "decoy")
    store = new_store(tmp_path / name, "clips")
    fill(store, "a")
    assert store.query("from speeds").to_pylist() == expected(SPEEDS, {"a": 1})


def test_a_read_only_store_can_be_queried_and_exported(store, read_only):
    fill(store, "a")
    read_only(store.path)
    assert store.query("from speeds").to_pylist() == expected(SPEEDS, {"a": 1})
    assert len(list(store.export("out").rglob("*.parquet"))) == 2


def test_the_codebook_covers_tables_from_other_packages(store):
    assert store.schema("points").to_pylist()[-1] == {
        "table": "points",
        "column": "xy",
        "type": "float32[2]",
        "unit": "px",
        "range": "",
        "meaning": "Where.",
    }
    assert store.schema("faces")["column"].to_pylist() == store.query("from faces").column_names
    assert all(store.schema()["meaning"].to_pylist())
    with pytest.raises(UsageError, match="The tables are"):
        store.schema("face")
