"""Split one frame's foreground into bodies."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

Box = tuple[int, int, int, int]
"""x, y, width and height on the mask's grid."""

_SMALLEST_BODY = 0.004
"""As a share of the picture."""
# A faceless piece belongs to a body, as a hand does whose arm was missed, if it is this small and this near.
_PIECE_SHARE, _PIECE_REACH = 0.25, 0.35
_PRINTED_FACE = 0.4
"""A face this much smaller than another on the same body is on a shirt, or far behind."""


@dataclass(eq=False)
class Body:
    mask: np.ndarray
    """uint8, 0 and 1."""
    area: int
    faces: list[int] = field(default_factory=list)
    """The tracklets whose faces lie on it."""

    @cached_property
    def core(self) -> Box:
        """The box about its largest piece."""
        return cv2.boundingRect(self.mask)  # type: ignore[return-value]


def find_bodies(foreground: np.ndarray, faces: Mapping[int, Box]) -> list[Body]:
    """The bodies, largest first. `faces` are by tracklet."""
    count, labels = cv2.connectedComponents(foreground, ltype=cv2.CV_16U)
    if count == 2:
        pieces = [Body(foreground, cv2.countNonZero(foreground))]
    else:
        masks = ((labels == label).view(np.uint8) for label in range(1, count))
        pieces = [Body(mask, cv2.countNonZero(mask)) for mask in masks]
    for tracklet, (x, y, width, height) in sorted(faces.items(), key=lambda face: -face[1][2]):
        under = np.bincount(labels[max(0, y) : y + height, max(0, x) : x + width].ravel(), minlength=count)
        if under[1:].sum() > under[0]:
            piece = pieces[int(under[1:].argmax())]
            if not piece.faces or width >= _PRINTED_FACE * faces[piece.faces[0]][2]:
                piece.faces.append(tracklet)

    bodies: list[Body] = []
    for piece in sorted(pieces, key=lambda piece: -piece.area):
        host = None if piece.faces else _host(piece, bodies)
        if host:
            host.mask |= piece.mask
            host.area += piece.area
        elif piece.faces or piece.area >= _SMALLEST_BODY * foreground.size:
            bodies.append(piece)
    return bodies


def _host(piece: Body, bodies: list[Body]) -> Body | None:
    reaches = [
        (_gap(piece, body) / math.sqrt(body.area), body) for body in bodies if piece.area < _PIECE_SHARE * body.area
    ]
    reach, nearest = min(reaches, key=lambda pair: pair[0], default=(math.inf, None))
    return nearest if reach < _PIECE_REACH else None


def _gap(first: Body, second: Body) -> float:
    """Between their bounding boxes."""
    (x1, y1, w1, h1), (x2, y2, w2, h2) = first.core, second.core
    return math.hypot(max(0, x1 - x2 - w2, x2 - x1 - w1), max(0, y1 - y2 - h2, y2 - y1 - h1))
