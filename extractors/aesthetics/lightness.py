"""The spread of L* over the working image (Redies et al. 2024)."""

import math

import numpy as np

from fx.extractors.aesthetics.colour_spaces import LINEAR, TO_XYZ, lightness
from fx.extractors.aesthetics.histograms import histogram, shannon_entropy
from fx.extractors.aesthetics.images import Planes
from fx.extractors.aesthetics.kernel import kernel

# Tables take the place of a power and a cube root a pixel: luminance in 16 bits, and from it L* in 12.
_LUMINANCE_STEPS, _SPARE_BITS, _BINS = 1 << 16, 8, 1 << 12
_LUMINANCE = np.rint(np.outer(TO_XYZ[1], LINEAR) * (_LUMINANCE_STEPS << _SPARE_BITS)).astype(np.uint32)
_LIGHTNESS = lightness((np.arange(_LUMINANCE_STEPS + 1, dtype=np.float32) + 0.5) / _LUMINANCE_STEPS)
_BIN = np.minimum(_LIGHTNESS * (_BINS / 100), _BINS - 1).astype(np.uint16)


def lightness_counts(image: Planes) -> np.ndarray:
    """A fine histogram of L*."""
    bins = np.empty(image.channels[0].shape, np.uint16)
    _look_up(*(channel.ravel() for channel in image.channels), _LUMINANCE, _BIN, bins.ravel())
    return histogram(bins, _BINS)


def rms_contrast(counts: np.ndarray) -> float:
    """The standard deviation of L*."""
    levels, shares = np.linspace(0, 100, _BINS), counts / counts.sum()
    return math.sqrt(shares @ (levels - shares @ levels) ** 2)


def lightness_entropy(counts: np.ndarray) -> float:
    return shannon_entropy(counts.reshape(256, -1).sum(axis=1))


@kernel
def _look_up(
    red: np.ndarray, green: np.ndarray, blue: np.ndarray, luminance: np.ndarray, table: np.ndarray, bins: np.ndarray
) -> None:
    of_red, of_green, of_blue = luminance[0], luminance[1], luminance[2]
    for i in range(len(bins)):
        bins[i] = table[np.uint32(of_red[red[i]] + of_green[green[i]] + of_blue[blue[i]]) >> np.uint32(_SPARE_BITS)]
