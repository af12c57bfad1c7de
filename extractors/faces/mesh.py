"""Fit MediaPipe's 468-point face mesh (Kartynnik et al. 2019)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fx.extractors.faces.geometry import geometry
from fx.extractors.media.picture import Picture, Region, planar_batch
from fx.extractors.models.mediapipe import FACE_MESH, TIGHT_FACE_MESH, MediaPipeModel
from fx.extractors.models.model import Infer

_SIDE = 192
_CROP_OVER_FACE = 1.45
_TIGHT_OPTIMISM = 6.0
"""How much higher the tight network's log-odds are on things that are no face."""

# The points at the outer and the inner corner of the person's right and left eye.
RIGHT_EYE, LEFT_EYE = (33, 133), (263, 362)
OUTER_EYE_CORNERS = (RIGHT_EYE[0], LEFT_EYE[0])


@dataclass(frozen=True)
class Mesh:
    points: np.ndarray
    """(3, 468): x and y in the picture, and z away from the camera at the same scale."""
    logit: float
    """The network's log-odds that the crop shows a face."""
    box: Region
    """The square about the points, turned so that the eyes lie level."""

    @property
    def score(self) -> float:
        return (1 + math.tanh(self.logit / 2)) / 2


def fit_meshes(picture: Picture, boxes: Sequence[Region], infer: Infer, *, tight: bool = False) -> list[Mesh]:
    """One pass of the network about each box. `tight` is a third quicker, for boxes that fit their faces well."""
    if not boxes:
        return []
    crops = [crop_about(box) for box in boxes]
    points, logits = points_in_crops(picture, crops, infer, TIGHT_FACE_MESH if tight else FACE_MESH)
    if tight:
        points, logits = points + geometry().tight_offset, logits - _TIGHT_OPTIMISM
    return [_mesh(*fit) for fit in zip(crops, points, logits[:, 0].tolist(), strict=True)]


def crop_about(box: Region) -> Region:
    return Region(box.x, box.y, box.width * _CROP_OVER_FACE, box.height * _CROP_OVER_FACE, box.angle)


def points_in_crops(picture: Picture, crops: Sequence[Region], infer: Infer, model: MediaPipeModel) -> list[np.ndarray]:
    """The network's own outputs: (n, 1404) coordinates in the 192-pixel crop, and (n, 1) log-odds."""
    left, top, right, bottom = model.trim or (0, 0, 0, 0)
    size = (_SIDE - left - right, _SIDE - top - bottom)
    shares = (left / _SIDE, top / _SIDE, 1 - right / _SIDE, 1 - bottom / _SIDE)
    return infer(model, planar_batch([picture.sample(crop.part(*shares), size) for crop in crops]))


def _mesh(crop: Region, in_crop: np.ndarray, logit: float) -> Mesh:
    (a, b, left), (c, d, top), _ = crop.transform((_SIDE, _SIDE)).tolist()
    points = np.array([[a, b, 0], [c, d, 0], [0, 0, crop.width / _SIDE]]) @ in_crop.reshape(-1, 3).T
    points[0] += left
    points[1] += top
    eyes_x, eyes_y, _ = (points[:, LEFT_EYE[0]] - points[:, RIGHT_EYE[0]]).tolist()
    angle = math.atan2(eyes_y, eyes_x)
    cos, sin = math.cos(angle), math.sin(angle)
    level = np.array([[cos, sin], [-sin, cos]]) @ points[:2]
    (x0, y0), (x1, y1) = level.min(axis=1).tolist(), level.max(axis=1).tolist()
    x, y, side = (x0 + x1) / 2, (y0 + y1) / 2, max(x1 - x0, y1 - y0, 1)
    return Mesh(points, logit, Region(cos * x - sin * y, sin * x + cos * y, side, side, angle))
