import json
import os
import shutil

import duckdb
import pyarrow.parquet as pq
import pytest
import xxhash

from fx.extractors.faces.extractors import Faces
from fx.extractors.models.mediapipe import FACE_MESH
from fx.featurestore import RecipeConflict, Store
from fx.pipeline import extract
from fx.schemas.exceptions import FxError, UsageError
from tests.extractors.recordings import record
from tests.pipeline.conftest import FEATURES, column, counts, rows
from tests.scenes import scene, write_image, write_video


def parts(store, table):
    return set((store.path / table).rglob("*.parquet"))


def test_the_tables_describe_the_folder_and_join(store, clips):
    items = store.query("select item, kind, n_frames, duration, width, height, complete from items order by item")
    assert [tuple(row.values()) for row in items.to_pylist()] == [
        ("--o'neill [1] é.jpg", "image", 1, None, 480, 270, True),
        ("day 2/Pair.MKV", "video", 8, pytest.approx(0.32), 480, 270, True),
        ("empty room.png", "image", 1, None, 480, 270, True),
        ("walk.mp4", "video", 20, pytest.approx(0.8), 480, 270, True),
    ]
    assert column(store, "select hash from items where item = 'walk.mp4'") == [
        xxhash.xxh3_128_hexdigest((clips / "walk.mp4").read_bytes())
    ]
    joined = "faces join landmarks using (corpus, item, frame, t, track) join motion using (corpus, item, frame, t)"
    assert column(store, f"select count(*) from {joined}") == column(store, "select sum(n_faces) from frames") == [37]
    assert pq.read_table(store.path / "faces").num_rows == 37
    assert duckdb.sql("select count(*) from 'fx-store/motion/*/*.parquet'").fetchall() == [(30,)]


def test_the_run_is_recorded(store):
    (run,) = store.query("from runs").to_pylist()
    assert (run["device"], run["done"], run["failed"], run["frames"]) == ("cpu", 4, 0, 30)
    assert json.loads(run["models"])["face_mesh"] == FACE_MESH.sha256
    assert json.loads(run["settings"])["faces"]["main"] == "prominent"
    assert run["started"] < run["finished"]


def test_moving_and_touching_recompute_nothing(store, clips):
    before = parts(store, "faces")
    os.utime(clips / "walk.mp4", (0, 0))
    store.move_corpus("clips", clips.rename("elsewhere"))
    assert counts(extract(corpus="clips")) == (0, 4, 0)
    assert parts(store, "faces") == before


def test_a_changed_file_is_redone_in_every_table_even_with_its_old_size_and_time(store, clips):
    path = write_image(clips / "a.bmp", scene())
    assert counts(extract(clips)) == (1, 4, 0)
    before = path.stat()
    write_image(path, scene((0, 240, 120, 80)))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert counts(extract(clips, features="faces")) == (1, 4, 0)
    assert column(store, "select count(xs) from landmarks where item = 'a.bmp'") == [1]
    assert column(store, "select n_people from motion where item = 'a.bmp'") == [1]


def test_features_added_one_by_one_on_two_workers_give_the_same_rows(clips, expected):
    extract(clips, features="faces", workers=2)
    faces = parts(Store(), "faces")
    extract(clips, features=["motion"], workers=2)
    extract(clips, features=" Landmarks", workers=2)
    assert rows(Store()) == expected
    assert parts(Store(), "faces") == faces


@pytest.mark.parametrize(
    ("change", "named"),
    [({"settings": {"faces.main": "right"}}, "faces.main=prominent, not right"), ({"fps": 5}, "--fps all, not 5")],
)
def test_other_settings_need_replace_and_are_then_remembered(store, expected, change, named):
    with pytest.raises(RecipeConflict, match=named):
        extract(corpus="clips", features="faces", **change)
    assert rows(store) == expected
    before = parts(store, "motion")
    assert counts(extract(corpus="clips", features="faces", replace=True, **change)) == (4, 0, 0)
    assert rows(store)["faces"] != expected["faces"]
    assert parts(store, "motion").isdisjoint(before)
    assert column(store, "select count(*) from motion") == column(store, "select count(*) from frames")
    assert counts(extract(corpus="clips")) == (0, 4, 0)


