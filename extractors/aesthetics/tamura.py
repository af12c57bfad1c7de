"""Coarseness, contrast and directionality of a grey image (Tamura et al. 1978)."""

import math

import cv2
import numpy as np

from fx.extractors.aesthetics.histograms import histogram
from fx.extractors.aesthetics.images import mirror_padded
from fx.extractors.aesthetics.kernel import kernel

_LARGEST_WINDOW, _SCALES = 32, 5
_DIRECTIONS = 16
_WEAKEST_GRADIENT = 12
# The slopes at which one direction's bin gives way to the next, between horizontal and vertical.
_BIN_EDGES = np.tan((np.arange(_DIRECTIONS // 2) + 0.5) * np.pi / _DIRECTIONS).astype(np.float32)
_UNIFORM_SPREAD = 21.5


def coarseness(grey: np.ndarray) -> float:
    """The mean window size, of 2 to 32, at which the windows on either side of a pixel differ most."""
    sums = cv2.integral(mirror_padded(grey, _LARGEST_WINDOW))
    return _total_best_size(sums, np.empty(grey.shape[1], np.int32)) / grey.size


def contrast(grey: np.ndarray) -> float:
    """The standard deviation over the fourth root of the kurtosis."""
    shares, levels = histogram(grey, 256) / grey.size, np.arange(256) / 255
    deviations = levels - shares @ levels
    variance = shares @ deviations**2
    return math.sqrt(variance) / (shares @ deviations**4 / variance**2) ** 0.25 if variance else 0.0


def directionality(grey: np.ndarray) -> float:
    """How closely the strong gradients' directions gather about the commonest one: 1 if all agree, 0 if none do."""
    bins = np.empty((grey.shape[0] - 2, grey.shape[1] - 2), np.uint16)
    _direction_bins(grey, bins)
    counts = histogram(bins, _DIRECTIONS + 1)[:_DIRECTIONS]
    if not counts.any():
        return 0.0
    apart = np.abs(np.arange(_DIRECTIONS) - counts.argmax())
    return max(0.0, 1 - counts @ np.minimum(apart, _DIRECTIONS - apart) ** 2 / counts.sum() / _UNIFORM_SPREAD)


@kernel
def _total_best_size(sums: np.ndarray, best: np.ndarray) -> int:
    """`best` holds each pixel's greatest difference with its size in the low bits, so a tie goes to the larger."""
    total = 0
    for y in range(_LARGEST_WINDOW, len(sums) - 1 - _LARGEST_WINDOW):
        for x in range(len(best)):
            best[x] = 0
        for scale in range(1, _SCALES + 1):
            size, half, shift = 1 << scale, 1 << (scale - 1), np.int32(2 * (_SCALES - scale) + 6)
            left, right = _LARGEST_WINDOW - size, _LARGEST_WINDOW + size
            a0, a1, a2 = sums[y - half, left:], sums[y - half, _LARGEST_WINDOW:], sums[y - half, right:]
            b0, b1, b2 = sums[y + half, left:], sums[y + half, _LARGEST_WINDOW:], sums[y + half, right:]
            left, right = _LARGEST_WINDOW - half, _LARGEST_WINDOW + half
            c0, c1, c2 = sums[y - size, left:], sums[y, left:], sums[y + size, left:]
            d0, d1, d2 = sums[y - size, right:], sums[y, right:], sums[y + size, right:]
            for x in range(len(best)):
                across = np.int32((b0[x] - a0[x]) - 2 * (b1[x] - a1[x]) + (b2[x] - a2[x]))
                down = np.int32((d0[x] - c0[x]) - 2 * (d1[x] - c1[x]) + (d2[x] - c2[x]))
                best[x] = max(best[x], np.int32(max(abs(across), abs(down)) * (1 << shift) + size))
        for x in range(len(best)):
            total += best[x] & 63
    return total


@kernel
def _direction_bins(grey: np.ndarray, bins: np.ndarray) -> None:
    """The bin of each interior pixel's Prewitt gradient, or one past the last where it is weak."""
    for y in range(len(bins)):
        above, row, below, result = grey[y], grey[y + 1], grey[y + 2], bins[y]
        for x in range(len(result)):
            gx = np.float32(np.int32((above[x + 2] + row[x + 2] + below[x + 2]) - (above[x] + row[x] + below[x])))
            gy = np.float32(
                np.int32((below[x] + below[x + 1] + below[x + 2]) - (above[x] + above[x + 1] + above[x + 2]))
            )
            steps = np.int32(0)
            for k in range(_DIRECTIONS // 2):
                steps = np.int32(steps + (abs(gy) > _BIN_EDGES[k] * abs(gx)))
            direction = np.int32((-steps if gx * gy < 0 else steps) & (_DIRECTIONS - 1))
            result[x] = direction if abs(gx) + abs(gy) >= np.float32(2 * _WEAKEST_GRADIENT) else np.int32(_DIRECTIONS)
