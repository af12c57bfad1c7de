"""Histograms of uniform local binary patterns, with eight neighbours at radius 2 (Ahonen et al. 2006)."""

import math

import numpy as np

from fx.extractors.aesthetics.histograms import block_histograms
from fx.extractors.aesthetics.kernel import kernel

_UNIFORM = [code for code in range(256) if (code ^ (code >> 1 | (code & 1) << 7)).bit_count() <= 2]
_BORDER_CODE = 256
# A diagonal neighbour lies at (√2, √2): these weigh the pixels at (1, 1), at (1, 2) and (2, 1), and at (2, 2).
_NEAR, _MIDDLE, _FAR = (2 - math.sqrt(2)) ** 2, (2 - math.sqrt(2)) * (math.sqrt(2) - 1), (math.sqrt(2) - 1) ** 2
_TIE = 1e-6


def block_patterns(grey: np.ndarray) -> np.ndarray:
    """(16, 59): in each block, the shares of the 58 uniform codes in ascending order, and of all others."""
    counts = block_histograms(pattern_codes(grey), _BORDER_CODE + 1)[:, :_BORDER_CODE]
    totals, uniform = counts.sum(axis=1, keepdims=True), counts[:, _UNIFORM]
    return np.hstack([uniform, totals - uniform.sum(axis=1, keepdims=True)]) / totals


def pattern_codes(grey: np.ndarray) -> np.ndarray:
    """Bit p is set where the neighbour p eighths of a turn anticlockwise from the right is no darker."""
    codes = np.full(grey.shape, _BORDER_CODE, np.uint16)
    _fill_codes(grey.astype(np.float64), codes)
    return codes


@kernel
def _fill_codes(grey: np.ndarray, codes: np.ndarray) -> None:
    for y in range(2, len(grey) - 2):
        top, above, row, below, bottom = grey[y - 2], grey[y - 1], grey[y], grey[y + 1], grey[y + 2]
        result = codes[y, 2:]
        for x in range(len(row) - 4):
            north_east = _NEAR * above[x + 3] + _MIDDLE * (above[x + 4] + top[x + 3]) + _FAR * top[x + 4]
            north_west = _NEAR * above[x + 1] + _MIDDLE * (above[x] + top[x + 1]) + _FAR * top[x]
            south_west = _NEAR * below[x + 1] + _MIDDLE * (below[x] + bottom[x + 1]) + _FAR * bottom[x]
            south_east = _NEAR * below[x + 3] + _MIDDLE * (below[x + 4] + bottom[x + 3]) + _FAR * bottom[x + 4]
            centre = row[x + 2] - _TIE
            result[x] = (
                (row[x + 4] >= centre)
                | (north_east >= centre) << 1
                | (top[x + 2] >= centre) << 2
                | (north_west >= centre) << 3
                | (row[x] >= centre) << 4
                | (south_west >= centre) << 5
                | (bottom[x + 2] >= centre) << 6
                | (south_east >= centre) << 7
            )
