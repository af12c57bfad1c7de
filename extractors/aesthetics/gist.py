"""GIST (Oliva and Torralba 2001): the mean response of 4 x 8 Gabor filters in each block of the square image.

A filter passes only a small band of frequencies, so its response is smooth. It is computed on a coarser grid, by a
smaller inverse transform, and the blocks' means are taken from those samples.
"""

import math
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from fx.extractors.aesthetics.histograms import GRID
from fx.extractors.aesthetics.images import SQUARE_SIDE, Planes, mirror_padded
from fx.extractors.aesthetics.kernel import kernel

_ORIENTATIONS = 8
_PREFILTER_MARGIN, _MARGIN = 5, 32
_SIDE = SQUARE_SIDE + 2 * _MARGIN
# Beyond this many cycles the prefilter's low-pass keeps under 0.002%.
_LOW_PASS_CYCLES = 15
# By scale, the samples that keep every block's mean within 0.7% of its spread over photographs. Straight
# horizontal and vertical edges line up with the grid, so the two filters that see them need more samples across.
_OBLIQUE_SAMPLES = (256, 160, 128, 96)
_SAMPLES_ALONG_AND_ACROSS = ((200, 320), (128, 320), (128, 160), (96, 96))
_NEGLIGIBLE_GAIN = 5e-4


@dataclass(frozen=True)
class _Band:
    """A filter's gains, over the rectangle of the centred spectrum outside which they are negligible."""

    top: int
    left: int
    gains: np.ndarray
    rows: int
    columns: int
    """The grid on which its response is sampled."""


def block_gist(square: Planes) -> np.ndarray:
    """(16, 32): by block, scale and orientation."""
    padded = mirror_padded(_prefiltered(square), _MARGIN)
    spectrum = np.fft.fftshift(cv2.dft(padded, flags=cv2.DFT_COMPLEX_OUTPUT), axes=(0, 1)).reshape(_SIDE, -1)
    scratch = np.empty(spectrum.size, np.float32)
    means = []
    for band in _bands():
        response = scratch[: 2 * band.rows * band.columns].reshape(band.rows, band.columns, 2)
        response.fill(0)
        _fold(spectrum, band.top, 2 * band.left, band.gains, response.reshape(band.rows, -1))
        cv2.dft(response, response, cv2.DFT_INVERSE)
        magnitudes = np.empty((band.rows, band.columns), np.float32)
        _magnitudes(response.ravel(), magnitudes.ravel())
        means.append((_block_weights(band.rows) @ magnitudes @ _block_weights(band.columns).T).ravel())
    return np.maximum(0, np.transpose(means))


def _prefiltered(square: Planes) -> np.ndarray:
    """The log intensity, less its local mean, over its local contrast."""
    red, green, blue = square.channels
    sums = red.astype(np.int16) + green + blue
    sums -= sums.min()
    levels = np.log1p(np.arange(sums.max() + 1) * 255 / max(3, sums.max())).astype(np.float32)
    a = mirror_padded(levels.take(sums), _PREFILTER_MARGIN)
    d = a - _low_pass(a)
    o = d / (0.2 + np.sqrt(np.abs(_low_pass(d * d))))
    return o[_PREFILTER_MARGIN:-_PREFILTER_MARGIN, _PREFILTER_MARGIN:-_PREFILTER_MARGIN]


def _low_pass(image: np.ndarray) -> np.ndarray:
    """Multiply the DFT by 2^(-(u^2 + v^2) / 16). So few frequencies pass that projecting onto them beats an FFT."""
    waves = _low_waves(len(image))
    return waves.T @ (waves @ image @ waves.T) @ waves


@cache
def _low_waves(side: int) -> np.ndarray:
    cycles = np.arange(-_LOW_PASS_CYCLES, _LOW_PASS_CYCLES + 1)[:, None]
    phases = 2 * np.pi * cycles * np.arange(side) / side
    return ((np.cos(phases) + np.sin(phases)) * np.sqrt(2 ** (-(cycles**2) / 16) / side)).astype(np.float32)


@cache
def _bands() -> list[_Band]:
    frequencies = (np.arange(_SIDE, dtype=np.float32) - _SIDE // 2) / _SIDE
    rho, phi = np.hypot(frequencies, frequencies[:, None]), np.arctan2(frequencies[:, None], frequencies)
    thetas = (phi + np.pi * orientation / _ORIENTATIONS for orientation in range(_ORIENTATIONS))
    angular = [-2 * np.pi * np.where(theta > np.pi, theta - 2 * np.pi, theta) ** 2 for theta in thetas]
    bands = []
    for scale, (oblique, axial) in enumerate(zip(_OBLIQUE_SAMPLES, _SAMPLES_ALONG_AND_ACROSS, strict=True)):
        radial = -3.5 * (rho / (0.3 / 1.85**scale) - 1) ** 2
        for orientation in range(_ORIENTATIONS):
            exponents = radial + angular[orientation]
            left, top, width, height = cv2.boundingRect((exponents > math.log(_NEGLIGIBLE_GAIN)).view(np.uint8))
            # The floor keeps subnormal numbers, which are slow, out of the transforms.
            gains = np.exp(np.maximum(exponents[top : top + height, left : left + width], -30)) / _SIDE**2
            grid = {0: axial, _ORIENTATIONS // 2: axial[::-1]}.get(orientation, (oblique, oblique))
            bands.append(_Band(top, left, np.repeat(gains, 2, axis=1), *grid))
    return bands


@cache
def _block_weights(samples: int) -> np.ndarray:
    """(4, samples): what each sample adds to the mean, over each block's pixels, of the samples' Fourier series."""
    blocks = (np.arange(_SIDE) - _MARGIN) // (SQUARE_SIDE // GRID) == np.arange(GRID)[:, None]
    return np.fft.irfft(np.fft.rfft(blocks / blocks.sum(axis=1, keepdims=True)), samples).astype(np.float32)


@kernel
def _fold(spectrum: np.ndarray, top: int, left: int, gains: np.ndarray, folded: np.ndarray) -> None:
    """Add the filtered band into a smaller spectrum, wrapping round. Its inverse is the response, sampled."""
    height, width = folded.shape
    for y in range(len(gains)):
        target = folded[y % height]
        for start in range(0, gains.shape[1], width):
            source, gain = spectrum[top + y, left + start :], gains[y, start:]
            for x in range(min(width, len(gain))):
                target[x] += source[x] * gain[x]


@kernel
def _magnitudes(pairs: np.ndarray, result: np.ndarray) -> None:
    for i in range(len(result)):
        result[i] = np.sqrt(pairs[2 * i] * pairs[2 * i] + pairs[2 * i + 1] * pairs[2 * i + 1])
