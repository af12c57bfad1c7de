"""Whether a picture shows a person, and how much of it the largest one takes up.

The segmenter outlines people well, but also most animals and objects. So an outline counts only if a face lies on it,
or if there is no face and the person detector sees somebody. That network is slow, and is asked last.
"""

import cv2
import numpy as np

from fx.extractors.media.picture import Picture, Region, planar_batch
from fx.extractors.models.mediapipe import PERSON_DETECTOR
from fx.extractors.models.model import Infer
from fx.extractors.motion.bodies import find_bodies
from fx.extractors.motion.segmenter import segment

_CONFIDENT_OUTLINE = 0.8
_DETECTOR_SIDE = 224
# An upright body's left, top, right and bottom, in face boxes from the top left corner of its face's.
_BODY_ABOUT_FACE = np.array([[-1, -0.5], [2, 10]])


def body_share(picture: Picture, faces: np.ndarray, infer: Infer) -> float:
    """The largest person's box over the picture's area, or 0. `faces` is (n, 4): x, y, w and h."""
    probabilities = (1 + np.tanh(next(segment([picture], infer)) / 2)) / 2
    faces = faces / np.tile((picture.width, picture.height), 2)
    on_grid = np.rint(faces * np.tile(probabilities.shape[::-1], 2)).astype(int).tolist()
    bodies = find_bodies((probabilities > 0.5).view(np.uint8), dict(enumerate(map(tuple, on_grid))))
    if len(faces):
        people = [body for body in bodies if body.faces]
        if not people:
            corners = np.clip(faces[:, None, :2] + _BODY_ABOUT_FACE * faces[:, None, 2:], 0, 1)
            return (corners[:, 1] - corners[:, 0]).prod(axis=1).max()
    else:
        people = [body for body in bodies if cv2.mean(probabilities, body.mask)[0] > _CONFIDENT_OUTLINE]
        if not (people and _detects_person(picture, infer)):
            return 0.0
    boxes = (cv2.boundingRect(body.mask) for body in people)
    return max(width * height for _, _, width, height in boxes) / probabilities.size


def _detects_person(picture: Picture, infer: Infer) -> bool:
    side = max(picture.width, picture.height)
    view = Region(picture.whole.x, picture.whole.y, side, side)
    sample = picture.sample(view, (_DETECTOR_SIDE, _DETECTOR_SIDE), black_outside=True)
    _, logits = infer(PERSON_DETECTOR, planar_batch([sample]))
    return logits.max() > 0
