"""Faces in stills."""

import csv
import zipfile
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from skimage import data as photographs

from fx.extractors.faces.geometry import YAW_GAIN, geometry
from fx.extractors.models.dlib_model import DLIB_68
from tests.scenes import bust, scene, write_image


def centres(faces):
    return np.column_stack([faces.x + faces.w / 2, faces.y + faces.h / 2])


def points(landmarks):
    """(n, 68, 2)"""
    return np.stack([np.stack(landmarks["xs"]), np.stack(landmarks["ys"])], axis=2)


def landmark_error(found, truth):
    return np.linalg.norm(found - truth, axis=-1).mean(-1) / np.linalg.norm(
        truth[..., 45, :] - truth[..., 36, :], axis=-1
    )


def unpack(data, name, folder):
    with zipfile.ZipFile(data / f"{name}.zip") as archive:
        archive.extractall(folder)
    return folder / name


@given(st.floats(-70, 70), st.floats(-80, 80), st.floats(-170, 170), st.floats(0.1, 900))
def test_pose_is_scipys_xyz_euler_angles(yaw, pitch, roll, size):
    rotation = Rotation.from_euler("xyz", [pitch, yaw, roll], degrees=True).as_matrix()
    mesh = size * rotation @ geometry().frontal + [[300], [200], [0]]
    assert geometry().pose(mesh[None])[0] == pytest.approx([yaw * (1 + YAW_GAIN * abs(yaw)), pitch, roll], abs=1e-3)


def test_landmarks_are_in_ibug_order():
    xs, ys = geometry().landmarks(geometry().frontal[None])[0]
    assert ys.argmax() == 8
    assert (np.diff(xs[:17]) > 0).all()
    assert xs[36] < xs[39] < xs[30] < xs[42] < xs[45]
    assert ys[19] < ys[37] < ys[41] < ys[30] < ys[51] < ys[57]


def test_turning_and_mirroring_a_picture_change_pose_as_the_codebook_says(measure, tmp_path):
    picture = scene((0, 240, 130, 90))
    clockwise = cv2.warpAffine(picture, cv2.getRotationMatrix2D((240, 130), -20, 1), (480, 270))
    plain, turned, mirrored = (
        measure(write_image(tmp_path / "a.png", pixels))["faces"].iloc[0]
        for pixels in (picture, clockwise, clockwise[:, ::-1])
    )
    assert turned.roll - plain.roll == pytest.approx(20, abs=2)
    assert (mirrored.roll, mirrored.yaw, mirrored.pitch) == pytest.approx(
        (-turned.roll, -turned.yaw, turned.pitch), abs=4
    )


