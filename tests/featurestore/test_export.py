import json
import shutil
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pytest

from fx.schemas.exceptions import FxError, UsageError
from tests.featurestore.sample import POINTS, SPEEDS, expected, files, fill, in_order, new_store

PAPERS = ("README.md", "SHA256SUMS", "codebook.csv", "models.csv", "provenance.json")


@pytest.fixture
def store(store):
    fill(store, "a", "--b")
    fill(store, "c", corpus="other")
    return store


def test_a_folder_stands_alone(store):
    store.export("deep/out")
    shutil.rmtree(store.path)
    assert sorted(path.name for path in Path("deep/out").iterdir()) == sorted([*PAPERS, "points", "speeds"])
    truth = expected(SPEEDS, {"a": 1, "--b": 1}) + expected(SPEEDS, {"c": 1}, "other")
    assert in_order(pl.read_parquet("deep/out/speeds").to_dicts()) == truth
    assert pd.read_csv("deep/out/codebook.csv").set_index("column").loc["speed", "unit"] == "m/s"


def test_a_corpus_and_tables_can_be_chosen(store):
    Path("out").mkdir()
    store.export("out", corpus="other", tables=["points", "faces"])
    assert pq.read_table("out/points").to_pylist() == expected(POINTS, {"c": 1}, "other")
    assert pq.read_table("out/faces").num_rows == 0
    assert not Path("out/speeds").exists()


def test_a_flat_parquet_file_keeps_the_codebook_and_the_recipes(store):
    table = pq.read_table(store.export("out.parquet", corpus="other", tables=["points"]))
    assert table.to_pylist() == expected(POINTS, {"c": 1}, "other")
    assert table.schema.field("xy").metadata[b"unit"] == b"px"
    assert json.loads(table.schema.metadata[b"fx.recipes"]) == {"other": {"version": 1}}


def test_a_flat_csv_has_numbered_columns_and_joins_back(store):
    frame = pd.read_csv(store.export("out.csv", tables=["points"]))
    assert list(frame) == ["corpus", "item", "n", "version", "xy_1", "xy_2"]
    assert frame["xy_1"].tolist() == frame["n"].tolist()
    assert store.query("from points join 'out.csv' using (corpus, item, n)").num_rows == 6


def test_a_query_sees_only_the_chosen_corpus(store):
    store.export("out", corpus="other", query="select distinct item from speeds")
    assert pq.read_table("out/query.parquet").to_pylist() == [{"item": "c"}]


@pytest.mark.parametrize(
    ("dest", "options", "error", "message"),
    [
        ("mine.csv", {"tables": ["speeds"]}, FxError, "already exists"),
        ("media", {}, FxError, "already exists"),
        ("store/speeds/corpus=clips/x.parquet", {"tables": ["speeds"]}, FxError, "inside the store"),
        ("link/out", {}, FxError, "inside the store"),
        ("out", {"corpus": "nope"}, FxError, "no corpus 'nope'"),
        ("out", {"tables": ["nope"]}, UsageError, "no table 'nope'"),
        ("out", {"tables": []}, UsageError, "names no table"),
        ("out", {"tables": ["speeds"], "query": "select 1"}, UsageError, "not both"),
        ("out.csv", {"tables": ["speeds", "points"]}, UsageError, "can hold one table"),
        ("out.xlsx", {}, UsageError, r"not to \.xlsx"),
        ("scheme://place", {}, UsageError, "local paths"),
        ("s3://bucket", {}, UsageError, "s3://BUCKET/NAME"),
        ("out.csv", {"corpus": "other"}, FxError, "nothing to export"),
        ("out", {"query": "select if(i < 900000, i, error('late')) from range(999999) t(i)"}, FxError, "late"),
        ("out.csv", {"query": "select if(i < 900000, i, error('late')) from range(999999) t(i)"}, FxError, "late"),
    ],
)
def test_a_failed_export_leaves_no_trace(store, tmp_path, dest, options, error, message):
    Path("mine.csv").write_text("precious")
    Path("link").symlink_to(store.path)
    before = files(tmp_path), sorted(tmp_path.iterdir())
    with pytest.raises(error, match=message):
        store.export(dest, **options)
    assert (files(tmp_path), sorted(tmp_path.iterdir())) == before


def test_an_empty_store_has_nothing_to_export(tmp_path):
    with pytest.raises(FxError, match="nothing to export"):
        new_store(tmp_path / "empty", "clips").export("out")
