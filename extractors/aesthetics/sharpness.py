"""Spectral and spatial sharpness, after S3 (Vu et al. 2012), in the 32 x 32 tiles of the square image."""

import cv2
import numpy as np

from fx.extractors.aesthetics.histograms import GRID
from fx.extractors.aesthetics.images import mirror_padded
from fx.extractors.aesthetics.kernel import kernel
from fx.extractors.aesthetics.spectrum import log_log_slope, radii

_WINDOW, _TILE, _TILES = 32, 8, 32
_HALF, _MARGIN = _WINDOW // 2, (_WINDOW - _TILE) // 2
_RINGS = np.arange(1, _HALF + 1)

# The Hann window is symmetric, so about its centre the DFT's cosines see only the sums of mirrored pixels, and its
# sines only their differences. That halves the work, and moves no magnitude.
_HANN = 0.5 - 0.5 * np.cos(2 * np.pi * np.arange(1, _HALF + 1) / (_WINDOW + 1))
_PHASES = 2 * np.pi * np.outer(np.arange(_HALF + 1), np.arange(_HALF) - (_WINDOW - 1) / 2) / _WINDOW
_WAVES = (np.stack([np.cos(_PHASES), np.sin(_PHASES)]) * _HANN).astype(np.float32)
# Each frequency (u, v) >= 0 stands for its mirror images, but those at 0 and at Nyquist have none.
_RING_OF = radii(_WINDOW)[: _HALF + 1, : _HALF + 1].copy()
_MIRRORS = np.array([1] + [2] * (_HALF - 1) + [1])
_RING_SHARES = (np.outer(_MIRRORS, _MIRRORS) / 2 / np.bincount(radii(_WINDOW).ravel())[_RING_OF]).astype(np.float32)


def sharpness(grey: np.ndarray) -> tuple[float, float, float, float]:
    """The mean, variance, minimum and maximum over the 16 blocks."""
    padded = mirror_padded(grey, _MARGIN)
    alpha = -log_log_slope(_RINGS, _ring_amplitudes(padded) + 1e-12)
    spectral = 1 / (1 + np.exp(3 * (alpha - 2)))
    tiles = np.sqrt(spectral * _total_variation(padded) / (4 * 255))
    blocks = tiles.reshape(GRID, _TILES // GRID, GRID, -1).mean(axis=(1, 3))
    return blocks.mean(), blocks.var(), blocks.min(), blocks.max()


def _ring_amplitudes(padded: np.ndarray) -> np.ndarray:
    """(16, 32, 32): each window's mean DFT magnitude at each radius. Windows that overlap share their rows' DFTs."""
    folded = np.empty((2, _HALF, len(padded), _TILES), np.float32)
    _fold_rows(padded.reshape(len(padded), -1, _TILE).transpose(2, 0, 1).astype(np.float32, order="C"), folded)
    rows = (_WAVES @ folded.reshape(2, _HALF, -1)).reshape(2, _HALF + 1, len(padded), _TILES)
    amplitudes = np.zeros((_TILES, _HALF + 1, _TILES), np.float32)
    _add_rings(rows, np.empty((_HALF, 4, _TILES), np.float32), amplitudes)
    return amplitudes[:, 1:].transpose(1, 0, 2)


@kernel
def _fold_rows(pixels: np.ndarray, folded: np.ndarray) -> None:
    """The sums and differences of each window's mirrored columns. Pixel (x, y) is at [x % 8, y, x // 8]."""
    for n in range(_HALF):
        mirror = _WINDOW - 1 - n
        for y in range(pixels.shape[1]):
            left, right = pixels[n % _TILE, y, n // _TILE :], pixels[mirror % _TILE, y, mirror // _TILE :]
            for x in range(folded.shape[3]):
                folded[0, n, y, x], folded[1, n, y, x] = left[x] + right[x], left[x] - right[x]


@kernel
def _add_rings(rows: np.ndarray, folded: np.ndarray, amplitudes: np.ndarray) -> None:
    """Finish the DFTs down the columns, for a row of windows at once. `rows` is (cosine or sine, u, y, window)."""
    for u in range(_HALF + 1):
        for tile_y in range(_TILES):
            for n in range(_HALF):
                for part in range(2):
                    upper, lower = rows[part, u, _TILE * tile_y + n], rows[part, u, _TILE * tile_y + _WINDOW - 1 - n]
                    for x in range(len(upper)):
                        folded[n, 2 * part, x] = upper[x] + lower[x]
                        folded[n, 2 * part + 1, x] = upper[x] - lower[x]
            flat = folded.reshape(-1)
            for v in range(_HALF + 1):
                if _RING_OF[u, v] > _HALF:
                    break
                ring, share = amplitudes[tile_y, _RING_OF[u, v]], _RING_SHARES[u, v]
                for x in range(_TILES):
                    cc = cs = sc = ss = np.float32(0)
                    for n in range(_HALF):
                        cosine, sine, at = _WAVES[0, v, n], _WAVES[1, v, n], 4 * _TILES * n + x
                        cc += cosine * flat[at]
                        cs += sine * flat[at + _TILES]
                        sc += cosine * flat[at + 2 * _TILES]
                        ss += sine * flat[at + 3 * _TILES]
                    plus = (cc - ss) * (cc - ss) + (sc + cs) * (sc + cs)
                    minus = (cc + ss) * (cc + ss) + (sc - cs) * (sc - cs)
                    ring[x] += share * (np.sqrt(plus) + np.sqrt(minus))


def _total_variation(padded: np.ndarray) -> np.ndarray:
    """(32, 32): the largest sum of a 2 x 2 patch's six absolute differences, in the 10 x 10 about each tile."""
    margin = _MARGIN - 1
    centre = padded[margin:-margin, margin:-margin].astype(np.int16)
    a, b, c, d = centre[:-1, :-1], centre[:-1, 1:], centre[1:, :-1], centre[1:, 1:]
    sums = abs(a - b) + abs(a - c) + abs(a - d) + abs(b - c) + abs(b - d) + abs(c - d)
    return cv2.dilate(sums, np.ones((_TILE + 1, _TILE + 1), np.uint8))[_TILE // 2 :: _TILE, _TILE // 2 :: _TILE]
