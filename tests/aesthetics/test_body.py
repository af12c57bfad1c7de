"""Which outline counts as the body, given what the networks say."""

import numpy as np
import pytest

from fx.extractors.aesthetics.body import body_share
from fx.extractors.media.picture import RgbPicture
from fx.extractors.models.mediapipe import SEGMENTER
from tests.aesthetics.pictures import plain

LARGE, SMALL = 128 * 96 / (256 * 144), 64 * 72 / (256 * 144)
ON_LARGE, ON_SMALL, ON_NEITHER = [100, 200, 40, 40], [700, 300, 40, 40], [500, 40, 20, 20]


def share(faces, confidence=0.95, person_logit=None):
    """In a picture of four times the segmenter's size, with a large and a small outline."""
    odds = np.log(confidence / (1 - confidence))
    mask = np.full((36, 64), -odds, np.float32)
    mask[4:, :24] = mask[18:, 42:58] = odds

    def infer(model, pictures):
        if model is SEGMENTER:
            return [mask.reshape(1, -1)]
        assert person_logit is not None, "the slow network was asked needlessly"
        return [None, np.array([[-9, person_logit]])]

    return body_share(RgbPicture(plain(128, 576, 1024)), np.array(faces, float).reshape(-1, 4), infer)


def test_the_largest_outline_with_a_face_counts():
    assert share([ON_SMALL]) == pytest.approx(SMALL)
    assert share([ON_SMALL, ON_LARGE]) == pytest.approx(LARGE)


def test_a_face_on_no_outline_gets_a_body_in_proportion():
    assert share([ON_NEITHER]) == pytest.approx(60 * 210 / (1024 * 576))


def test_without_a_face_the_person_detector_decides():
    assert share([], person_logit=1) == pytest.approx(LARGE)
    assert share([], person_logit=-1) == 0


def test_a_doubtful_outline_is_nobody():
    assert share([], confidence=0.6) == 0
