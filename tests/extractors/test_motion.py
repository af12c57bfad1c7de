import math

import cv2
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import loadmat
from skimage.measure import regionprops

from fx.extractors.columns import to_batch
from fx.extractors.faces.finding import Face
from fx.extractors.faces.people import People
from fx.extractors.media.open import open_media
from fx.extractors.media.picture import Region, RgbPicture
from fx.extractors.media.source import Source
from fx.extractors.motion.extractor import Motion
from fx.extractors.motion.quantity import MotionMeter, contraction
from fx.extractors.motion.silhouettes import Silhouettes
from fx.extractors.window import Frame, Window
from fx.schemas.motion import MOTION
from tests.scenes import scene, write_video


def rectangles(*spans, size=(60, 400)):
    mask = np.zeros(size, np.uint8)
    for left, width in spans:
        mask[10:50, left : left + width] = 1
    return mask


def quantities(masks, times):
    meter = MotionMeter()
    return np.array([meter.measure(t, mask) for t, mask in zip(times, masks, strict=True)])


@given(st.integers(1, 40), st.integers(0, 20))
def test_a_sliding_rectangle_gives_n_v_over_w(width, speed):
    speed = min(speed, width)
    values = quantities([rectangles((speed * index, width)) for index in range(12)], np.arange(12) / 25)
    assert np.isnan(values[:4]).all()
    assert values[4:] == pytest.approx(4 * speed / width)


@given(st.sampled_from([3, 10, 15, 24, 28.125, 29.97, 60, 120]), st.integers(0, 1000))
def test_random_silhouettes_follow_the_plain_formula(rate, seed):
    random = np.random.default_rng(seed)
    masks = (random.random((45, 6, 6)) < 0.3) & (random.random((45, 1, 1)) > 0.03)
    n = max(1, math.floor(0.16 * rate + 0.5))
    expected = [
        (masks[index - n : index].any(axis=0) & ~masks[index]).sum() / masks[index].sum() * 0.16 * rate / n
        if index >= n and masks[index - n : index + 1].any(axis=(1, 2)).all()
        else math.nan
        for index in range(len(masks))
    ]
    assert quantities(masks.view(np.uint8), np.arange(45) / rate) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("gaps", [[4], [2], [1], [1, 3, 2, 5]], ids=["15 fps", "30 fps", "60 fps", "variable"])
def test_one_movement_gives_one_value_at_any_rate(gaps):
    ticks = np.cumsum(np.resize(gaps, 20))
    values = quantities([rectangles((2 * tick, 80)) for tick in ticks], ticks / 60)
    assert values[10:] == pytest.approx(0.16 * 120 / 80)


def test_contraction_is_scikit_images_extent():
    disc = cv2.circle(np.zeros((200, 200), np.uint8), (100, 100), 80, 1, -1)
    assert contraction(rectangles((5, 30))) == 1
    assert contraction(disc) == pytest.approx(regionprops(disc)[0].extent) == pytest.approx(math.pi / 4, abs=0.015)
    assert math.isnan(contraction(rectangles()))


def staged(steps, main=0, cuts=()):
    """The table for drawn silhouettes. Each step is the mask, and each visible face's x by tracklet."""
    picture, silhouettes, motion, frames = (
        RgbPicture(np.zeros((120, 800, 3), np.uint8)),
        Silhouettes(None, Source),
        Motion(None, None),
        [],
    )
    for index, (mask, faces) in enumerate(steps):
        frames.append(Frame(index, index / 25, picture, starts_shot=index in (0, *cuts)))
        frames[-1].faces = {tracklet: Face(Region(2 * x, 40, 20, 20), 1, None) for tracklet, x in faces.items()}
        frames[-1].scene = silhouettes.step(frames[-1], mask)
    rows = motion.revise(MOTION, to_batch(MOTION, motion.extract(Window(frames))[MOTION]), People(np.arange(2), main))
    return pa.table(rows).to_pandas()


