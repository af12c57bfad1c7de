"""Dense SIFT (Lowe 2004), averaged over each block of the square image."""

import cv2
import numpy as np

from fx.extractors.aesthetics.histograms import GRID
from fx.extractors.aesthetics.kernel import kernel

_DIRECTIONS = 8
_CELL_PIXELS, _PATCH_CELLS, _STRIDE_CELLS = 4, 4, 2
_LENGTH = _PATCH_CELLS * _PATCH_CELLS * _DIRECTIONS
_CLIP = np.float32(0.2)
# atan(t) / (t pi/4) on [0, 1], as a polynomial in t squared that is 1 at t = 1. It is right to 1e-6.
_NODES = np.cos(np.linspace(0, np.pi / 2, 7, endpoint=False))
_ARCTAN = np.polyfit(_NODES**2, np.arctan(_NODES) / (_NODES * np.pi / 4), 6).astype(np.float32)


def block_sift(grey: np.ndarray) -> np.ndarray:
    """(16, 128): the mean descriptor of each block's 7 x 7 patches, by cell row, cell column and direction."""
    side = len(grey) // _CELL_PIXELS
    cells = np.zeros((side, side * _DIRECTIONS), np.float32)
    _add_gradients(*_gradients(grey), np.empty((2, len(grey)), np.float32), np.empty(len(grey), np.uint32), cells)
    means = np.zeros((GRID * GRID, _LENGTH), np.float32)
    _average_descriptors(cells, np.empty(_LENGTH, np.float32), means)
    return means


def _gradients(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Twice `numpy.gradient`, along x and y. Descriptors are normalised, so the scale is lost anyway."""
    gx, gy = (cv2.Sobel(grey, cv2.CV_32F, dx, 1 - dx, ksize=1, borderType=cv2.BORDER_REPLICATE) for dx in (1, 0))
    gx[:, [0, -1]] *= 2
    gy[[0, -1]] *= 2
    return gx, gy


@kernel
def _add_gradients(gx: np.ndarray, gy: np.ndarray, shares: np.ndarray, lower: np.ndarray, cells: np.ndarray) -> None:
    """Split each pixel's magnitude between the two directions nearest to its own, in its cell."""
    to_lower, to_upper = shares[0], shares[1]
    for y in range(len(gx)):
        across, down, row = gx[y], gy[y], cells[y // _CELL_PIXELS]
        for x in range(len(across)):
            dx, dy = abs(across[x]), abs(down[x])
            slant = min(dx, dy) / max(dx, dy, np.float32(1))
            eighths = np.float32(0)
            for k in range(len(_ARCTAN)):
                eighths = eighths * (slant * slant) + _ARCTAN[k]
            eighths *= slant
            eighths = np.float32(2) - eighths if dy > dx else eighths
            eighths = np.float32(4) - eighths if across[x] < 0 else eighths
            eighths = np.float32(8) - eighths if down[x] < 0 else eighths
            whole, magnitude = np.int32(eighths), np.sqrt(dx * dx + dy * dy)
            part = eighths - np.float32(whole)
            lower[x], to_lower[x], to_upper[x] = whole, magnitude - magnitude * part, magnitude * part
        for x in range(len(across)):
            cell = x // _CELL_PIXELS * _DIRECTIONS
            row[cell + lower[x] % _DIRECTIONS] += to_lower[x]
            row[cell + (lower[x] + 1) % _DIRECTIONS] += to_upper[x]


@kernel
def _average_descriptors(cells: np.ndarray, descriptor: np.ndarray, means: np.ndarray) -> None:
    side = len(cells) // GRID
    patches = (side - _PATCH_CELLS) // _STRIDE_CELLS + 1
    for block in range(len(means)):
        for patch in range(patches * patches):
            top = block // GRID * side + patch // patches * _STRIDE_CELLS
            left = block % GRID * side + patch % patches * _STRIDE_CELLS
            for y in range(_PATCH_CELLS):
                source, target = cells[top + y, left * _DIRECTIONS :], descriptor[y * _PATCH_CELLS * _DIRECTIONS :]
                for k in range(_PATCH_CELLS * _DIRECTIONS):
                    target[k] = source[k]
            squares = clipped_squares = np.float32(0)
            for k in range(len(descriptor)):
                squares += descriptor[k] * descriptor[k]
            if squares:
                ceiling = _CLIP * np.sqrt(squares)
                for k in range(len(descriptor)):
                    descriptor[k] = min(descriptor[k], ceiling)
                    clipped_squares += descriptor[k] * descriptor[k]
                scale = np.float32(1 / (np.sqrt(clipped_squares) * patches * patches))
                for k in range(len(descriptor)):
                    means[block, k] += scale * descriptor[k]
