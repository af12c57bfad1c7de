"""Quantity of motion (Camurri et al. 2002) and the contraction index, from binary silhouettes."""

import math
from collections import deque

import cv2
import numpy as np

MEMORY_S = 0.16


class MotionMeter:
    """Takes one person's silhouettes in order, as uint8 masks of 0 and 1."""

    def __init__(self) -> None:
        self._past: deque[tuple[float, np.ndarray]] = deque()

    def measure(self, t: float, silhouette: np.ndarray) -> float:
        """The area that the last n silhouettes cover and this one does not, over this one's area.

        n is the number of frames nearest to 0.16 s, and the result is scaled by 0.16 s over the time that they really
        span, so the frame rate does not matter. NaN until there are n frames, and while any of them is empty.
        """
        area = cv2.countNonZero(silhouette)
        if not area:
            self._past.clear()
            return math.nan
        quantity = math.nan
        covered = silhouette.copy()
        for count, (then, earlier) in enumerate(self._past, 1):
            covered |= earlier
            span = t - then
            # Half a frame more would pass the mark: this rounds half up.
            if span * (1 + 0.5 / count) > MEMORY_S + 1e-9:
                quantity = (cv2.countNonZero(covered) - area) / area * MEMORY_S / span
                break
        self._past.appendleft((t, silhouette))
        while len(self._past) > 1 and t - self._past[-2][0] > MEMORY_S:
            self._past.pop()
        return quantity


def contraction(silhouette: np.ndarray) -> float:
    """The silhouette's area over its upright bounding box's; NaN if it is empty."""
    _, _, width, height = cv2.boundingRect(silhouette)
    return cv2.countNonZero(silhouette) / (width * height) if width else math.nan
