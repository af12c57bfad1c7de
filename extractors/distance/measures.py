"""Distance from a depth map, and from a face's size."""

import math

import cv2
import numpy as np

from fx.extractors.faces.geometry import geometry
from fx.extractors.faces.mesh import LEFT_EYE, OUTER_EYE_CORNERS, RIGHT_EYE, Mesh
from fx.extractors.media.picture import Picture, Region

_EYE_SPAN_M = 0.09
"""Between an adult's outer eye corners."""
_NOSE_TIP = 1
_REACH_M = 0.7
"""Readings further than an arm's length from the median are the background, seen past the silhouette's edge."""
_FEWEST_READINGS = 0.25
_MOST_YAW = 60
# The mesh's log-odds. An arm across the eyes brings a clear face's down to between the two.
_DOUBTFUL, _CLEAR = 6.0, 19.0
_EYE_CONTRAST = 0.15


def mean_depth(depth: np.ndarray, silhouette: np.ndarray) -> float:
    """Metres; NaN if the sensor missed most of the silhouette. The two arrays may differ in resolution."""
    inside = cv2.resize(silhouette, depth.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT) > 0
    readings = depth[inside & (depth > 0)]
    if len(readings) <= _FEWEST_READINGS * inside.sum():
        return math.nan
    middle = np.partition(readings, len(readings) // 2)[len(readings) // 2]
    return float(readings[np.abs(readings - middle) <= _REACH_M].mean())


def is_measurable(picture: Picture, mesh: Mesh, yaw: float) -> bool:
    """Not if the face is turned far away or its eyes are covered: the mesh then guesses its size."""
    if mesh.logit < _DOUBTFUL or abs(yaw) > _MOST_YAW:
        return False
    return mesh.logit >= _CLEAR or any(_shows_eye(picture, mesh, corners) for corners in (RIGHT_EYE, LEFT_EYE))


def _shows_eye(picture: Picture, mesh: Mesh, corners: tuple[int, int]) -> bool:
    """Open or shut, an eye has something darker than the skin around it."""
    x, y = mesh.points[:2, corners].mean(axis=1).tolist()
    width = math.dist(*mesh.points[:, corners].T)
    patch = picture.sample(Region(x, y, width, width / 2, mesh.box.angle), (16, 8))
    dark, light = np.percentile(patch[..., 1], (5, 80))
    return bool(dark < (1 - _EYE_CONTRAST) * light)


def face_distances(meshes: np.ndarray, focal_length: float) -> np.ndarray:
    """Metres to each of the (n, 3, 468) meshes, if it is of an adult's size. The focal length is in pixels.

    The mean face, turned as this one is, is compared with it above the nose's tip, where talking changes nothing.
    """
    frontal = geometry().frontal
    upper = frontal[1] <= frontal[1, _NOSE_TIP]
    metres = frontal * _EYE_SPAN_M / math.dist(*frontal[:, OUTER_EYE_CORNERS].T)
    true_size, seen_size = (
        np.sqrt(points[:, :2, upper].var(axis=2).sum(axis=1))
        for points in (geometry().rotations(meshes) @ metres, meshes)
    )
    return focal_length * true_size / seen_size
