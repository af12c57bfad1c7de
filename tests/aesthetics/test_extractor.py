"""From files to rows, with the real networks."""

import csv
import math
import subprocess
import sys
import zipfile
from pathlib import Path

import av
import numpy as np
import pyarrow as pa
import pytest
from PIL import Image, ImageCms
from skimage import data as sample_pictures

from fx.extractors.aesthetics.extractor import Aesthetics, AestheticsSettings
from fx.extractors.faces.extractors import Faces, FaceSettings
from fx.extractors.item import Job, extract_item
from fx.extractors.media.open import open_media
from fx.extractors.models.engine import Engine
from fx.extractors.models.mediapipe import NETWORKS
from fx.extractors.models.registry import ensure_present
from fx.extractors.motion.extractor import Motion
from fx.schemas.aesthetics import PIXEL_SCALARS
from tests.aesthetics.pictures import FLAT, features, plain, scenery

REPOSITORY = Path(__file__).parents[2]
OF_A_FACE = ("face_x", "face_y", "glasses", "sunglasses", "face_pitch", "face_roll", "face_yaw", "face_smile")
ASTRONAUT = sample_pictures.astronaut()


@pytest.fixture(scope="module")
def engine():
    ensure_present(NETWORKS)
    return Engine.on(None)


@pytest.fixture
def tables(engine, tmp_path):
    def extract(source, *, rate=1.0, fps=None, others=(), backend="mediapipe"):
        if isinstance(source, np.ndarray):
            Image.fromarray(source).save(source := tmp_path / "picture.bmp")
        faces = FaceSettings(backend=backend)
        wanted = {kind: kind.Settings() for kind in others} | {Aesthetics: AestheticsSettings(rate)}
        rows = extract_item(open_media(source), "item", Job(wanted, faces, fps), engine, tmp_path).rows
        return {table.name: pa.Table.from_batches(spool, table.arrow).to_pylist() for table, spool in rows.items()}

    return extract


def write_video(path, frames, rate):
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", rate, {"crf": "8", "preset": "ultrafast"})
        stream.height, stream.width = frames[0].shape[:2]
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        container.mux(stream.encode())
    return path


def test_a_still_has_one_row_of_its_features_in_each_table(tables):
    rgb = scenery(300, 620, seed=4)
    found, expected = tables(rgb), features(rgb)
    (row,), (local,) = found["aesthetics"], found["aesthetics_local"]
    assert (row["frame"], row["t"], local["frame"], local["t"]) == (0, 0, 0, 0)
    assert [row[name] for name in PIXEL_SCALARS] == pytest.approx([expected[name] for name in PIXEL_SCALARS])
    for name in "colour", "lbp", "gist", "sift":
        assert np.array_equal(local[name], expected[name])


@pytest.mark.parametrize("rgb", [FLAT, plain(128, 1, 1), plain(128, 900, 1), plain(128, 1, 900)])
def test_without_people_shares_are_zero_and_the_rest_is_null(tables, rgb):
    (row,) = tables(rgb)["aesthetics"]
    assert [row[name] for name in ("body_present", "body_share", "face_count", "face_share")] == [0] * 4
    assert [row[name] for name in (*OF_A_FACE, "fourier_slope")] == [None] * 9
    assert (row["region_count"], row["entropy"]) == ((1, 0) if rgb is FLAT else (None, None))
    assert row["value_mean"] == pytest.approx(128 / 255)


def test_the_face_columns_describe_the_largest_face(tables):
    head = np.asarray(Image.fromarray(ASTRONAUT[:256, 96:352]).resize((512, 512)))
    found = tables(np.hstack([ASTRONAUT, head]), others=[Faces])
    (row,), face = found["aesthetics"], max(found["faces"], key=lambda face: face["w"])
    assert row["face_count"] == len(found["faces"]) == 2
    assert row["face_share"] == pytest.approx(face["w"] * face["h"] / (1024 * 512), rel=0.02)
    assert row["face_x"] == pytest.approx((face["x"] + face["w"] / 2) / 1024, abs=0.003)
    assert row["face_y"] == pytest.approx((face["y"] + face["h"] / 2) / 512, abs=0.003)
    for angle in "pitch", "roll", "yaw":
        assert row[f"face_{angle}"] == pytest.approx(face[angle], abs=1.5)
    assert (row["glasses"], row["sunglasses"]) == (0, 0)
    assert row["face_smile"] > 0.5


