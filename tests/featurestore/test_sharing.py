"""What another team gets."""

import hashlib
import json
import re
from datetime import datetime
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pytest

from fx.featurestore.exporting.local_paths import LocalPaths
from fx.featurestore.exporting.variables import variable_names
from fx.schemas import EMOTIONS, ERRORS, FACES, ITEMS
from fx.schemas.exceptions import FxError
from tests.featurestore.sample import files, fill, parts, put_rows, put_values

TERMS = {"purpose": "Moods", "licence": "Research only", "citation": "=A paper", "sha256": "abc"}


@pytest.fixture
def store(store, tmp_path):
    folder, weights = store.corpus("clips").folder, "/home/secret user/nets/mood.onnx"
    recipe = {"feature": "emotions", "settings": {"model": weights}, "upstream": {"faces": {"models": {"mood": "abc"}}}}
    put_rows(store, ITEMS, [{"item": item, "n_frames": 1, "complete": item != "b"} for item in ("=a()", "b")])
    put_rows(store, FACES, [{"item": "=a()", "track": 0, "is_main": True, "yaw": 2.5}])
    put_rows(store, EMOTIONS, [{"item": "=a()", "frame": 0, "track": 0, "happiness": 0.9}], recipe=recipe)
    put_rows(store, ERRORS, [{"item": "b", "cause": f"No such file: '{folder}/b', nor /mnt/secret/x.mp4"}])
    put_values(store, {"b": {"Größe (cm)": 170, "by": "two\nlines", "yaw_mean": 1}, "c": {"file": f"{folder}/c"}})
    put_values(store, {"z": {"theirs": 1}}, "other")
    with store.writer("clips", {"scratch": str(tmp_path)}) as writer:
        versions = {"model_terms": {"mood": {**TERMS, "source": weights}}}
        row = {"settings": json.dumps({"model": weights}), "versions": json.dumps(versions)}
        writer.record_run({"run": "r", "started": datetime(2030, 1, 1), **row})
    return store


def readable_text(file):
    if file.suffix != ".parquet":
        return file.read_text()
    with pq.ParquetFile(file) as opened:
        return repr((opened.metadata.metadata, opened.schema_arrow.metadata, opened.read().to_pylist()))


@pytest.mark.parametrize(
    ("dest", "options"),
    [
        ("out", {}),
        ("out", {"query": "select *, '/home/secret/x.csv' is null as checked from errors"}),
        ("out.csv", {}),
        ("out.csv", {"tables": ["runs"]}),
        ("out.parquet", {"tables": ["emotions"]}),
    ],
)
def test_no_local_path_is_passed_on(store, tmp_path, dest, options):
    before, out = files(store.path), store.export(dest, **options)
    for file in filter(Path.is_file, (out, *out.rglob("*"))):
        assert not re.search(f"secret|{re.escape(tmp_path.parent.name)}", readable_text(file)), file
    assert files(store.path) == before


def test_a_folder_has_checksums_terms_and_the_views(store):
    out = store.export("out")
    listed = {name: digest for digest, name in map(str.split, (out / "SHA256SUMS").read_text().splitlines())}
    sums = {str(name): hashlib.sha256(content).hexdigest() for name, content in files(out).items()}
    assert listed == {name: digest for name, digest in sums.items() if name != "SHA256SUMS"}

    (model,) = pd.read_csv(out / "models.csv").to_dict("records")
    assert model == {**TERMS, "citation": "'=A paper", "name": "mood", "source": "mood.onnx", "tables": "emotions"}
    made = json.loads((out / "provenance.json").read_text())
    assert made["recipes"]["clips"]["emotions"]["settings"] == made["runs"][0]["settings"] == {"model": "mood.onnx"}
    assert pq.read_table(out / "errors")["cause"].to_pylist() == ["No such file: 'b', nor x.mp4"]

    summary = store.query("from summary order by item")
    assert (
        pq.read_table(out / "summary").to_pylist() == pl.read_parquet(out / "summary").to_dicts() == summary.to_pylist()
    )
    assert pd.read_parquet(out / "labels").set_index("item").loc["z", "theirs"] == 1
    codebook = pd.read_csv(out / "codebook.csv")
    assert codebook[codebook["table"] == "summary"]["column"].tolist() == summary.column_names
    assert "| `labels` | item | 3 |" in (out / "README.md").read_text()


def test_terms_that_were_never_recorded_are_not_passed_over_in_silence(store, caplog):
    put_rows(store, EMOTIONS, [{"item": "z"}], "other", {"models": {"old": "123"}})
    assert "Not recorded" in (store.export("out", "other") / "models.csv").read_text()
    assert "terms of old" in caplog.text


def test_the_flat_csv_has_a_row_per_item_under_valid_names(store):
    out = store.export("out.csv", corpus="clips")
    assert len(out.read_text().splitlines()) == 4
    frame = pd.read_csv(out).set_index("item")
    assert all(re.fullmatch(r"[A-Za-z]\w{0,63}(?<!_)", name, re.ASCII) for name in frame)
    assert frame.loc["b", ["Grosse_cm", "by_1", "yaw_mean", "complete"]].tolist() == [170, "two lines", 1, 0]
    assert frame.loc["'=a()", ["yaw_mean_1", "happiness_hist_4", "happiness_hist_5"]].tolist() == [2.5, 0, 1]
    assert frame.loc["c"].dropna().to_dict() == {"corpus": "clips", "file": "c"}
    assert "theirs" not in frame


def test_a_damaged_part_gets_no_checksum(store):
    fill(store, "a", count=500)
    (part,) = parts(store, "speeds")
    part.write_bytes(part.read_bytes()[:300] + b"flaw" + part.read_bytes()[304:])
    with pytest.raises(FxError, match=f"{part.name} is damaged"):
        store.export("out")
    assert not Path("out").exists()


def test_variable_names():
    names = {"a b": "a_b_2", "a_b": "a_b", "A_B": "A_B_1", "2nd": "v2nd", "_x.": "x", "?": "v", "TO": "TO_1"}
    names |= {"NA": "NA_1", "年齢": "年齢", "x" * 90: "x" * 58, "x" * 91: "x" * 58 + "_1"}
    assert variable_names(list(names)) == list(names.values())


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("/data/my study/day 1/a.mp4 broke", "day 1/a.mp4 broke"),
        ("in /data/my study.", "in .."),
        ("/data/my study2/a.mp4", "a.mp4"),
        ("'/home/o'neill/My Files/x.onnx' or /srv/b/c.png", "'x.onnx' or c.png"),
        (r"C:\Users\Ann Lee\x.onnx and \\server\share\y", "x.onnx and y"),
        ("file:///home/ann/x, Error:/home/ann/y, ~/nets/z", "x, Error:y, z"),
        ('{"model": "/home/é/\\"x\\"/m.onnx"}', '{"model": "m.onnx"}'),
        *((text, text) for text in ("https://example.org/a/b/c", "day 1/take (2)/x/a.mp4", "3 / 4 / 5 and/or m/s/s")),
    ],
)
def test_paths_go_and_other_text_stays(text, cleaned):
    assert LocalPaths(["/data/my study", "/"]).from_record(text) == cleaned


def test_imported_text_loses_only_what_is_surely_a_path():
    clean = LocalPaths([]).from_data
    assert [clean(text) for text in ("/a/b/", "said /th/ twice", "/mnt/ann/a.mp4")] == [
        "/a/b/",
        "said /th/ twice",
        "a.mp4",
    ]
