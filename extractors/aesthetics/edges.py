"""The share of edge pixels, by Canny's (1986) detector as scikit-image defines it."""

import math

import cv2
import numpy as np

from fx.extractors.aesthetics.kernel import kernel

_SIGMA, _WINDOW = math.sqrt(2), (13, 13)
_LOW, _HIGH = np.float32(0.1 * 255), np.float32(0.2 * 255)
_WEAK, _STRONG = 1, 2


def edge_share(grey: np.ndarray) -> float:
    smooth = cv2.GaussianBlur(grey.astype(np.float32), _WINDOW, _SIGMA, borderType=cv2.BORDER_REPLICATE)
    gx = cv2.Sobel(smooth, cv2.CV_32F, 1, 0, borderType=cv2.BORDER_REPLICATE)
    gy = cv2.Sobel(smooth, cv2.CV_32F, 0, 1, borderType=cv2.BORDER_REPLICATE)
    ridges = np.zeros(grey.shape, np.uint8)
    _mark_ridges(gx, gy, cv2.magnitude(gx, gy, smooth), ridges)
    strong = np.flatnonzero(ridges == _STRONG)
    edges = np.empty(np.count_nonzero(ridges), np.intp)
    edges[: len(strong)] = strong
    return _follow_ridges(ridges.ravel(), grey.shape[1], edges, len(strong)) / grey.size


@kernel
def _mark_ridges(gx: np.ndarray, gy: np.ndarray, magnitude: np.ndarray, ridges: np.ndarray) -> None:
    """Mark the interior pixels whose gradient is no weaker than it is, by interpolation, a step ahead and behind."""
    for y in range(1, len(ridges) - 1):
        above, row, below = magnitude[y - 1], magnitude[y], magnitude[y + 1]
        across, down, marks = gx[y, 1:], gy[y, 1:], ridges[y, 1:]
        for x in range(len(row) - 2):
            north_west, north, north_east = above[x], above[x + 1], above[x + 2]
            west, here, east = row[x], row[x + 1], row[x + 2]
            south_west, south, south_east = below[x], below[x + 1], below[x + 2]
            dx, dy = abs(across[x]), abs(down[x])
            falling = (across[x] > 0) == (down[x] > 0)
            side, other_side = (south, north) if dy > dx else ((east, west) if falling else (west, east))
            corner, other_corner = (south_east, north_west) if falling else (south_west, north_east)
            slant = min(dx, dy) / max(dx, dy, np.float32(1e-9))
            rival = max(side + slant * (corner - side), other_side + slant * (other_corner - other_side))
            marks[x] = (here >= rival) * ((here >= _LOW) + (here >= _HIGH))


@kernel
def _follow_ridges(ridges: np.ndarray, width: int, edges: np.ndarray, count: int) -> int:
    """Hysteresis: append to the first `count` edge pixels every weak one that is joined to them."""
    done = 0
    while done < count:
        for dy in range(-1, 2):
            for dx in range(-1, 2):
                neighbour = np.uintp(edges[done] + dy * width + dx)
                if ridges[neighbour] == _WEAK:
                    ridges[neighbour] = _STRONG
                    edges[count] = neighbour
                    count += 1
        done += 1
    return count
