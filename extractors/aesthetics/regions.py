"""Regions of one colour, by mean shift in position and L*u*v* (Comaniciu and Meer 2002)."""

import numpy as np

from fx.extractors.aesthetics.colour_spaces import to_luv
from fx.extractors.aesthetics.kernel import kernel
from fx.extractors.aesthetics.resize import BOX, resize, shrunk_size

_LONGER_SIDE = 128
_REACH, _COLOUR_RADIUS = 7, 6.5
_SMALLEST_MOVE, _MOST_MOVES = 0.1, 20
_LINK_DISTANCE, _SMALLEST_AREA = 3.25, 20

_SIDE = 2 * _REACH + 1
# A window is read as one run of whole vectors, in which the places beyond its 225 pixels weigh nothing.
_RUN = 232
_PLACES = np.arange(_RUN)
_WEIGHTS = (_PLACES < _SIDE**2).astype(np.float32)
# One sum, exact in float32, adds up the pixels' offsets both across and down.
_DOWN = np.float32(1024)
_OFFSETS = (_PLACES % _SIDE - _REACH + _DOWN * (_PLACES // _SIDE - _REACH)).astype(np.float32)
_OUTSIDE = 1e4
# Paths merge, so two moves in five have been made before. Points count as one if they differ only by rounding.
_REMEMBERED_MOVES, _SAME_POINT = 8192, np.float32(3e-5**2)


def regions(rgb: np.ndarray) -> tuple[int, float]:
    """The number of regions, and their mean share of the picture."""
    (small,) = resize(rgb, [shrunk_size(rgb.shape[1], rgb.shape[0], _LONGER_SIDE)], BOX)
    modes = mean_shift(to_luv(small).astype(np.float32))
    across, down = (np.square(np.diff(modes, axis=axis)).sum(axis=0) < _LINK_DISTANCE**2 for axis in (2, 1))
    components = np.arange(modes[0].size)
    _join(across, down, components)
    areas = np.bincount(components)
    areas = areas[areas >= _SMALLEST_AREA]
    return (len(areas), areas.mean() / components.size) if len(areas) else (0, 0.0)


def mean_shift(luv: np.ndarray) -> np.ndarray:
    """(3, height, width): the colour at which the point that starts from each pixel comes to rest."""
    _, height, width = luv.shape
    padded = np.full((3, height + _SIDE, width + _SIDE), _OUTSIDE, np.float32)
    padded[:, _REACH : _REACH + height, _REACH : _REACH + width] = luv
    # Each column has a copy of the 15 columns around it, in which any window's pixels lie end to end.
    strips = np.empty((width, 3, (height + _SIDE) * _SIDE), np.float32)
    _copy_strips(padded, strips)
    points = np.empty((width, height, 5), np.float32)
    points[..., :2], points[..., 2:] = np.indices((width, height)).transpose(1, 2, 0), luv.T
    _shift(strips, points, np.empty(height, np.uintp), np.full((_REMEMBERED_MOVES, 10), _OUTSIDE, np.float32))
    return np.ascontiguousarray(points[..., 2:].T)


@kernel
def _copy_strips(padded: np.ndarray, strips: np.ndarray) -> None:
    for x in range(len(strips)):
        for channel in range(3):
            for y in range(padded.shape[1]):
                source, target = padded[channel, y, x:], strips[x, channel, y * _SIDE :]
                for k in range(_SIDE):
                    target[k] = source[k]


@kernel
def _shift(strips: np.ndarray, points: np.ndarray, moving: np.ndarray, moves: np.ndarray) -> None:
    """`moves` is a hash table, by position, of points and where they went."""
    for x in range(len(points)):
        count = len(moving)
        for y in range(count):
            moving[y] = y
        # A column's points move in turns, so that the processor can start on one before it has finished the last.
        for _ in range(_MOST_MOVES):
            still_moving = 0
            for i in range(count):
                point = points[x, moving[i]]
                move = moves[np.uint32(np.float32(7919) * point[0] + np.float32(4513) * point[1]) % _REMEMBERED_MOVES]
                if _squared_distance(point, move) > _SAME_POINT:
                    for k in range(5):
                        move[k] = point[k]
                    move[5], move[6], move[7], move[8], move[9] = _mean_nearby(strips, point)
                moving[still_moving] = moving[i]
                still_moving += _squared_distance(point, move[5:]) >= np.float32(_SMALLEST_MOVE**2)
                for k in range(5):
                    point[k] = move[5 + k]
            count = still_moving


@kernel
def _mean_nearby(strips: np.ndarray, point: np.ndarray) -> tuple[float, float, float, float, float]:
    """The mean position and colour of the pixels of like colour around a point; the point itself if there are none."""
    x, y, level, u, v = point[0], point[1], point[2], point[3], point[4]
    column, row = np.uint32(x + np.float32(0.5)), np.uint32(y + np.float32(0.5))
    n = offsets = sum_l = sum_u = sum_v = np.float32(0)
    for k in range(_RUN):
        place = np.uintp(row * _SIDE + k)
        dl, du, dv = strips[column, 0, place] - level, strips[column, 1, place] - u, strips[column, 2, place] - v
        weight = _WEIGHTS[k]
        if dl * dl + du * du + dv * dv > np.float32(_COLOUR_RADIUS**2):
            weight = np.float32(0)
        n += weight
        offsets += weight * _OFFSETS[k]
        sum_l, sum_u, sum_v = sum_l + weight * dl, sum_u + weight * du, sum_v + weight * dv
    if not n:
        return x, y, level, u, v
    down = np.rint(offsets / _DOWN)
    x, y = (np.float32(column) * n + offsets - _DOWN * down) / n, (np.float32(row) * n + down) / n
    return x, y, level + sum_l / n, u + sum_u / n, v + sum_v / n


@kernel
def _squared_distance(first: np.ndarray, second: np.ndarray) -> np.float32:
    total = np.float32(0)
    for k in range(5):
        total += (first[k] - second[k]) * (first[k] - second[k])
    return total


@kernel
def _join(across: np.ndarray, down: np.ndarray, parents: np.ndarray) -> None:
    """Union-find. Each pixel ends up with the index of its component's first pixel."""
    width = down.shape[1]
    for y in range(len(across)):
        for x in range(width):
            here = y * width + x
            root = here
            if x and across[y, x - 1]:
                root = parents[here] = parents[here - 1]
            if y and down[y - 1, x]:
                other = here - width
                while parents[other] != other:
                    other = parents[other]
                while parents[root] != root:
                    root = parents[root]
                parents[here] = parents[max(root, other)] = min(root, other)
    for here in range(len(parents)):
        parents[here] = parents[parents[here]]
