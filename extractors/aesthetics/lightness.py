"""The spread of L* over the working image (Redies et al. 2024)."""

import math

import numpy as np

from fx.extractors.aesthetics.colour_spaces import LINEAR, TO_XYZ, luminance_of
from fx.extractors.aesthetics.histograms import histogram, shannon_entropy
from fx.extractors.aesthetics.images import Planes
from fx.extractors.aesthetics.kernel import kernel

# Tables take the place of a power and a cube root a pixel. Luminance is in fixed point. Its top 16 bits tell the bin of
# L* or the one before, and the bins' upper edges settle which.
_BINS, _ONE, _LOW_BITS = 4096, 1 << 30, 14
_LUMINANCE = np.rint(np.outer(TO_XYZ[1], LINEAR) * _ONE).astype(np.uint32)
_UPPER_EDGES = np.append(luminance_of(np.arange(1, _BINS) * 100 / _BINS) * _ONE, 2 * _ONE).astype(np.uint32)
_LOWEST_BINS = np.searchsorted(_UPPER_EDGES, np.arange(0, _ONE + 2, 1 << _LOW_BITS), "right").astype(np.uint16)


def lightness_counts(image: Planes) -> np.ndarray:
    """A fine histogram of L*."""
    bins = np.empty(image.channels[0].shape, np.uint16)
    _look_up(*(channel.ravel() for channel in image.channels), _LOWEST_BINS, bins.ravel())
    return histogram(bins, _BINS)


def rms_contrast(counts: np.ndarray) -> float:
    """The standard deviation of L*."""
    levels, shares = np.linspace(0, 100, _BINS), counts / counts.sum()
    return math.sqrt(shares @ (levels - shares @ levels) ** 2)


def lightness_entropy(counts: np.ndarray) -> float:
    return shannon_entropy(counts.reshape(256, -1).sum(axis=1))


@kernel
def _look_up(red: np.ndarray, green: np.ndarray, blue: np.ndarray, lowest_bins: np.ndarray, bins: np.ndarray) -> None:
    for i in range(len(bins)):
        luminance = np.uint32(_LUMINANCE[0, red[i]] + _LUMINANCE[1, green[i]] + _LUMINANCE[2, blue[i]])
        lowest = lowest_bins[luminance >> np.uint32(_LOW_BITS)]
        bins[i] = lowest + (luminance >= _UPPER_EDGES[lowest])
