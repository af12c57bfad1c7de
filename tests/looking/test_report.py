import json
import re
from pathlib import Path

import pyarrow as pa
import pytest

from fx.extractors.models.registry import known_models
from fx.pipeline import import_labels
from fx.pipeline.showing.quality.page import quality_report
from fx.pipeline.showing.showing import show
from fx.schemas import TABLES
from tests.featurestore.commands import fx
from tests.looking.browser import needs_chromium, run_page
from tests.looking.media import HOSTILE, UNEVEN

LABEL, VALUE = "=cmd|<b>'x\"", "<script>document.title='../x'</script>"


def rewrite_runs(store, corpus, change):
    for run in store.query("from runs", corpus=corpus).drop_columns("corpus").to_pylist():
        with store.writer(corpus, {"run": run["run"]}) as writer:
            writer.record_run(change(run))


def without_terms(run):
    versions = json.loads(run["versions"])
    del versions["model_terms"]
    return run | {"versions": json.dumps(versions)}


def test_flaws_are_found_and_the_worst_come_first(store):
    rows = {row["item"]: row for row in quality_report("clips", "out.html").items.to_pylist()}
    assert list(rows)[:2] == ["broken.jpg", "cut.mkv"]
    for flaw, items in {
        "Failed": {"broken.jpg"},
        "Damaged": {"cut.mkv"},
        "No face": {"day 2/small.png", "beep.mp4"},
        "Track switches": {"switch.mp4"},
        "Several faces": {HOSTILE},
        "Silence": {"beep.wav", "beep.mp4"},
        "Low face coverage": {"switch.mp4"},
        "Unfinished": set(),
    }.items():
        assert {item for item, row in rows.items() if flaw in row["flaws"]} == items, flaw
    assert "Small face" in rows["day 1/small.png"]["flaws"]
    assert (rows["switch.mp4"]["coverage"], rows["switch.mp4"]["switches"]) == (8 / 13, 1)
    assert rows["beep.wav"]["silence"] == pytest.approx(1 - 0.3 / 2, abs=0.03)


@pytest.mark.parametrize(
    ("frames", "switches"),
    [("0 0 1 1 0", 2), ("0 - - 1", 1), ("0 - 0", 0), ("0 01 01 1", 0), ("01 02 02", 1), ("01 01 01", 0)],
)
def test_a_switch_is_one_track_giving_way_to_another(store, frames, switches):
    faces = TABLES["faces"]
    rows = [
        {"item": UNEVEN, "frame": frame, "track": int(track), "is_main": track == "0", "w": 99, "yaw": 50, "pitch": 0}
        for frame, tracks in enumerate(frames.split())
        for track in tracks.strip("-")
    ]
    with store.writer("clips", {"run": "made up"}) as writer:
        writer.put(UNEVEN, "", {faces: [pa.RecordBatch.from_pylist(rows, faces.arrow)]}, ["gaze"])
    report = quality_report("clips", "out.html")
    assert "gaze (version 1; contact = 10; for 9 of the files)" in report.methods
    (row,) = (row for row in report.items.to_pylist() if row["item"] == UNEVEN)
    assert (row["switches"], row["extreme_pose"], row["lacks"]) == (switches, 1, "gaze")


def test_the_page_has_no_pixels_or_paths_unless_asked(store, tmp_path):
    errors = TABLES["errors"]
    row = {"item": "lost.mp4", "cause": f"cannot open {tmp_path}/clips/lost.mp4 or /home/ann/x.mp4", "run": ""}
    with store.writer("clips", {"run": "made up"}) as writer:
        writer.put("lost.mp4", "", {errors: [pa.RecordBatch.from_pylist([row], errors.arrow)]})
    Path("clips").rename("away")
    assert fx("report", "clips", "-o", "out.html", "--worst", "3").exit_code == 0
    page = Path("out.html").read_text()
    assert "cannot open lost.mp4 or x.mp4" in page
    assert "The first 3 of 12." in page
    assert not re.search(rf"{tmp_path.parent}|/home/|<img|<script|data:image|https?:", page)


def test_a_changed_file_gets_no_thumbnail(store):
    Path("clips/switch.mp4").write_bytes(Path("clips", UNEVEN).read_bytes())
    quality_report("clips", "out.html", thumbnails=True)
    pictured = store.query("select count(*) from items where n_frames > 0", corpus="clips")[0][0].as_py()
    assert Path("out.html").read_text().count("data:image/jpeg") == pictured - 1


