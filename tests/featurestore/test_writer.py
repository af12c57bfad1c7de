import json
import os
from datetime import datetime, timedelta, timezone

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fx.featurestore import merging
from fx.schemas import FRAMES
from fx.schemas.exceptions import FxError
from tests.featurestore.sample import (
    POINTS,
    SPEEDS,
    bare,
    batch,
    expected,
    fill,
    in_order,
    parts,
    process,
    put,
    put_error,
)


@pytest.mark.parametrize("table", [SPEEDS, POINTS], ids=lambda table: table.name)
def test_bare_readers_see_what_a_query_sees(store, table):
    names = ["001", "--a.mp4", "é/it's [1].jpg"]
    fill(store, *names, "pruned")
    fill(store, "no rows", count=0)
    fill(store, "001", version=2)
    fill(store, "001", corpus="other")
    store.prune("clips", ["pruned"])
    truth = expected(table, dict.fromkeys(names, 1) | {"001": 2}) + expected(table, {"001": 1}, "other")
    folder = store.path / table.name
    for rows in (
        store.query(f"from {table.name}"),
        pq.read_table(folder),
        pa.Table.from_pandas(pd.read_parquet(folder)),
        pl.read_parquet(folder).to_arrow(),
        duckdb.sql(f"from '{folder}/**/*.parquet'").to_arrow_table(),
    ):
        assert in_order(rows.to_pylist()) == truth


def test_items_without_rows_count_as_done(store):
    with store.writer("clips", {}) as writer:
        writer.put("a", "hash", {SPEEDS: []})
    assert store.contents("clips", "speeds") == {"a": "hash"}
    assert store.contents("clips", "points") == {}
    assert store.query("from speeds").num_rows == 0


def test_nothing_shows_before_the_commit(store):
    with store.writer("clips", {}) as writer:
        put(writer, "a")
        assert store.contents("clips", "speeds") == {}
        writer.commit()
        assert store.contents("clips", "speeds") == {"a": "v1"}


def test_the_latest_put_wins_table_by_table(store):
    with store.writer("clips", {}) as writer:
        put(writer, "a", count=5)
        put(writer, "a", version=2, tables=[SPEEDS])
    assert bare(store, "speeds") == expected(SPEEDS, {"a": 2})
    assert bare(store, "points") == expected(POINTS, {"a": 1}, count=5)


def test_a_success_clears_its_error_and_no_other(store):
    with store.writer("clips", {}) as writer:
        put_error(writer, "a")
        put_error(writer, "b")
        writer.commit()
        put_error(writer, "c")
        put(writer, "c")
        put(writer, "a")
    assert [row["item"] for row in bare(store, "errors")] == ["b"]
    untouched = parts(store, "errors")
    fill(store, "d")
    assert parts(store, "errors") == untouched
    store.prune("clips", ["b"])
    assert not (store.path / "errors").exists()


@pytest.mark.parametrize("count", [2, 500_000], ids=["buffered", "streamed"])
def test_ctrl_c_keeps_finished_items_and_no_half_of_one(store, count):
    def interrupted():
        yield from [batch(POINTS, "b", 2, min(count, 1000))] * (count // 1000 + 1)
        raise KeyboardInterrupt

    fill(store, "b")
    with pytest.raises(KeyboardInterrupt), store.writer("clips", {}) as writer:
        put(writer, "a")
        writer.put("b", "v2", {SPEEDS: [batch(SPEEDS, "b", 2)], POINTS: interrupted()})
    for table in (SPEEDS, POINTS):
        assert bare(store, table.name) == expected(table, {"a": 1, "b": 1})


def test_a_long_item_is_streamed_in_bounded_memory(store):
    thousand = batch(POINTS, "long", count=1000)
    start, peak = pa.total_allocated_bytes(), 0

    def batches():
        nonlocal peak
        for _ in range(4000):
            peak = max(peak, pa.total_allocated_bytes() - start)
            yield thousand

    with store.writer("clips", {}) as writer:
        writer.put("long", "v1", {POINTS: batches()})
        put(writer, "short")
    assert peak < thousand.nbytes * 4000 / 4
    counts = store.query("select item, count(*) as rows from points group by item order by item").to_pydict()
    assert counts == {"item": ["long", "short"], "rows": [4_000_000, 2]}


def test_batches_are_not_read_after_put_returns(store):
    memory = bytearray(batch(SPEEDS, "a").serialize())
    with store.writer("clips", {}) as writer:
        writer.put("a", "v1", {SPEEDS: [pa.ipc.read_record_batch(pa.py_buffer(memory), SPEEDS.arrow)]})
        memory[:] = bytes(len(memory))
    assert bare(store, "speeds") == expected(SPEEDS, {"a": 1})


def test_too_much_pending_is_committed(store, monkeypatch):
    monkeypatch.setattr("fx.featurestore.writer.MAX_PENDING_BYTES", 20_000)
    with store.writer("clips", {}) as writer:
        for index in range(20):
            put(writer, str(index))
        assert len(store.contents("clips", "speeds")) >= 15


def test_items_are_taken_out_across_row_groups(store, monkeypatch):
    monkeypatch.setattr("fx.featurestore.parquet.ROW_GROUP_ROWS", 4)
    fill(store, *"abcdefg", count=9)
    assert pq.read_metadata(parts(store, "speeds")[0]).num_row_groups > 7
    store.prune("clips", ["a", "c", "d", "g", "unknown"])
    assert bare(store, "speeds") == expected(SPEEDS, dict.fromkeys("bef", 1), count=9)


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({SPEEDS: [batch(POINTS, "a")]}, "do not have the columns"),
        ({SPEEDS: [pa.concat_batches([batch(SPEEDS, item) for item in "aba"])]}, "name another item"),
        ({FRAMES: []}, "has no recipe"),
    ],
)
def test_rows_that_would_spoil_a_table_are_refused(store, tables, message):
    with store.writer("clips", {}) as writer, pytest.raises(FxError, match=message):
        writer.put("a", "v1", {POINTS: [batch(POINTS, "a")], **tables})
    assert bare(store, "points") == []