def test_a_new_extractor_version_is_never_mixed_in(store, monkeypatch):
    monkeypatch.setattr(Faces, "version", Faces.version + 1)
    with pytest.raises(RecipeConflict, match="another version of faces"):
        extract(corpus="clips")


@pytest.mark.parametrize("harm", [os.remove, lambda path: path.write_bytes(b"junk")], ids=["vanished", "overwritten"])
def test_replace_refuses_to_drop_what_it_cannot_recompute(store, clips, expected, harm):
    harm(clips / "walk.mp4")
    with pytest.raises(FxError, match=r"cannot recompute.*walk\.mp4"):
        extract(clips, fps=5, replace=True)
    assert rows(store) == expected


def test_replace_drops_nothing_if_the_networks_cannot_run(store, expected, tmp_path, monkeypatch):
    shutil.copytree(FACE_MESH.path.parent, tmp_path / "models")
    monkeypatch.setenv("FX_MODELS", str(tmp_path / "models"))
    FACE_MESH.path.write_bytes(b"damaged")
    with pytest.raises(FxError, match="fx models pull --force"):
        extract(corpus="clips", fps=5, replace=True)
    assert rows(store) == expected


def test_vanished_files_keep_their_rows_until_pruned(store, clips, expected):
    (clips / "walk.mp4").unlink()
    assert extract(clips).vanished == 1
    assert rows(store) == expected
    assert extract(clips, prune=True).pruned == 1
    assert rows(store) == {
        table: [row for row in kept if row["item"] != "walk.mp4"] for table, kept in expected.items()
    }


def test_prune_refuses_a_missing_or_empty_folder(store, clips, expected):
    shutil.rmtree(clips)
    with pytest.raises(FxError, match="is missing"):
        extract(corpus="clips", prune=True)
    clips.mkdir()
    with pytest.raises(FxError, match="no video, image or sound"):
        extract(corpus="clips", prune=True)
    assert rows(store) == expected


def test_prune_spares_a_linked_folder_on_a_disk_that_is_away(store, clips, expected, tmp_path):
    (clips / "day 2").rename(tmp_path / "disk")
    (clips / "day 2").symlink_to(tmp_path / "disk")
    (clips / "loop").symlink_to(clips)
    assert counts(extract(clips)) == (0, 4, 0)
    (tmp_path / "disk").rename(tmp_path / "unmounted")
    report = extract(clips, prune=True)
    assert (report.pruned, report.errors["item"].to_pylist()) == (0, ["day 2/"])
    assert rows(store) == expected
    (tmp_path / "unmounted").rename(tmp_path / "disk")
    assert counts(extract(clips)) == (0, 4, 0)
    assert column(store, "select item from errors") == []


def test_bad_files_become_errors_and_are_tried_again(store, clips, expected):
    (clips / "empty.mp4").touch()
    (clips / "text.jpg").write_text("hello")
    (clips / "nowhere.png").symlink_to("gone.png")
    os.mkfifo(clips / "pipe.avi")
    (clips / os.fsdecode(b"caf\xe9.jpg")).touch()
    for junk in "._walk.mp4", ".DS_Store", "Thumbs.db", "notes.txt":
        (clips / junk).write_text("junk")
    report = extract(clips)
    assert (counts(report), report.unknown) == ((0, 4, 5), {".txt": 1})
    assert report.errors == store.query("select item, cause from errors order by item")
    for cause, word in zip(
        report.errors["cause"].to_pylist(), ["UTF-8", "empty", "No such", "regular", "not an image"], strict=True
    ):
        assert word in cause
    assert rows(store) == expected

    write_image(clips / "text.jpg", scene())
    (clips / "pipe.avi").unlink()
    assert counts(extract(clips)) == (1, 4, 3)
    assert len(column(store, "select item from errors")) == 3


