import cmath
from dataclasses import astuple

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from fx.extractors.faces.alignment import align
from fx.extractors.faces.geometry import geometry
from fx.extractors.media.picture import Region, RgbPicture
from fx.extractors.predictions.running import face_crop
from fx.extractors.training.augmentation import augment
from fx.extractors.training.patches import cut_patch

BOX = Region(50, 60, 40, 40, 0.2)
NO_MESH = np.full((2, 68), np.nan)
FRONTAL = geometry().landmarks(geometry().frontal[None])[0]


@given(st.floats(-3, 3), st.floats(0.1, 500), st.complex_numbers(max_magnitude=4000))
def test_the_crop_moves_turns_and_grows_with_the_face(angle, zoom, shift):
    factor = cmath.rect(zoom, angle)
    moved = (FRONTAL[0] + 1j * FRONTAL[1]) * factor + shift
    before, after = align(FRONTAL, BOX), align(np.array([moved.real, moved.imag]), BOX)
    centre = complex(before.x, before.y) * factor + shift
    expected = (centre.real, centre.imag, before.width * zoom, before.width * zoom, before.angle + angle)
    assert astuple(after) == pytest.approx(expected, abs=1e-6)


def test_the_crop_matches_the_box_that_stands_in_for_it():
    (left, top, _), (right, bottom, _) = geometry().frontal.min(axis=1), geometry().frontal.max(axis=1)
    side = bottom - top
    crop = align(FRONTAL, BOX)
    assert astuple(crop)[:3] == pytest.approx(((left + right) / 2, (top + bottom) / 2, side), abs=0.05 * side)
    assert align(NO_MESH, BOX, 1.5) == Region(50, 60, 60, 60, 0.2)


@pytest.fixture
def picture():
    return RgbPicture(cv2.resize(np.random.default_rng(0).integers(0, 256, (12, 12, 3), np.uint8), (120, 120)))


def test_training_without_jitter_sees_what_extraction_sees(picture):
    patch = cut_patch(picture, align(NO_MESH, BOX, 1.1), 40)
    view = augment(torch.tensor(patch[None]), 40, 0, mirror=False)[0].permute(1, 2, 0).numpy() * 255
    assert np.abs(view - face_crop((picture, NO_MESH, BOX), 1.1, (40, 40))).mean() < 1


def test_a_tall_input_does_not_stretch_the_face(picture):
    square, tall = (face_crop((picture, NO_MESH, BOX), 1, size).astype(int) for size in ((40, 40), (40, 60)))
    assert np.abs(tall[10:50] - square).max() <= 2
