import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image
from scipy.spatial.transform import Rotation

from fx.extractors.distance.measures import face_distances, mean_depth
from fx.extractors.faces.geometry import geometry
from fx.extractors.motion.depth_outline import nearest_figure
from tests.scenes import scene, write_image, write_video


@given(st.floats(0.3, 6), st.floats(-60, 60), st.floats(-40, 40), st.floats(-180, 180))
def test_a_faces_distance_does_not_depend_on_its_pose(metres, yaw, pitch, roll):
    frontal = geometry().frontal
    turned = Rotation.from_euler("xyz", [pitch, yaw, roll], degrees=True).as_matrix() @ frontal
    mesh = turned * 0.09 / math.dist(frontal[:, 33], frontal[:, 263]) * 800 / metres + 300
    assert face_distances(mesh[None], 800)[0] == pytest.approx(metres)


def test_mean_depth_ignores_holes_and_the_background_past_the_edge():
    depth, silhouette = np.full((120, 160), 3, np.float32), np.zeros((60, 80), np.uint8)
    depth[20:100, 40:80], depth[20:100, 80:120], depth[50:60] = 1, 1.2, 0
    silhouette[7:53, 17:63] = 1
    assert mean_depth(depth, silhouette) == pytest.approx(1.1)
    assert math.isnan(mean_depth(depth * (np.arange(160) < 45), silhouette))


def test_a_figure_is_told_from_the_floor_the_wall_and_a_nearer_side_wall():
    rows = np.arange(240, dtype=np.float32)[:, None] - 120
    depth = np.minimum(5, 1.0 * 285 / np.maximum(rows, 1)).repeat(320, axis=1)
    depth[:, :40] = 1.5
    assert not nearest_figure(depth).any()
    figure = np.zeros(depth.shape, np.uint8)
    figure[50:215, 170:215] = 1
    found, expected = nearest_figure(np.where(figure, 3, depth)), cv2.resize(figure, (256, 192)) > 0
    assert (found & expected).sum() / (found | expected).sum() > 0.9


def test_the_focal_length_comes_from_the_setting_or_exif_or_an_assumption(measure, tmp_path):
    pixels, exif = scene((0, 240, 120, 80)), Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = 52
    plain, tagged = write_image(tmp_path / "a.jpg", pixels), write_image(tmp_path / "b.jpg", pixels, exif=exif)
    cases = (plain, {}), (tagged, {}), (tagged, {"focal_length": 1000})
    assumed, by_exif, by_setting = (
        measure(path, "distance", others=given)["distance"].iloc[0] for path, given in cases
    )
    assert [row.source for row in (assumed, by_exif, by_setting)] == ["face_assumed_focal", "face", "face"]
    diagonal, metres_a_pixel = math.hypot(480, 270), by_setting.distance_m / 1000
    assert by_exif.distance_m == pytest.approx(52 / 43.27 * diagonal * metres_a_pixel, rel=1e-3)
    assert assumed.distance_m == pytest.approx(0.714 * diagonal * metres_a_pixel, rel=1e-3)


def test_distance_is_the_main_persons_and_null_while_they_are_hidden(measure, tmp_path):
    frames = [scene((0, 130, 120, 90), (1, 370, 120, 45))] * 6 + [scene((1, 370, 120, 45))] * 3
    path = write_video(tmp_path / "a.mp4", frames)
    near, far = (measure(path, "distance", main=rule)["distance"] for rule in ("left", "right"))
    assert near.distance_m.isna().tolist() == [False] * 6 + [True] * 3
    assert (far.distance_m / near.distance_m).dropna().to_numpy() == pytest.approx(2, rel=0.08)


def test_an_arm_across_the_eyes_is_null(measure, tmp_path):
    covered = cv2.line(scene((0, 240, 120, 90)), (100, 104), (330, 98), (205, 160, 135), 30)
    tables = measure(write_image(tmp_path / "a.png", covered), "faces,distance")
    assert tables["faces"].yaw.notna().all()
    assert tables["distance"].distance_m.isna().tolist() == [True]


def test_a_face_ever_further_away_comes_out_in_order(measure, data):
    distances = [
        measure(data / f"face_distance/{cm}cm.jpg", "distance")["distance"].distance_m[0] for cm in (15, 30, 45, 60)
    ]
    assert (np.diff(distances) > 0).all()
