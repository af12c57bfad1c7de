"""Split one frame's foreground into bodies."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import cv2
import numpy as np

Box = tuple[int, int, int, int]
"""x, y, width and height on the mask's grid."""

_SMALLEST_BODY = 0.004
"""As a share of the picture."""
# A faceless piece belongs to a body, as a hand does whose arm was missed, if it is this small and this near.
_PIECE_SHARE, _PIECE_REACH = 0.25, 0.35
_SPECKS = 0.01
"""Pieces that together are less than this share of the foreground are dropped."""
_PRINTED_FACE = 0.4
"""A face this much smaller than another on the same body is on a shirt, or far behind."""


@dataclass(eq=False)
class Body:
    mask: np.ndarray
    """uint8, 0 and 1."""
    area: int
    faces: list[int]
    """The tracklets whose faces lie on it."""


@dataclass(eq=False)
class _Piece:
    labels: list[int]
    """Of its connected component, and of those that have joined it."""
    box: Box
    area: int
    faces: list[int] = field(default_factory=list)


def find_bodies(foreground: np.ndarray, faces: Mapping[int, Box]) -> list[Body]:
    """The bodies, largest first. `faces` are by tracklet."""
    labels, pieces = _pieces(foreground)
    count = len(pieces) + 1
    for tracklet, (x, y, width, height) in sorted(faces.items(), key=lambda face: -face[1][2]):
        under = np.bincount(labels[max(0, y) : y + height, max(0, x) : x + width].ravel(), minlength=count)
        if under[1:].sum() > under[0]:
            piece = pieces[int(under[1:].argmax())]
            if not piece.faces or width >= _PRINTED_FACE * faces[piece.faces[0]][2]:
                piece.faces.append(tracklet)

    wholes: list[_Piece] = []
    for piece in sorted(pieces, key=lambda piece: -piece.area):
        if not piece.faces and (host := _host(piece, wholes)):
            host.labels += piece.labels
            host.area += piece.area
        elif piece.faces or piece.area >= _SMALLEST_BODY * foreground.size:
            wholes.append(piece)
    return [Body(_mask(labels, count, whole.labels), whole.area, whole.faces) for whole in wholes]


def _pieces(foreground: np.ndarray) -> tuple[np.ndarray, list[_Piece]]:
    """Each pixel's label, and the connected components in the labels' order."""
    count, labels = cv2.connectedComponents(foreground, ltype=cv2.CV_16U)
    # Most frames have one piece and a few specks, and the statistics cost three times as much as the labels.
    largest = foreground
    if count > 2:
        largest = (labels == 1 + int(cv2.calcHist([labels], [0], None, [count], [1, count + 1]).argmax())).view("u1")
    if (area := cv2.countNonZero(largest)) > (1 - _SPECKS) * cv2.countNonZero(foreground):
        return largest, [_Piece([1], (0, 0, 0, 0), area)]
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(foreground, ltype=cv2.CV_16U)
    return labels, [_Piece([label], tuple(box), area) for label, (*box, area) in enumerate(statistics.tolist())][1:]


def _mask(labels: np.ndarray, count: int, members: list[int]) -> np.ndarray:
    if count == 2:
        return labels.astype(np.uint8, copy=False)
    is_member = np.zeros(count, np.uint8)
    is_member[members] = 1
    return is_member.take(labels)


def _host(piece: _Piece, wholes: list[_Piece]) -> _Piece | None:
    larger = (whole for whole in wholes if piece.area < _PIECE_SHARE * whole.area)
    reaches = [(_gap(piece.box, whole.box) / math.sqrt(whole.area), whole) for whole in larger]
    reach, nearest = min(reaches, key=lambda pair: pair[0], default=(math.inf, None))
    return nearest if reach < _PIECE_REACH else None


def _gap(first: Box, second: Box) -> float:
    (x1, y1, w1, h1), (x2, y2, w2, h2) = first, second
    return math.hypot(max(0, x1 - x2 - w2, x2 - x1 - w1), max(0, y1 - y2 - h2, y2 - y1 - h1))
