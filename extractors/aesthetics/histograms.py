"""Counting small integers, over a whole image or in each of its blocks."""

import numpy as np

from fx.extractors.aesthetics.kernel import kernel

GRID = 4
"""Blocks along each side of the square image."""


def histogram(codes: np.ndarray, bins: int) -> np.ndarray:
    """How often each of 0 to bins - 1 occurs in a 2-D array of them."""
    return _histograms(codes, bins, 1)[0]


def block_histograms(codes: np.ndarray, bins: int) -> np.ndarray:
    """(16, bins): the same for each block, row by row."""
    return _histograms(codes, bins, GRID)


def shannon_entropy(counts: np.ndarray) -> float:
    """In bits; 0 if nothing was counted."""
    shares = counts[counts > 0] / max(1, counts.sum())
    return float(shares @ np.log2(1 / shares))


def _histograms(codes: np.ndarray, bins: int, grid: int) -> np.ndarray:
    counts = np.zeros((grid * grid, 2, bins), np.int32)
    _count(np.ascontiguousarray(codes, np.uint16), grid, counts)
    return counts[:, 0] + counts[:, 1]


@kernel
def _count(codes: np.ndarray, grid: int, counts: np.ndarray) -> None:
    """Neighbours are often equal, so they go to two tallies, and one increment need not wait for the last."""
    height, width = codes.shape[0] // grid, codes.shape[1] // grid
    for y in range(height * grid):
        for column in range(grid):
            block = y // height * grid + column
            row, even, odd = codes[y, column * width :], counts[block, 0], counts[block, 1]
            for x in range(width // 2):
                even[row[2 * x]] += 1
                odd[row[2 * x + 1]] += 1
            if width % 2:
                even[row[width - 1]] += 1
