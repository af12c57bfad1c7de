"""Regions of one colour, by mean shift in position and L*u*v* (Comaniciu and Meer 2002)."""

import numpy as np

from fx.extractors.aesthetics.colour_spaces import to_luv
from fx.extractors.aesthetics.kernel import kernel
from fx.extractors.aesthetics.resize import box, resize, shrunk_size

_LONGER_SIDE = 128
_REACH, _COLOUR_RADIUS = 7, 6.5
_SMALLEST_MOVE, _MOST_MOVES = 0.1, 20
_LINK_DISTANCE, _SMALLEST_AREA = 3.25, 20

_SIDE = 2 * _REACH + 1
# A window is read as one run of whole vectors; the places beyond its 225 pixels get a radius that nothing is within.
_RUN = 232
_PLACES = np.arange(_RUN)
_SQUARED_RADII = np.where(_PLACES < _SIDE**2, _COLOUR_RADIUS**2, -1).astype(np.float32)
# One sum counts the pixels, in bits 0 to 7, and adds up their columns, in 8 to 19, and their rows, from 20.
_TALLIES = (1 + (_PLACES % _SIDE << 8) + (_PLACES // _SIDE << 20)).astype(np.int32)
_OUTSIDE = 1e4


def regions(rgb: np.ndarray) -> tuple[int, float]:
    """The number of regions, and their mean share of the picture."""
    (small,) = resize(rgb, [shrunk_size(rgb.shape[1], rgb.shape[0], _LONGER_SIDE)], box)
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
    _shift(strips, points, np.empty(height, np.intp))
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
def _shift(strips: np.ndarray, points: np.ndarray, moving: np.ndarray) -> None:
    """A column's points move in turns, so that the processor can start on one before it has finished the last."""
    zero, half = np.float32(0), np.float32(0.5)
    for column in points:
        count = len(column)
        for i in range(count):
            moving[i] = i
        for _ in range(_MOST_MOVES):
            still_moving = 0
            for i in range(count):
                point = column[moving[i]]
                x, y, level, u, v = point[0], point[1], point[2], point[3], point[4]
                at_x, at_y = int(x + half), int(y + half)
                strip, start = strips[at_x], np.uintp(at_y * _SIDE)
                sum_l, sum_u, sum_v, tally = zero, zero, zero, np.int32(0)
                for k in range(_RUN):
                    place = start + np.uintp(k)
                    dl, du, dv = strip[0, place] - level, strip[1, place] - u, strip[2, place] - v
                    near = dl * dl + du * du + dv * dv <= _SQUARED_RADII[k]
                    sum_l += dl if near else zero
                    sum_u += du if near else zero
                    sum_v += dv if near else zero
                    tally = np.int32(tally + (_TALLIES[k] & -np.int32(near)))
                n = np.float32(tally & 0xFF)
                if n:
                    new_x = np.float32(at_x - _REACH) + np.float32(tally >> 8 & 0xFFF) / n
                    new_y = np.float32(at_y - _REACH) + np.float32(tally >> 20) / n
                    dx, dy, dl, du, dv = new_x - x, new_y - y, sum_l / n, sum_u / n, sum_v / n
                    point[0], point[1], point[2], point[3], point[4] = new_x, new_y, level + dl, u + du, v + dv
                    moving[still_moving] = moving[i]
                    still_moving += dx * dx + dy * dy + dl * dl + du * du + dv * dv >= _SMALLEST_MOVE**2
            count = still_moving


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
