"""Colour over the whole working image."""

import math

import cv2
import numpy as np

from fx.extractors.aesthetics.colour_spaces import LINEAR, quantise, to_luv
from fx.extractors.aesthetics.histograms import block_histograms, histogram, shannon_entropy
from fx.extractors.aesthetics.images import Planes
from fx.extractors.aesthetics.kernel import kernel

# Fine enough for circular statistics, and a multiple of both the six primary hues and the entropy's 256 bins.
_HUE_BINS = 1536
_HUE_DIRECTIONS = np.exp(2j * np.pi * np.arange(_HUE_BINS) / _HUE_BINS)

_BIN_CENTRES = 64 * np.indices((4, 4, 4)).reshape(3, -1).T + 32
_BIN_LUV = to_luv(_BIN_CENTRES).T.astype(np.float32)
_BIN_LUMINANCE = LINEAR[_BIN_CENTRES] @ (0.2126, 0.7152, 0.0722)


def hue_counts(image: Planes) -> np.ndarray:
    """A fine histogram of hue, without the grey pixels, which would otherwise count as red."""
    hue, saturation, _ = image.hsv
    counts = histogram(quantise(hue, _HUE_BINS), _HUE_BINS)
    counts[0] -= np.count_nonzero(saturation == 0)
    return counts


def hue_circular_variance(hues: np.ndarray) -> float:
    return max(0.0, 1 - abs(hues @ _HUE_DIRECTIONS) / hues.sum()) if hues.any() else 0.0


def hue_entropy(hues: np.ndarray) -> float:
    return shannon_entropy(hues.reshape(256, -1).sum(axis=1))


def mean_and_sd(plane: np.ndarray) -> tuple[float, float]:
    mean, sd = cv2.meanStdDev(plane)
    return mean.item(), sd.item()


def emotion(saturation: float, value: float) -> tuple[float, float, float]:
    """Valence, arousal and dominance from the mean S and V (Valdez and Mehrabian 1994)."""
    return 0.69 * value + 0.22 * saturation, -0.31 * value + 0.60 * saturation, -0.76 * value + 0.32 * saturation


def coarse_shares(cells: np.ndarray) -> np.ndarray:
    """From the RGB cube's 32,768 cells to 64 bins: bin 16 (R // 64) + 4 (G // 64) + B // 64."""
    return cells.reshape(4, 8, 1024).sum(axis=1).reshape(4, 4, 8, 4, 8).sum(axis=2).sum(axis=3).T.ravel()


def colourfulness(shares: np.ndarray) -> float:
    """The earth mover's distance in L*u*v* from the 64 bins' shares to equal shares (Datta et al. 2006)."""
    # Under a metric, the earth that is already in place stays there, which leaves a much smaller problem.
    excess = shares - 1 / len(shares)
    heaps, holes = excess > 0, excess < 0
    if not (heaps.any() and holes.any()):
        return 0.0
    moved = excess[heaps].sum()
    signatures = np.column_stack([np.abs(excess) / moved, _BIN_LUV]).astype(np.float32)
    return moved * cv2.EMD(signatures[heaps], signatures[holes], cv2.DIST_L2)[0]


def sensitivity(shares: np.ndarray) -> float:
    """The peak of the 64-bin histogram, weighted by each bin's relative luminance."""
    return (shares * _BIN_LUMINANCE).max()


def hasler_suesstrunk(image: Planes) -> float:
    """Colourfulness from the opponent channels' spread and mean (Hasler and Süsstrunk 2003)."""
    red, green, blue = (channel.astype(np.int16) for channel in image.channels)
    mean_a, sd_a = mean_and_sd(red - green)
    mean_2b, sd_2b = mean_and_sd(red + green - 2 * blue)
    return math.hypot(sd_a, sd_2b / 2) + 0.3 * math.hypot(mean_a, mean_2b / 2)


def dark_channel(image: Planes) -> float:
    """The mean of the darkest channel's minimum in 10 x 10 windows (Bhattacharya et al. 2013)."""
    red, green, blue = image.channels
    return cv2.mean(cv2.erode(np.minimum(np.minimum(red, green), blue), np.ones((10, 10), np.uint8)))[0] / 255


def skin_share(image: Planes) -> float:
    """The share of the pixels with 77 <= Cb <= 127 and 133 <= Cr <= 173 (Chai and Ngan 1999)."""
    return _count_skin(*(channel.ravel() for channel in image.channels)) / image.channels[0].size


def block_colours(square: Planes) -> np.ndarray:
    """(16, 32): each block's histogram over 8 hues, 2 saturations and 2 values."""
    hue, saturation, value = square.hsv
    counts = block_histograms(4 * quantise(hue, 8) + 2 * quantise(saturation, 2) + quantise(value, 2), 32)
    return counts / counts.sum(axis=1, keepdims=True)


@kernel
def _count_skin(red: np.ndarray, green: np.ndarray, blue: np.ndarray) -> int:
    """Chroma is in millionths, so the limits are compared exactly."""
    count = np.int32(0)
    for i in range(len(red)):
        cb = np.int32(128_000_000 - 168_736 * red[i] - 331_264 * green[i] + 500_000 * blue[i])
        cr = np.int32(128_000_000 + 500_000 * red[i] - 418_688 * green[i] - 81_312 * blue[i])
        count = np.int32(count + ((cb >= 77_000_000) & (cb <= 127_000_000) & (cr >= 133_000_000) & (cr <= 173_000_000)))
    return int(count)