def test_a_dozen_faces_are_all_found_and_numbered_from_the_left(measure, tmp_path):
    people = [(index, 110 + 200 * (index // 2) + 30 * (index % 2), 130 + 330 * (index % 2), 70) for index in range(12)]
    tables = measure(write_image(tmp_path / "a.jpg", scene(*people, size=(1280, 720))))
    assert tables["frames"].n_faces.tolist() == [12]
    assert centres(tables["faces"].sort_values("track")) == pytest.approx(np.array(people)[:, 1:3], abs=15)
    assert tables["faces"].is_main.sum() == 1


def test_40_pixel_faces_are_found_anywhere_in_a_4000_pixel_photograph(measure, tmp_path):
    random = np.random.default_rng(0)
    people = [
        (0, x + random.uniform(0, 90), y + random.uniform(0, 90), 40)
        for x in range(30, 3900, 480)
        for y in range(50, 2900, 700)
    ]
    faces = measure(write_image(tmp_path / "a.jpg", scene(*people, size=(4000, 3000)), quality=92))["faces"]
    assert len(faces) == len(people)
    assert np.linalg.norm(centres(faces)[:, None] - np.array(people)[:, 1:3], axis=2).min(axis=0).max() < 12


@pytest.mark.parametrize("side", [64, 200, 700, 2000])
def test_a_face_that_fills_the_picture_is_found(measure, tmp_path, side):
    faces = measure(write_image(tmp_path / "a.jpg", cv2.resize(bust()[68:178, 50:160], (side, side))))["faces"]
    assert len(faces) == 1
    assert faces.w[0] > 0.7 * side


@pytest.mark.parametrize(
    "pixels",
    [photographs.coffee(), photographs.brick(), *(np.zeros(shape, np.uint8) for shape in [(1, 1), (1, 900), (900, 2)])],
)
def test_no_face_is_an_answer(measure, tmp_path, pixels):
    tables = measure(write_image(tmp_path / "a.png", pixels), "faces,landmarks,motion,gaze,expression")
    assert tables["frames"][["frame", "t", "n_faces"]].to_numpy().tolist() == [[0, 0, 0]]
    assert all(tables[name].empty for name in ("faces", "landmarks", "gaze", "expression"))
    assert tables["motion"].area.isna().all()


def test_the_crop_backend_gives_every_picture_one_face_and_null_for_what_it_cannot_measure(measure, tmp_path):
    features = "faces,landmarks,gaze,expression"
    face = measure(
        write_image(tmp_path / "a.png", cv2.resize(bust()[62:178, 47:163], (48, 48))), features, backend="crop"
    )
    blank = measure(write_image(tmp_path / "b.png", np.zeros((48, 48), np.uint8)), features, backend="crop")
    assert all(len(table) == 1 for table in (*face.values(), *blank.values()))
    assert points(face["landmarks"])[0, 30] == pytest.approx((24, 27), abs=5)
    assert blank["faces"].is_main[0]
    for table, column in ("faces", "yaw"), ("landmarks", "xs"), ("gaze", "eye_contact"), ("expression", "smile"):
        assert blank[table][column].isna().all()


def test_the_dlib_backend_stores_dlibs_own_points(measure, tmp_path):
    dlib = pytest.importorskip("dlib")
    pixels = scene((0, 240, 130, 90))
    (box,) = dlib.get_frontal_face_detector()(pixels, 1)
    expected = [(point.x, point.y) for point in dlib.shape_predictor(str(DLIB_68.path))(pixels, box).parts()]
    tables = measure(write_image(tmp_path / "a.png", pixels), "faces,landmarks", backend="dlib")
    assert points(tables["landmarks"])[0] - 0.5 == pytest.approx(np.array(expected))
    assert abs(tables["faces"].yaw[0]) < 15


def test_landmarks_on_lfpw(measure, data, tmp_path):
    """These photographs were used for fitting. training/fit_face_geometry.py prints the held-out error."""
    errors = []
    for labels in sorted(unpack(data, "lfpw", tmp_path).glob("*.pts")):
        found = points(measure(labels.with_suffix(".jpg"), "landmarks")["landmarks"].dropna())
        errors.append(landmark_error(found, np.loadtxt(labels, skiprows=3, max_rows=68) - 1).min())
    assert max(errors) < 0.15
    assert np.mean(errors) < 0.04


def test_group_photographs(measure, data):
    for image in ElementTree.parse(data / "group_photos/training.xml").iter("image"):
        found = centres(measure(data / "group_photos" / image.get("file"))["faces"])
        boxes = np.array([[int(box.get(key)) for key in ("left", "top", "width")] for box in image.iter("box")])
        assert len(found) == len(boxes)
        distances = np.linalg.norm(found[:, None] - (boxes[:, :2] + boxes[:, 2:] / 2), axis=2).min(axis=0)
        assert (distances < boxes[:, 2] / 3).all()


def test_head_pose_on_aflw2000(measure, data):
    errors = []
    for row in csv.DictReader((data / "head_pose/pose.csv").read_text().splitlines()):
        face = measure(data / "head_pose" / row["image"])["faces"].query("is_main").iloc[0]
        # That set's pitch is positive looking up.
        errors.append(
            [face.yaw - float(row["yaw_deg"]), face.pitch + float(row["pitch_deg"]), face.roll - float(row["roll_deg"])]
        )
    assert np.abs(errors).mean() < 7


def test_gaze_and_smile_on_the_london_set(measure, data, tmp_path):
    folder, rows = unpack(data, "london", tmp_path), {}
    for view in "neutral_front", "smiling_front", "neutral_left_3quarter":
        for smiling in sorted((folder / "smiling_front").iterdir())[:12]:
            tables = measure(next((folder / view).glob(f"{smiling.name[:3]}*")), "faces,gaze,expression")
            rows.setdefault(view, []).append(
                {**tables["faces"].iloc[0], **tables["gaze"].iloc[0], **tables["expression"].iloc[0]}
            )
    neutral, smiling, turned = (
        {key: np.array([row[key] for row in view]) for key in view[0]} for view in rows.values()
    )
    assert neutral["eye_contact"].all()
    assert not turned["eye_contact"].any()
    assert np.median(np.abs(turned["gaze_yaw"] - turned["yaw"])) < 8
    assert (smiling["smile"] > neutral["smile"]).all()
    assert np.abs(turned["brow_raise"] - neutral["brow_raise"]).mean() < 0.02
