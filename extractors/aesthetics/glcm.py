"""Statistics of the grey-level co-occurrence matrix (Haralick et al. 1973), for right-hand neighbours."""

import math

import numpy as np

from fx.extractors.aesthetics.colour_spaces import quantise
from fx.extractors.aesthetics.histograms import histogram

_LEVELS = 8
_I, _J = np.indices((_LEVELS, _LEVELS)).reshape(2, -1)


def glcm_statistics(plane: np.ndarray) -> tuple[float, float, float, float]:
    """Contrast, correlation, energy and homogeneity of H, S or V."""
    levels = quantise(plane, _LEVELS)
    # Contiguous arrays are quicker, so each row's last pixel is paired too, but put in a bin that is dropped.
    codes = _LEVELS * levels
    codes.ravel()[:-1] += levels.ravel()[1:]
    codes[:, -1] = _LEVELS**2
    counts = histogram(codes, _LEVELS**2 + 1)[:-1]
    pairs = counts.sum()
    p, di, dj = counts / pairs, _I - counts @ _I / pairs, _J - counts @ _J / pairs
    spreads = math.sqrt((p @ di**2) * (p @ dj**2))
    correlation = p @ (di * dj) / spreads if spreads else 1.0
    return p @ (_I - _J) ** 2, correlation, p @ p, p @ (1 / (1 + np.abs(_I - _J)))
