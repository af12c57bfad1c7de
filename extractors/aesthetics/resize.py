"""Pillow's resampling, bit for bit, in loops that vectorise.

Texture features feel every rounding, so a resize that is merely close will not do, and Pillow's own takes longer than
decoding the picture.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache

import cv2
import numpy as np

from fx.extractors.aesthetics.kernel import kernel
from fx.extractors.media.picture import Size

Filter = Callable[[np.ndarray], np.ndarray]
"""A weight by distance, zero beyond 1."""

_WEIGHT_BITS = 22
_TAPS_AT_ONCE = 4
_STRIP_ROWS = 64


def bilinear(distance: np.ndarray) -> np.ndarray:
    return np.maximum(0, 1 - np.abs(distance))


def box(distance: np.ndarray) -> np.ndarray:
    return ((distance > -0.5) & (distance <= 0.5)).astype(float)


def shrunk_size(width: int, height: int, longer_side: int) -> Size:
    """The size with at most this longer side; the other is rounded half up."""
    longer = max(width, height, longer_side)
    width, height = (max(1, (2 * side * longer_side + longer) // (2 * longer)) for side in (width, height))
    return width, height


def resize(rgb: np.ndarray, sizes: Sequence[Size], weight: Filter = bilinear) -> list[np.ndarray]:
    """The 8-bit picture at each size: across first, and then down."""
    height, width, _ = rgb.shape
    rows = rgb.reshape(height, -1)
    narrowed = {new: np.empty((height, 3 * new), np.uint8) for new, _ in sizes if new != width}
    # Transposed, a strip's columns are resampled like rows, and while they are in the cache.
    for top in range(0, height if narrowed else 0, _STRIP_ROWS):
        columns = cv2.transpose(rows[top : top + _STRIP_ROWS]).reshape(width, -1)
        for new, result in narrowed.items():
            cv2.transpose(_resampled(columns, new, weight).reshape(3 * new, -1), result[top : top + _STRIP_ROWS])
    return [_resampled(narrowed.get(across, rows), down, weight).reshape(down, across, 3) for across, down in sizes]


def _resampled(rows: np.ndarray, count: int, weight: Filter) -> np.ndarray:
    if count == len(rows):
        return rows
    result = np.empty((count, rows.shape[1]), np.uint8)
    rows = np.require(rows, requirements="CW")
    _weigh_rows(rows, *_taps(len(rows), count, weight), np.empty(rows.shape[1], np.int32), result)
    return result


@lru_cache(maxsize=64)
def _taps(before: int, after: int, weight: Filter) -> tuple[np.ndarray, np.ndarray]:
    """For each new row, the old rows that it blends and their fixed-point weights."""
    scale = before / after
    reach = max(scale, 1)
    centres = (np.arange(after)[:, None] + 0.5) * scale
    rows = np.floor(centres - reach).astype(int) + np.arange(int(2 * reach) + 2)
    weights = weight((rows - centres + 0.5) * (1 / reach)) * ((rows >= 0) & (rows < before))
    weights = np.floor(weights / weights.sum(axis=1, keepdims=True) * (1 << _WEIGHT_BITS) + 0.5).astype(np.int32)
    used = -(-np.count_nonzero(weights, axis=1).max() // _TAPS_AT_ONCE) * _TAPS_AT_ONCE
    padding = ((0, 0), (0, _TAPS_AT_ONCE))
    rows, weights = np.pad(rows.clip(0, before - 1), padding), np.pad(weights, padding)
    order = np.argsort(weights == 0, axis=1, kind="stable")[:, :used]
    return np.take_along_axis(rows, order, axis=1), np.take_along_axis(weights, order, axis=1)


@kernel
def _weigh_rows(rows: np.ndarray, taps: np.ndarray, weights: np.ndarray, sums: np.ndarray, result: np.ndarray) -> None:
    for y in range(len(result)):
        for x in range(len(sums)):
            sums[x] = 1 << (_WEIGHT_BITS - 1)
        for k in range(0, taps.shape[1], _TAPS_AT_ONCE):
            a, b, c, d = rows[taps[y, k]], rows[taps[y, k + 1]], rows[taps[y, k + 2]], rows[taps[y, k + 3]]
            wa, wb, wc, wd = weights[y, k], weights[y, k + 1], weights[y, k + 2], weights[y, k + 3]
            for x in range(len(sums)):
                sums[x] += wa * a[x] + wb * b[x] + wc * c[x] + wd * d[x]
        for x in range(len(sums)):
            result[y, x] = min(np.int32(sums[x] >> _WEIGHT_BITS), np.int32(255))
