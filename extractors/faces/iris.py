"""Place both irises with MediaPipe's iris network (Ablavatski et al. 2020)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fx.extractors.faces.mesh import LEFT_EYE, RIGHT_EYE
from fx.extractors.media.picture import Picture, Region, planar_batch
from fx.extractors.models.mediapipe import IRIS
from fx.extractors.models.model import Infer

_SIZE = (64, 64)
_CROP_OVER_EYE = 2.3
# Points of the network's lid outline.
_OUTER, _INNER, _LOWER, _UPPER = 0, 8, 4, 12


@dataclass(frozen=True)
class Eyes:
    """The first axis is the face, the second the eye, the last x and y in the picture."""

    irises: np.ndarray
    middles: np.ndarray
    """Halfway between the corners."""
    openness: np.ndarray
    """The gap between the lids over the eye's width."""


def find_eyes(pictures: Sequence[Picture], meshes: np.ndarray, infer: Infer) -> Eyes:
    """For at least one face, each with its picture and its (3, 468) mesh."""
    crops = [(picture, crop) for picture, mesh in zip(pictures, meshes, strict=True) for crop in _crops(mesh)]
    lids, irises = infer(IRIS, planar_batch([picture.sample(crop, _SIZE) for picture, crop in crops]))
    points = np.concatenate([irises.reshape(len(crops), -1, 3)[:, :1], lids.reshape(len(crops), -1, 3)], axis=1)
    points[:, :, 2] = 1
    transforms = np.array([crop.transform(_SIZE)[:2].T for _, crop in crops])
    placed = (points @ transforms).reshape(len(meshes), 2, -1, 2)
    outer, inner, lower, upper = (placed[:, :, 1 + point] for point in (_OUTER, _INNER, _LOWER, _UPPER))
    openness = np.linalg.norm(upper - lower, axis=2) / np.linalg.norm(outer - inner, axis=2)
    return Eyes(placed[:, :, 0], (outer + inner) / 2, openness)


def _crops(mesh: np.ndarray) -> list[Region]:
    """The network knows one side's eye only; a negative width mirrors the other."""
    across = mesh[:2, LEFT_EYE[0]] - mesh[:2, RIGHT_EYE[0]]
    crops = []
    for mirror, corners in zip((1, -1), (RIGHT_EYE, LEFT_EYE), strict=True):
        x, y = mesh[:2, corners].mean(axis=1).tolist()
        side = _CROP_OVER_EYE * math.dist(*mesh[:, corners].T)
        crops.append(Region(x, y, mirror * side, side, math.atan2(across[1], across[0])))
    return crops
