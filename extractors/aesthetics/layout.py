"""How evenly a grey image's light is laid out."""

import math

import cv2
import numpy as np

# How far the inner half of the unit square's area reaches from a straight axis and, along x, from a diagonal.
_INNER, _INNER_DIAGONAL = 0.25, 1 - math.sqrt(0.5)


def symmetry(grey: np.ndarray) -> tuple[float, float]:
    """One less the mean difference from the image mirrored left to right, and top to bottom."""
    horizontal, vertical = (cv2.norm(grey, cv2.flip(grey, axis), cv2.NORM_L1) / (255 * grey.size) for axis in (1, 0))
    return 1 - horizontal, 1 - vertical


def balance(grey: np.ndarray) -> float:
    """The mean of eight imbalances of mass, in percent (Wilson and Chatterjee 2005; Redies et al. 2024).

    About each of the two axes and the two diagonals, one half is weighed against the other, and the inner half against
    the outer. Mass is brightness, or darkness in a mostly light image. An image without any gives NaN.
    """
    height, width = grey.shape
    sums = cv2.integral(~grey if 2 * np.count_nonzero(grey >= 128) >= grey.size else grey)
    total = sums[-1, -1]
    if not total:
        return math.nan
    sides = np.array([-1, 0, 1])
    rows = np.arange(height)
    v = (rows + 0.5) / height
    # Each cut is the x at which it crosses each row. A pixel that it runs through is shared out.
    centres, reaches = np.stack([np.full(height, 0.5), v, 1 - v]), np.array([_INNER, _INNER_DIAGONAL, _INNER_DIAGONAL])
    cuts = np.clip(centres[:, None] + np.outer(reaches, sides)[..., None], 0, 1) * width
    columns = np.minimum(cuts.astype(int), width - 1)
    before, after = (sums[rows + 1, x] - sums[rows, x] for x in (columns, columns + 1))
    left_of = (before + (cuts - columns) * (after - before)).sum(axis=2)
    above = np.interp((0.5 + _INNER * sides) * height, np.arange(height + 1), sums[:, -1])
    low, middle, high = np.vstack([left_of, above]).T / total
    return 100 * np.abs(2 * np.concatenate([middle, high - low]) - 1).mean()
