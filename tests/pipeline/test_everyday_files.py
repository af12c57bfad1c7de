"""A messy folder, from the files to the tables."""

import shutil
import tracemalloc
from fractions import Fraction

import cv2
import numpy as np
import pytest
from PIL import Image

from fx.extractors.media.open import open_media
from fx.featurestore import Store
from fx.pipeline import extract
from fx.pipeline.files import list_folder
from tests.extractors.recordings import record
from tests.scenes import scene, write_image, write_video

UPRIGHT = scene((0, 100, 150, 80), size=(240, 320))
NAMES = [
    "é à.png",
    'it\'s "so".png',
    "%d.png",
    "%05d.png",
    "[1] *?.png",
    "--store.png",
    "A.PNG",
    "a.b.c.png",
    "a:b.png",
]


@pytest.fixture(scope="module")
def messy(tmp_path_factory):
    """One picture, stored in many ways."""
    folder = tmp_path_factory.mktemp("messy") / "files"
    plain = write_image(folder / "plain.png", UPRIGHT)
    for name in NAMES:
        shutil.copy(plain, folder / name)
    exif = Image.Exif()
    exif[0x0112] = 6
    write_image(folder / "turned.jpg", np.rot90(UPRIGHT), exif=exif, quality=95)
    Image.fromarray(UPRIGHT).convert("CMYK").save(folder / "cmyk.jpg", quality=95)
    cv2.imwrite(folder / "deep.png", UPRIGHT[..., ::-1].astype(np.uint16) * 257)
    write_image(folder / "deep grey.png", cv2.cvtColor(UPRIGHT, cv2.COLOR_RGB2GRAY).astype(np.uint16) * 257)
    sideways = [np.ascontiguousarray(np.rot90(UPRIGHT))]
    write_video(folder / "phone.MP4", sideways, prepare=lambda stream: stream.set_display_rotation(-90))
    narrow = [cv2.resize(UPRIGHT, (160, 320))]
    write_video(
        folder / "dv.mp4", narrow, prepare=lambda s: setattr(s.codec_context, "sample_aspect_ratio", Fraction(3, 2))
    )
    for junk in "._plain.png", ".DS_Store":
        (folder / junk).write_text("junk")
    store = Store(folder.parent / "store")
    return store, extract(folder, store=store, features="faces,landmarks,emotions", workers=2)


def test_one_picture_gives_one_face_however_it_is_stored(messy):
    store, report = messy
    assert (report.done, report.failed, report.unknown) == (len(NAMES) + 7, 0, {})
    rows = store.query("select item, width, height, xs, ys from items join landmarks using (item)").to_pylist()
    plain = next(row for row in rows if row["item"] == "plain.png")
    assert len(rows) == report.done
    assert (np.mean(plain["xs"]), np.mean(plain["ys"])) == pytest.approx((100, 155), abs=8)
    for row in rows:
        assert (row["width"], row["height"]) == (240, 320), row["item"]
        assert np.hypot(*(np.subtract(row[name], plain[name]) for name in ("xs", "ys"))).mean() < 1, row["item"]


def test_a_picture_has_the_same_values_alone_as_among_others_under_any_name(messy, tmp_path):
    write_image(tmp_path / "alone/plain.png", UPRIGHT)
    extract(tmp_path / "alone", features="faces,landmarks,emotions", workers=1)
    for table in "faces", "landmarks", "emotions":
        sql = f"select * exclude (corpus, item) from {table} where item in (select unnest(?))"
        alone = Store().query(sql, [["plain.png"]]).to_pylist()
        assert messy[0].query(sql, [NAMES]).to_pylist() == alone * len(NAMES) != []


def test_cut_sound_and_video_are_incomplete_items_with_an_error(tmp_path):
    (folder := tmp_path / "files").mkdir()
    for name, codecs in {"a.wav": (None, "pcm_s16le"), "b.mp3": (None, "mp3"), "c.ts": ("libx264", "aac")}.items():
        content = record(folder / name, *codecs).read_bytes()
        (folder / f"cut {name}").write_bytes(content[: len(content) // 2 | 1])
    report = extract(folder, features="audio", workers=1)
    rows = Store().query("select item, complete, duration from items").to_pylist()
    assert report.errors["item"].to_pylist() == ["cut a.wav", "cut b.mp3", "cut c.ts"]
    assert all("truncated" in cause for cause in report.errors["cause"].to_pylist())
    assert len(rows) == 6
    for row in rows:
        is_whole = not row["item"].startswith("cut")
        assert (row["complete"], row["duration"]) == (is_whole, pytest.approx(1.2 if is_whole else 0.6, abs=0.1))


def test_links_that_go_in_circles_end(tmp_path):
    folder = write_image(tmp_path / "files/day/a.png", UPRIGHT).parents[1]
    for link, target in {
        "day/up": "..",
        "day/here": ".",
        "b.png": "c.png",
        "c.png": "b.png",
        "d.png": "day/a.png",
    }.items():
        (folder / link).symlink_to(target)
    (folder / "folder.jpg").mkdir()
    listing = list_folder(folder, tmp_path / "store")
    assert (set(listing.files), set(listing.unreadable)) == ({"day/a.png", "d.png"}, {"b.png", "c.png"})
    assert "symbolic links" in listing.unreadable["b.png"]


def test_reading_a_long_video_keeps_nothing_of_its_frames(tmp_path):
    frames = (np.full((16, 16, 3), index % 256, np.uint8) for index in range(3000))
    source, held = open_media(write_video(tmp_path / "a.mkv", frames, 1, codec="mpeg4")), {}
    tracemalloc.start()
    try:
        for index, (t, picture) in enumerate(source.frames()):
            picture.sample(picture.whole, (8, 8))
            if index in (1000, 2999):
                held[t] = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert held[2999] - held[1000] < 50_000
