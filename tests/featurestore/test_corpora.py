import json
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fx.featurestore import Corpus, Store, corpus_name_for
from fx.featurestore.names import check_corpus_name
from fx.schemas import ITEMS
from fx.schemas.exceptions import FxError, UsageError
from tests.featurestore.sample import SPEEDS, bare, expected, files, fill, new_store

GUESSED = ["null", "NULL", "inf", "Infinity", "nan", "NaN", "true", "False", "epoch", "2024", "1e5", "2024-01-02"]


def test_the_path_comes_from_the_argument_then_the_environment(tmp_path, monkeypatch):
    assert Store().path == tmp_path / "fx-store"
    monkeypatch.setenv("FX_STORE", "elsewhere")
    assert Store().path == tmp_path / "elsewhere"
    assert Store("given").path == tmp_path / "given"


def test_reading_a_missing_store_says_so_and_creates_nothing(tmp_path):
    store = Store()
    for read in (store.corpora, lambda: store.query("select 1"), lambda: store.remove_corpus("a")):
        with pytest.raises(FxError, match="no fx store at"):
            read()
    with pytest.raises(FxError, match="does not exist"):
        store.add_corpus("a", "missing")
    assert store.find_corpus(".") is None
    assert "faces" in store.schema()["table"].to_pylist()
    assert list(tmp_path.iterdir()) == []


def test_a_folder_of_other_things_is_not_taken_over(tmp_path):
    (tmp_path / "faces").mkdir()
    with pytest.raises(FxError, match="neither an fx store nor an empty folder"):
        Store(tmp_path).add_corpus("a", tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["faces"]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"format": 7, "novelty": 1}, "format version 7"),
        ({"corpora": 3}, "damaged"),
        ({"removed": ["../media/a.mp4"]}, "outside the store"),
    ],
)
def test_a_catalog_that_cannot_be_trusted_is_refused(store, edit, message):
    catalog = store.path / "_fx/catalog.json"
    catalog.write_text(json.dumps(json.loads(catalog.read_text()) | edit))
    before = files(store.path)
    for use in (lambda: store.query("select 1"), lambda: store.add_corpus("new", "."), store.schema):
        with pytest.raises(FxError, match=message):
            use()
    assert files(store.path) == before


def test_a_name_is_bound_to_one_folder(store, tmp_path):
    clips = Corpus("clips", tmp_path / "media/clips")
    Path("link").symlink_to(clips.folder)
    assert store.add_corpus("clips", "link") == store.corpus("clips") == store.find_corpus(Path("link")) == clips
    assert store.find_corpus(tmp_path) is None
    with pytest.raises(FxError, match="fx corpus move clips"):
        store.add_corpus("clips", "media")
    with pytest.raises(FxError, match="cannot tell 'Clips'"):
        store.add_corpus("Clips", "media")
    with pytest.raises(FxError, match="It has: clips, other"):
        store.corpus("clip")


def test_the_listing_counts_items(store, tmp_path):
    store.declare("clips", {ITEMS: {}})
    with store.writer("clips", {}) as writer:
        for item in "abc":
            writer.put(item, "", {ITEMS: [pa.RecordBatch.from_pylist([{"item": item}], ITEMS.arrow)]})
    assert store.corpora().to_pylist() == [
        {"name": "clips", "folder": str(tmp_path / "media/clips"), "items": 3},
        {"name": "other", "folder": str(tmp_path / "media/other"), "items": 0},
    ]


def test_moving_keeps_the_rows(store, tmp_path):
    fill(store, "a")
    Path("media/clips").rename("moved")
    store.move_corpus("clips", "moved")
    assert store.corpus("clips").folder == tmp_path / "moved"
    assert store.contents("clips", "speeds") == {"a": "v1"}


def test_removing_deletes_one_corpus_and_no_media(store):
    Path("media/clips/a").write_text("video")
    fill(store, "a")
    fill(store, "a", corpus="other")
    store.save_file_stamps("clips", {"a": ("stamp", "hash")})
    store.remove_corpus("clips")
    assert bare(store, "speeds") == expected(SPEEDS, {"a": 1}, "other")
    assert Path("media/clips/a").read_text() == "video"
    store.add_corpus("clips", "media")
    assert store.recipes("clips") == store.file_stamps("clips") == store.contents("clips", "speeds") == {}


def test_stamps_are_only_a_cache(store):
    store.save_file_stamps("clips", {"é/a.mp4": ("1:2", "ff")})
    assert store.file_stamps("clips") == {"é/a.mp4": ("1:2", "ff")}
    assert store.file_stamps("other") == {}
    (store.path / "_fx/stamps/clips.json").write_text('{"é/a')
    assert store.file_stamps("clips") == {}


@pytest.mark.parametrize("name", [*GUESSED, "", "../up", "a/b", "a=b", "it's", "a b", "a.", "a\n", "a" * 65])
def test_names_that_would_be_misread_are_refused(name):
    with pytest.raises(UsageError, match="cannot name a corpus"):
        Store().add_corpus(name, ".")


def test_bare_readers_take_accepted_names_for_text(tmp_path):
    for index, folder in enumerate([*GUESSED, "t", "f", "no", "NA", "None", "e5", "T10", "inf-1", "today", "v1.2"]):
        name = corpus_name_for(Path(folder))
        table = tmp_path / str(index)
        (table / f"corpus={name}").mkdir(parents=True)
        pq.write_table(pa.table({"a": [1]}), table / f"corpus={name}/a.parquet")
        assert duckdb.sql(f"select corpus from '{table}/*/*.parquet'").fetchall() == [(name,)]
        assert pq.read_table(table)["corpus"].to_pylist() == pl.read_parquet(table)["corpus"].to_list() == [name]


@pytest.mark.parametrize(
    ("folder", "name"),
    [("clips", "clips"), ("./My clips 2024", "My_clips_2024"), ("2024", "corpus_2024"), ("Émotions (1)", "Emotions_1")],
)
def test_a_name_resembles_its_folder(folder, name):
    assert corpus_name_for(Path(folder)) == name


def test_the_current_folder_and_other_scripts_get_names_of_their_own(tmp_path):
    assert corpus_name_for(Path()) == corpus_name_for(tmp_path)
    assert corpus_name_for(Path("動画")) != corpus_name_for(Path("写真"))


@given(st.text(max_size=90))
def test_every_folder_gets_a_valid_name(text):
    name = corpus_name_for(Path(text.replace("\0", "")))
    check_corpus_name(name)
    assert corpus_name_for(Path(name)) == name


def test_a_store_can_be_moved(tmp_path):
    fill(new_store(tmp_path / "here", "clips"), "a")
    Path("here").rename("there")
    assert Store("there").query("from speeds").to_pylist() == expected(SPEEDS, {"a": 1})
