"""The strength of the detail at three levels of the Haar wavelet transform."""

import numpy as np

from fx.extractors.aesthetics.kernel import kernel

_LEVELS = 3


def wavelet_details(plane: np.ndarray) -> list[float]:
    """The mean absolute coefficient of each level's three detail bands, finest first."""
    height, width = (side >> _LEVELS << _LEVELS for side in plane.shape)
    details = []
    for level in range(1, _LEVELS + 1):
        coarser = np.empty((height >> level, width >> level), np.float32)
        details.append(_haar_step(plane, coarser) / (3 * coarser.size))
        plane = coarser
    return details


@kernel
def _haar_step(plane: np.ndarray, coarser: np.ndarray) -> float:
    """Fill in the approximation, and return the sum of the absolute details."""
    total = 0.0
    for y in range(len(coarser)):
        upper, lower, result = plane[2 * y], plane[2 * y + 1], coarser[y]
        in_row = np.float32(0)
        for x in range(len(result)):
            a, b, c, d = upper[2 * x], upper[2 * x + 1], lower[2 * x], lower[2 * x + 1]
            result[x] = (a + b + c + d) * np.float32(0.5)
            in_row += abs((a + b) - (c + d)) + abs((a - b) + (c - d)) + abs((a - b) - (c - d))
        total += float(in_row) / 2
    return total
