"""Find candidate faces with BlazeFace (Bazarevsky et al. 2019).

The network is fully convolutional, so it takes a picture in its own shape. It sees faces of about 12 to 100 input
pixels; a pyramid of views covers every size from there to a face that fills the picture.
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fx.extractors.media.picture import Picture, Region, Size, planar_batch
from fx.extractors.models.mediapipe import FACE_DETECTOR
from fx.extractors.models.model import Infer

_SMALLEST_SEEN = 12
_LARGEST_SEEN = 90
_PYRAMID_STEP = 3
_FINEST_VIEW = 384
"""Small pictures are searched at this many pixels along their longer side, which finds faces below `min_size`."""
_TILE, _TILE_OVERLAP = 512, 64
_COARSEST_MARGIN = 16
_SIDE_MULTIPLE = 32
_ANCHOR_STRIDE = 4
_NEARBY_VIEW, _NEARBY_FACE = 96, 28
_MIN_SCORE = 0.4
_SAME_FACE_OVERLAP = 0.3


@dataclass(frozen=True)
class Detection:
    box: Region
    """A square about the face, turned so that the eyes lie level."""
    score: float


def search(picture: Picture, min_size: float, infer: Infer, within: Region | None = None) -> list[Detection]:
    """Candidates, best first. Small ones, which cost the most to find, are sought only `within` an upright region."""
    views = _views(picture, _SMALLEST_SEEN / smallest_face(picture, min_size), within or picture.whole)
    return _merge(np.concatenate([_candidates(picture, region, size, infer) for region, size in views]))


def smallest_face(picture: Picture, min_size: float) -> float:
    """The width in pixels from which a search finds faces."""
    return max(_SMALLEST_SEEN, min(min_size, _SMALLEST_SEEN * max(picture.width, picture.height) / _FINEST_VIEW))


def search_nearby(picture: Picture, face: Region, infer: Infer) -> list[Detection]:
    """Candidates within about a face's width of this one, at a tenth of a search's cost."""
    side = face.width * _NEARBY_VIEW / _NEARBY_FACE
    return _merge(_candidates(picture, Region(face.x, face.y, side, side), (_NEARBY_VIEW, _NEARBY_VIEW), infer))


def _views(picture: Picture, scale: float, area: Region) -> Iterator[tuple[Region, Size]]:
    while True:
        coarsest = min(picture.width, picture.height) * scale <= _LARGEST_SEEN
        # A face that fills the picture needs some background around it.
        area, margin = (picture.whole, _COARSEST_MARGIN) if coarsest else (area, 0)
        (width, xs), (height, ys) = (_tiles(side * scale, margin) for side in (area.width, area.height))
        for y, x in itertools.product(ys, xs):
            yield Region(area.x + x / scale, area.y + y / scale, width / scale, height / scale), (width, height)
        if coarsest:
            return
        scale, area = scale / _PYRAMID_STEP, picture.whole


def _tiles(length: float, margin: int) -> tuple[int, list[float]]:
    """The side and the centres of the fewest equal tiles that cover a length, measured from its middle."""
    count = max(1, math.ceil((length - _TILE_OVERLAP) / (_TILE - _TILE_OVERLAP)))
    needed = round((length + (count - 1) * _TILE_OVERLAP) / count) + margin
    side = max(1, math.ceil(needed / _SIDE_MULTIPLE)) * _SIDE_MULTIPLE
    return side, np.linspace(-(length - side) / 2, (length - side) / 2, count).tolist() if count > 1 else [0.0]


def _candidates(picture: Picture, region: Region, size: Size, infer: Infer) -> np.ndarray:
    """A row for each anchor that fires: x, y, side, the step from the right eye to the left, and the score."""
    sample = picture.sample(region, size, black_outside=True, smooth=size[0] * size[1] < 128**2)
    boxes, logits = (output[0] for output in infer(FACE_DETECTOR, planar_batch([sample])))
    anchors = np.flatnonzero(logits > math.log(_MIN_SCORE / (1 - _MIN_SCORE)))
    boxes = boxes.reshape(-1, 16)[anchors]
    row, column = np.divmod(anchors, size[0] // _ANCHOR_STRIDE)
    centres = (np.column_stack([column, row]) + 0.5) * _ANCHOR_STRIDE + boxes[:, :2]
    (step, _, left), (_, _, top), _ = region.transform(size)
    sides, eyes = boxes[:, 2:4].max(axis=1) * step, (boxes[:, 6:8] - boxes[:, 4:6]) * step
    rows = np.column_stack([centres * step + (left, top), sides, eyes, 1 / (1 + np.exp(-logits[anchors]))])
    return rows[sides > 0]


def _merge(candidates: np.ndarray) -> list[Detection]:
    """Average the candidates that overlap the best one, by score, and go on with the rest."""
    detections = []
    candidates = candidates[np.argsort(-candidates[:, -1], kind="stable")]
    while len(candidates):
        centres, sides, scores = candidates[:, :2], candidates[:, 2:3], candidates[:, -1]
        shared = np.clip((sides + sides[0]) / 2 - np.abs(centres - centres[0]), 0, np.minimum(sides, sides[0])).prod(
            axis=1
        )
        same = shared > _SAME_FACE_OVERLAP * (sides[:, 0] ** 2 + sides[0, 0] ** 2 - shared)
        x, y, side, eyes_x, eyes_y, _ = np.average(candidates[same], axis=0, weights=scores[same]).tolist()
        detections.append(Detection(Region(x, y, side, side, math.atan2(eyes_y, eyes_x)), float(scores[0])))
        candidates = candidates[~same]
    return detections