def test_the_methods_name_what_made_the_rows(store):
    methods = quality_report("thin", "out.html").methods
    (run,) = store.query("from runs", corpus="thin").to_pylist()
    versions = json.loads(run["versions"])
    for part in (
        *("from 2 videos with fx " + versions["fx"], "PyAV " + versions["av"], "on CPU", str(run["started"].date())),
        *("sampled at 5 frames a second", "faces (version 1; backend = mediapipe, min_size = 40,", "“Apache-2.0”"),
        *(known_models()[name].citation for name in ("face_detector", "face_mesh")),
    ):
        assert part in methods
    assert "emotions" not in methods


def test_older_runs_give_the_same_methods(store):
    methods = quality_report("clips", "out.html").methods
    rewrite_runs(store, "clips", without_terms)
    assert quality_report("clips", "out.html").methods == methods
    assert known_models()["emotions"].licence in methods


def test_other_weights_do_not_borrow_a_citation(store):
    rewrite_runs(store, "thin", without_terms)
    catalog = store.path / "_fx/catalog.json"
    catalog.write_text(catalog.read_text().replace(known_models()["face_detector"].sha256, "0" * 64))
    methods = quality_report("thin", "out.html").methods
    assert "face_detector (SHA-256 00000000) [citation not recorded]" in methods
    assert "BlazeFace" not in methods


def test_a_run_that_was_replaced_is_left_out(store):
    methods = quality_report("thin", "out.html").methods
    older = {"run": "older", "device": "cuda"}
    rewrite_runs(store, "thin", lambda run: run | older | {"settings": run["settings"].replace("40.0", "20.0")})
    assert store.query("from runs", corpus="thin").num_rows == 2
    assert quality_report("thin", "out.html").methods == methods


@pytest.mark.parametrize(
    ("words", "message"),
    [("clips -o out.pdf", "ending .html"), ("none -o out.html", "no corpus"), ("new -o out.html", "fx extract")],
)
def test_mistakes_are_explained(store, words, message):
    Path("new").mkdir()
    store.add_corpus("new", "new")
    assert message in fx("report", *words.split()).stderr


@needs_chromium
def test_a_browser_opens_the_page_and_the_movie(store, tmp_path):
    rows = [f'{item},"{VALUE}",{number}' for number, item in enumerate(("switch.mp4", "beep.wav"))]
    Path("labels.csv").write_text("\n".join(["item,mood,score", *rows]))
    import_labels("clips", "labels.csv")
    values = TABLES["label_values"]
    row = {"item": "cut.mkv", "name": LABEL, "number": 1.5}
    with store.writer("clips", {"run": "made up"}) as writer:
        writer.put("cut.mkv", "", {values: [pa.RecordBatch.from_pylist([row], values.arrow)]})
    report = quality_report("clips", "out.html", thumbnails=True)
    show("clips", "beep.mp4", "out.mp4", size=200, hide="timeline")
    found, console = run_page(
        tmp_path,
        '<iframe src="out.html" width="1200"></iframe><iframe src="out.html" width="360"></iframe>'
        '<video src="out.mp4" preload="auto"></video>',
        """{movie: [document.querySelector("video")].map(one => [one.videoWidth, one.duration])[0],
            pages: [0, 1].map(index => frames[index]).map(({document: page, performance}) => ({
                title: page.title, text: page.body.innerText, scripts: page.scripts.length,
                names: [...page.querySelectorAll("#items .name")].map(one => one.innerText),
                pictures: [...page.images].map(one => one.naturalWidth),
                requests: performance.getEntriesByType("resource").length,
                overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth}))}""",
    )
    assert console == []
    assert found["movie"] == [200, pytest.approx(2, abs=0.1)]
    for page in found["pages"]:
        assert (page["title"], page["scripts"], page["requests"], page["overflow"]) == ("Quality of clips", 0, 0, 0)
        assert page["names"] == report.items["item"].to_pylist()
        assert len(page["pictures"]) == 9 and all(page["pictures"])
        assert LABEL in page["text"] and VALUE in page["text"]
        assert page["text"].strip().endswith(report.methods)