def test_a_file_that_breaks_off_keeps_its_rows_and_stays_a_failure_until_it_is_whole(store, clips):
    path = write_video(clips / "cut.mkv", (scene((0, 100 + 5 * index, 120, 80)) for index in range(40)), codec="mpeg4")
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) // 2])
    first, again = extract(clips), extract(clips)
    assert counts(first) == counts(again) == (0, 4, 1)
    assert (again.errors, again.frames) == (first.errors, 0)
    assert column(store, "select n_frames from items where not complete") == [first.frames]
    assert column(store, "select count(*) from frames where item = 'cut.mkv'") == [first.frames]
    path.write_bytes(whole)
    assert counts(extract(clips)) == (1, 4, 0)
    assert column(store, "select item from errors union select item from items where not complete") == []


def test_a_file_overwritten_with_junk_keeps_its_old_rows(store, clips, expected):
    whole = (clips / "walk.mp4").read_bytes()
    (clips / "walk.mp4").write_bytes(b"junk")
    assert counts(extract(clips)) == (0, 3, 1)
    assert rows(store) == expected
    (clips / "walk.mp4").write_bytes(whole)
    assert extract(clips).failed == 0
    assert (rows(store), column(store, "select item from errors")) == (expected, [])


def test_one_file_joins_the_corpus_around_it(store, clips):
    for name in "a.jpg", "b.jpg":
        write_image(clips / "day 2" / name, scene())
    report = extract(clips / "day 2/a.jpg")
    assert (report.corpus, counts(report), report.vanished) == ("clips", (1, 0, 0), 0)
    assert column(store, "select item from items where item like '%/%.jpg'") == ["day 2/a.jpg"]
    with pytest.raises(FxError, match="whole corpus"):
        extract(clips / "walk.mp4", fps=1, replace=True)


def test_a_store_inside_the_folder_is_not_part_of_the_corpus(clips):
    extract(clips, store=clips / "store", features="faces")
    assert extract(clips, store=clips / "store").unknown == {}


def test_a_name_that_belongs_to_another_folder_is_refused(store, tmp_path):
    write_image(tmp_path / "other/clips/a.jpg", scene())
    with pytest.raises(FxError, match="fx corpus move"):
        extract(tmp_path / "other/clips")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": "face"}, "no feature 'face'"),
        ({"features": ""}, "at least one"),
        ({"fps": 0}, "above 0"),
        ({"fps": "nan"}, "above 0"),
        ({"workers": 0}, "at least 1"),
        ({"settings": {"main": "left"}}, "FEATURE.KEY"),
        ({"settings": {"faces.size": 3}}, "no setting 'size'"),
        ({"settings": {"faces.main": "me"}}, "Choose from"),
        ({"settings": {"faces.min_size": "1,5"}}, "must be a number"),
        ({"settings": {"faces.min_size": -1}}, "at least"),
        ({"settings": {"gaze.contact": 5}, "features": FEATURES}, "no effect"),
        ({"corpus": "001"}, "letter"),
    ],
)
def test_a_wrong_request_is_explained_and_leaves_no_store(clips, options, message):
    with pytest.raises(UsageError, match=message):
        extract(clips, **options)
    assert not Store().path.exists()


def test_sound_that_is_added_later_spares_whole_videos_their_decoding(tmp_path):
    (tmp_path / "talk").mkdir()
    whole = record(tmp_path / "talk/whole.mkv", "libx264", "aac").read_bytes()
    (tmp_path / "talk/cut.mkv").write_bytes(whole[: len(whole) * 3 // 4])
    at_once = extract("talk", store="at_once", features="audio,motion_energy", workers=1)
    extract("talk", features="motion_energy", workers=1)
    later = extract("talk", features="audio", workers=1)
    assert later.frames < at_once.frames and later.errors == at_once.errors and later.failed == 1
    assert rows(Store(), ("items", "audio")) == rows(Store("at_once"), ("items", "audio"))