def test_a_run_has_one_row(store):
    started = datetime(2030, 1, 2, 5, 0, 0, 7, tzinfo=timezone(timedelta(hours=2)))
    for run in ("first", "second"):
        with store.writer("clips", {}) as writer:
            writer.record_run({"run": run, "started": started})
            assert store.contents("clips", "runs").keys() >= {run}
            writer.record_run({"run": run, "started": started, "features": ["faces"], "done": 3})
    assert store.query("select run, started, features, done from runs order by run").to_pylist() == [
        {"run": run, "started": datetime(2030, 1, 2, 3, 0, 0, 7), "features": ["faces"], "done": 3}
        for run in ("first", "second")
    ]


def test_a_merged_footer_says_how_each_item_was_made(store):
    for index in range(merging.FAN_IN):
        with store.writer("clips", {"run": f"run{index}"}) as writer:
            put(writer, f"item{index}")
    [part] = parts(store, "speeds")
    metadata = pq.read_metadata(part)
    footer = {key.decode(): json.loads(text) for key, text in metadata.metadata.items() if key.startswith(b"fx.")}
    assert (footer["fx.format"], footer["fx.recipe"]) == (1, {"version": 1})
    assert {item: (mark, rows, footer["fx.provenance"][run]) for item, mark, rows, run in footer["fx.items"]} == {
        f"item{index}": ("v1", 2, {"run": f"run{index}"}) for index in range(merging.FAN_IN)
    }
    assert metadata.row_group(0).column(0).compression == "ZSTD"
    assert pq.read_schema(part).field("speed").metadata[b"unit"] == b"m/s"


@pytest.mark.parametrize(("commits", "items_each"), [(10_000, 1), (2000, 500), (20_000, 50)])
def test_merging_leaves_few_files_for_little_work(commits, items_each):
    sizes, rewritten = {}, 0
    for commit in range(commits):
        sizes[commit] = items_each
        while group := merging.next_merge({key: merging.fullness(5000 + 600 * n, n) for key, n in sizes.items()}):
            merged = sum(sizes.pop(key) for key in group)
            sizes[group[0]] = merged
            rewritten += merged
    assert len(sizes) < 130
    assert max(sizes.values()) < 2 * merging.FULL_ITEMS
    assert rewritten < 6 * commits * items_each


def test_a_damaged_or_foreign_part_is_named(store):
    fill(store, "a")
    [part] = parts(store, "speeds")
    os.truncate(part, 100)
    for read in (lambda: store.contents("clips", "speeds"), lambda: store.query("from speeds")):
        with pytest.raises(FxError, match=part.name):
            read()
    pq.write_table(pa.table({"a": [1]}), part)
    with pytest.raises(FxError, match="not written by fx"):
        store.contents("clips", "speeds")
    part.unlink()
    fill(store, "a")
    assert bare(store, "speeds") == expected(SPEEDS, {"a": 1})


def test_checking_for_work_imports_no_heavy_library(store):
    fill(store, "a")
    code = """
store.declare("clips", RECIPES), store.contents("clips", "speeds"), store.corpora(), store.file_stamps("clips")
with store.writer("clips", {}) as writer:
    writer.record_run({"run": "r"})
print({"duckdb", "pandas", "pyarrow.dataset"} & sys.modules.keys())
"""
    with process(code, store.path) as child:
        assert child.stdout.read() == "set()\n"
