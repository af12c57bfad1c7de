"""From the 468-point mesh to the 68 iBUG landmarks and the head's pose.

The constants are fitted by training/fit_face_geometry.py.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

GEOMETRY_FILE = Path(__file__).with_name("geometry.npz")
YAW_GAIN = 0.003
"""A degree. The mesh flattens turned heads: in three-quarter studio portraits it reads 38 degrees."""


@dataclass(frozen=True)
class Geometry:
    blend: np.ndarray
    """(468, 68): each landmark as a weighted mean of the mesh points around it."""
    correction: np.ndarray
    """(204, 136): what the blend misses, mainly along a turned head's jaw, as a linear function of the shape."""
    frontal: np.ndarray
    """(3, 468): the mean mesh of faces that look at the camera."""
    tight_offset: np.ndarray
    """(1404,): the mean difference between the mesh network's output and its tight variant's."""

    def landmarks(self, meshes: np.ndarray) -> np.ndarray:
        """(n, 2, 68) from (n, 3, 468)."""
        points = meshes @ self.blend
        shapes, to_picture = level_shapes(points)
        offsets = shapes.reshape(-1, len(self.correction)) @ self.correction
        return points[:, :2] + to_picture @ offsets.reshape(-1, 2, 68)

    def rotations(self, meshes: np.ndarray) -> np.ndarray:
        """(n, 3, 3): from the frontal mesh to each mesh, by Kabsch's least-squares fit. NaN for a mesh of NaN."""
        covariances = meshes @ (self.frontal - self.frontal.mean(axis=1, keepdims=True)).T
        left, _, right = np.linalg.svd(np.nan_to_num(covariances))
        left[:, :, 2] *= np.linalg.det(left @ right)[:, None]
        return np.where(np.isnan(covariances), np.nan, left @ right)

    def pose(self, meshes: np.ndarray) -> np.ndarray:
        """(n, 3): yaw, pitch and roll in degrees, such that the rotation is Rz(roll) Ry(yaw) Rx(pitch)."""
        rotation = self.rotations(meshes)
        yaw = np.arcsin(np.clip(-rotation[:, 2, 0], -1, 1))
        pitch = np.arctan2(rotation[:, 2, 1], rotation[:, 2, 2])
        roll = np.arctan2(rotation[:, 1, 0], rotation[:, 0, 0])
        yaw, pitch, roll = np.degrees([yaw, pitch, roll])
        return np.column_stack([np.clip(yaw * (1 + YAW_GAIN * np.abs(yaw)), -90, 90), pitch, roll])


@cache
def geometry() -> Geometry:
    with np.load(GEOMETRY_FILE) as arrays:
        return Geometry(**{name: array.astype(np.float64) for name, array in arrays.items()})


def level_shapes(points: np.ndarray, eyes: tuple[int, int] = (36, 45)) -> tuple[np.ndarray, np.ndarray]:
    """Centre (n, 3, k) point sets, level their eyes and scale them to unit norm; and the 2x2 matrices back."""
    centred = points - points.mean(axis=2, keepdims=True)
    sizes = np.linalg.norm(centred, axis=(1, 2), keepdims=True)
    across = centred[:, :2, eyes[1]] - centred[:, :2, eyes[0]]
    angles = np.arctan2(across[:, 1], across[:, 0])
    cos, sin = np.cos(angles), np.sin(angles)
    turns = np.stack([cos, -sin, sin, cos], axis=1).reshape(-1, 2, 2)
    centred[:, :2] = turns.transpose(0, 2, 1) @ centred[:, :2]
    return centred / sizes, turns * sizes