@pytest.mark.parametrize(("main", "qom", "area"), [(0, 0, 40 * 40 * 4), (1, 4 * 3 / 30, 30 * 40 * 4)])
def test_only_the_main_persons_silhouette_is_measured(main, qom, area):
    rows = staged([(rectangles((10, 40), (200 + 3 * i, 30)), {0: 30, 1: 215 + 3 * i}) for i in range(12)], main)
    assert rows.frame.tolist() == list(range(12))
    assert rows.qom[4:].tolist() == pytest.approx([qom] * 8)
    assert (set(rows.area), set(rows.n_people)) == ({area}, {2})


@pytest.mark.parametrize("shows_face", [True, False])
def test_motion_is_null_while_two_people_touch(shows_face):
    lefts = [*range(150, 40, -5), *[40] * 10, *range(45, 150, 5)]
    rows = staged(
        [(rectangles((10, 40), (left, 40)), {0: 30} | ({1: left + 25} if shows_face else {})) for left in lefts]
    )
    assert rows.area.isna().tolist() == [left <= 50 for left in lefts]
    assert set(rows.qom.dropna()) == {0}
    assert set(rows.n_people) == {2}


def test_a_silhouette_stays_its_owners_before_and_after_the_face_shows():
    rows = staged([(rectangles((10 + i, 40), (300, 40)), {0: 30 + i} if 8 <= i < 12 else {}) for i in range(20)])
    assert rows.qom[4:].tolist() == pytest.approx([0.1] * 16)


def test_a_detached_hand_belongs_to_its_body():
    rows = staged([(rectangles((10, 40), (54, 6), (380, 1)), {0: 30})])
    assert (rows.area[0], rows.n_people[0]) == (46 * 40 * 4, 1)


def test_motion_is_not_measured_across_a_cut():
    rows = staged([(rectangles((10 + 20 * (i >= 10), 40)), {0: 40}) for i in range(20)], cuts=[10])
    assert rows.qom.isna().tolist() == [i % 10 < 4 for i in range(20)]


def test_without_faces_the_only_lasting_silhouette_is_measured():
    masks = [rectangles((10, 40))] * 3 + [rectangles()] * 2 + [rectangles((10, 40))] * 20
    rows = staged([(mask, {}) for mask in masks], main=None)
    assert rows.n_people.tolist() == rows.area.notna().tolist() == [0] * 5 + [1] * 20


def test_sampling_only_thins_the_rows(measure, tmp_path):
    path = write_video(tmp_path / "a.mp4", (scene((0, 180 + 3 * index, 110, 80)) for index in range(40)))
    every, sampled = (measure(path, "motion", fps=fps)["motion"] for fps in (None, 5))
    assert every.qom[4:].notna().all()
    pd.testing.assert_frame_equal(sampled, every[::5].reset_index(drop=True))


def test_a_filmed_movement_gives_one_value_at_15_30_and_60_fps(measure, data, tmp_path):
    _, picture = next(open_media(data / "fi/train/_hR9AD-eIy8.005.mp4").frames())
    means = []
    for rate in 15, 30, 60:
        frames = (picture.sample(Region(740 - 200 * i / rate, 360, 1280, 720), (640, 360)) for i in range(rate))
        motion = measure(write_video(tmp_path / f"{rate}.mp4", frames, rate), "motion")["motion"]
        means.append(motion.qom[motion.t > 0.25].mean())
    assert min(means) > 0.95 * max(means) > 0.03


def test_a_jump_cut_in_a_real_clip_is_null(measure, data):
    motion = measure(data / "fi/train/h-jMFLm6U_Y.000.mp4", "motion")["motion"]
    assert motion.frame[motion.qom.isna()].tolist() == [*range(5), *range(236, 241), *range(385, 390)]


def test_running_moves_more_than_waving_one_hand_in_the_weizmann_masks(data):
    masks = loadmat(data / "weizmann_masks.mat", simplify_cells=True)["original_masks"]

    def means(action):
        clips = [
            np.moveaxis(clip > 0, 2, 0).astype(np.uint8, order="C")
            for name, clip in masks.items()
            if f"_{action}" in name
        ]
        return [np.nanmean(quantities(clip, np.arange(len(clip)) / 25)) for clip in clips]

    assert min(means("run")) > 3 * max(means("wave1")) > 0
