"""Pillow's resampling, bit for bit, in loops that vectorise.

Texture features feel every rounding, so a resize that is merely close will not do, and Pillow's own takes longer than
decoding the picture.
"""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from fx.extractors.aesthetics.kernel import kernel
from fx.extractors.media.picture import Size

_WEIGHT_BITS = 22
_TAPS_AT_ONCE = 4
_STRIP_ROWS = 64


class Filter(NamedTuple):
    support: float
    weight: Callable[[np.ndarray], np.ndarray]
    """By distance, in pixels of the coarser of the two images."""


BILINEAR = Filter(1.0, lambda distance: np.maximum(0, 1 - np.abs(distance)))
BOX = Filter(0.5, lambda distance: (distance > -0.5) & (distance <= 0.5))


def shrunk_size(width: int, height: int, longer_side: int) -> Size:
    """The size with at most this longer side; the other is rounded half up."""
    longer = max(width, height, longer_side)
    width, height = (max(1, (2 * side * longer_side + longer) // (2 * longer)) for side in (width, height))
    return width, height


def resize(rgb: np.ndarray, sizes: Sequence[Size], kind: Filter = BILINEAR) -> list[np.ndarray]:
    """The 8-bit picture at each size. Each pass rounds, so their order matters; it is chosen as in Pillow 13."""
    height, width, _ = rgb.shape
    rows = rgb.reshape(height, -1)
    across_first = [(across, down) for across, down in sizes if height - down <= 2 * max(0, width - across)]
    narrowed = _across(rows, {across for across, _ in across_first}, kind)
    results = []
    for across, down in sizes:
        if (across, down) in across_first:
            result = _down(narrowed[across], down, kind)
        else:
            result = _across(_down(rows, down, kind), {across}, kind)[across]
        results.append(result.reshape(down, across, 3))
    return results


def _across(rows: np.ndarray, widths: set[int], kind: Filter) -> dict[int, np.ndarray]:
    width = rows.shape[1] // 3
    results = {new: np.empty((len(rows), 3 * new), np.uint8) for new in widths - {width}}
    # Transposed, a strip's columns are resampled like rows, and while they are in the cache.
    for top in range(0, len(rows) if results else 0, _STRIP_ROWS):
        columns = cv2.transpose(rows[top : top + _STRIP_ROWS]).reshape(width, -1)
        for new, result in results.items():
            cv2.transpose(_down(columns, new, kind).reshape(3 * new, -1), result[top : top + _STRIP_ROWS])
    return {width: rows} | results


def _down(rows: np.ndarray, count: int, kind: Filter) -> np.ndarray:
    if count == len(rows):
        return rows
    # Decoded pictures are read-only, and numba would compile again for those that are not.
    source = np.ascontiguousarray(rows).view()
    source.flags.writeable = False
    result = np.empty((count, rows.shape[1]), np.uint8)
    _weigh_rows(source, *_taps(len(rows), count, kind), np.empty(rows.shape[1], np.int32), result)
    return result


@lru_cache(maxsize=64)
def _taps(before: int, after: int, kind: Filter) -> tuple[np.ndarray, np.ndarray]:
    """For each new row, the old rows that it blends and their fixed-point weights."""
    scale = before / after
    reach = kind.support * max(scale, 1)
    centres = (np.arange(after)[:, None] + 0.5) * scale
    starts = np.maximum(0, (centres - reach + 0.5).astype(int))
    ends = np.minimum(before, (centres + reach + 0.5).astype(int))
    rows = starts + np.arange(math.ceil((ends - starts).max() / _TAPS_AT_ONCE) * _TAPS_AT_ONCE)
    weights = kind.weight((rows - centres + 0.5) * (1 / max(scale, 1))) * (rows < ends)
    weights = np.floor(weights / weights.sum(axis=1, keepdims=True) * (1 << _WEIGHT_BITS) + 0.5).astype(np.int32)
    return np.minimum(rows, before - 1), weights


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