def test_mirroring_negates_roll_and_yaw(tables):
    tilted = np.asarray(Image.fromarray(ASTRONAUT).rotate(-15, Image.Resampling.BICUBIC))
    (row,), (mirrored,) = (tables(rgb)["aesthetics"] for rgb in (tilted, tilted[:, ::-1]))
    assert row["face_roll"] == pytest.approx(18, abs=4)
    assert (-mirrored["face_roll"], -mirrored["face_yaw"]) == pytest.approx((row["face_roll"], row["face_yaw"]), abs=3)
    assert mirrored["face_pitch"] == pytest.approx(row["face_pitch"], abs=3)


def test_a_portrait_is_mostly_body(tables):
    (row,) = tables(ASTRONAUT)["aesthetics"]
    assert row["body_present"] == 1
    assert 0.6 < row["body_share"] < 0.9


@pytest.mark.parametrize(
    ("rate", "fps", "frames"),
    [(1, None, [0, 10, 20]), (2, None, [0, 5, 10, 15, 20]), (1, 0.5, [0, 20]), (0, 2.5, [*range(0, 25, 4)])],
)
def test_video_is_sampled_among_the_frames_that_fps_keeps(tables, tmp_path, rate, fps, frames):
    video = write_video(tmp_path / "clip.mp4", [plain(40 + 4 * index, 48, 64) for index in range(25)], 10)
    found = tables(video, rate=rate, fps=fps)
    assert (
        [row["frame"] for row in found["aesthetics"]] == [row["frame"] for row in found["aesthetics_local"]] == frames
    )
    for row in found["aesthetics"]:
        assert row["t"] == pytest.approx(row["frame"] / 10)
        assert 255 * row["value_mean"] == pytest.approx(40 + 4 * row["frame"], abs=1.5)


def test_a_video_frame_is_like_its_still_whatever_else_is_extracted(tables, tmp_path):
    video = write_video(tmp_path / "clip.mp4", [ASTRONAUT] * 3, 2)
    alone, together, (still,) = tables(video), tables(video, others=[Faces, Motion]), tables(ASTRONAUT)["aesthetics"]
    assert alone == {name: together[name] for name in alone}
    for name in "value_mean", "saturation_mean", "edge_share", "sharpness_mean", "gist_s1_o0", "face_x", "body_share":
        assert [row[name] for row in alone["aesthetics"]] == pytest.approx([still[name]] * 2, rel=0.05), name


def test_an_embedded_profile_is_converted_to_srgb(tables, tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    # The same profile under another name, with its red and blue primaries swapped.
    swapped = srgb.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    swapped = swapped.replace("sRGB".encode("utf-16-be"), "sBGR".encode("utf-16-be"))
    Image.fromarray(plain((255, 0, 0), 40, 600)).save(tmp_path / "red.png", icc_profile=swapped)
    assert tables(tmp_path / "red.png")["aesthetics"][0]["blue_share"] == 1


def test_bodies_are_found_without_faces_and_not_in_animals(tables, data, tmp_path):
    with zipfile.ZipFile(data / "oasis.zip") as archive:
        for prefix, present in (("Yoga", 1), ("Dog", 0), ("Lake", 0)):
            names = [name for name in archive.namelist() if Path(name).name.startswith(f"{prefix} ")][:6]
            rows = [tables(Path(archive.extract(name, tmp_path)))["aesthetics"][0] for name in names]
            assert np.mean([row["body_present"] == present for row in rows]) >= 2 / 3, prefix


def test_eyewear_on_held_out_faces(tables, data, tmp_path):
    with (REPOSITORY / "training" / "glasses.csv").open() as file:
        held_out = [row for row in csv.DictReader(file) if row["split"] == "test" and "fairface" in row["file"]]
    with zipfile.ZipFile(data / "fairface.zip") as archive:
        for label, columns in (("none", (0, 0)), ("glasses", (1, 0)), ("sunglasses", (0, 1))):
            names = [row["file"] for row in held_out if row["eyewear"] == label][:25]
            rows = [tables(Path(archive.extract(name, tmp_path)), backend="crop")["aesthetics"][0] for name in names]
            assert np.mean([(row["glasses"], row["sunglasses"]) == columns for row in rows]) >= 0.8, label


def test_declaring_is_cheap_and_a_second_process_compiles_nothing():
    expected = features(ASTRONAUT)["entropy"]
    script = """
import sys
import fx.extractors.aesthetics.extractor
assert "numba" not in sys.modules
from numba.core import event
from skimage.data import astronaut
from tests.aesthetics.pictures import features
with event.install_recorder("numba:compile") as compilations:
    print(features(astronaut())["entropy"], len(compilations.buffer))
"""
    result = subprocess.run([sys.executable, "-c", script], cwd=REPOSITORY, capture_output=True, text=True, check=True)
    entropy, compilations = map(float, result.stdout.split())
    assert math.isclose(entropy, expected)
    assert compilations == 0
