"""The `expression` feature: distances on the mesh, taken in the head's own frame so that pose does not count."""

import numpy as np

from fx.extractors.extractor import Columns, Division, Extractor, Need
from fx.extractors.faces.geometry import geometry
from fx.extractors.faces.mesh import LEFT_EYE, OUTER_EYE_CORNERS, RIGHT_EYE
from fx.extractors.window import Window
from fx.schemas.faces import EXPRESSION
from fx.schemas.table import Table

# Points of the mesh. Left and right are the person's.
_RIGHT_LIDS, _LEFT_LIDS = (159, 145), (386, 374)
_MOUTH_CORNERS, _INNER_LIPS, _UPPER_LIP = (61, 291), (13, 14), (0, 13)
_BROWS = (105, 334)


class Expression(Extractor):
    name = "expression"
    version = 1
    summary = "Eye and mouth openness, smile and brow raise"
    tables = (EXPRESSION,)
    needs = (Need.FACES,)
    division = Division.BY_STRETCH

    def extract(self, window: Window) -> dict[Table, Columns]:
        return {EXPRESSION: {**window.face_keys(), **measure_expression(window.meshes)}}


def measure_expression(meshes: np.ndarray) -> dict[str, np.ndarray]:
    """The table's columns for (n, 3, 468) meshes."""
    faces = geometry().rotations(meshes).transpose(0, 2, 1) @ meshes
    faces /= _distance(faces, OUTER_EYE_CORNERS)[:, None, None]
    right, left = (
        _distance(faces, lids) / _distance(faces, corners)
        for lids, corners in ((_RIGHT_LIDS, RIGHT_EYE), (_LEFT_LIDS, LEFT_EYE))
    )
    width, gap = _distance(faces, _MOUTH_CORNERS), _distance(faces, _INNER_LIPS)
    lift = _height(faces, _MOUTH_CORNERS) - _height(faces, _UPPER_LIP)
    return {
        "eye_open": (left + right) / 2,
        "eye_open_left": left,
        "eye_open_right": right,
        "mouth_open": gap,
        # A logistic regression on the share of votes for happiness in 1,400 FER+ training faces.
        "smile": 1 / (1 + np.exp(6.6 - 12.6 * width - 61.4 * lift - 17.7 * gap)),
        "brow_raise": _height(faces, _BROWS) - _height(faces, RIGHT_EYE + LEFT_EYE),
    }


def _distance(faces: np.ndarray, pair: tuple[int, int]) -> np.ndarray:
    return np.linalg.norm(faces[:, :, pair[0]] - faces[:, :, pair[1]], axis=1)


def _height(faces: np.ndarray, points: tuple[int, ...]) -> np.ndarray:
    return -faces[:, 1, points].mean(axis=1)
