"""Where a video has changed since it was last searched. Nobody new can be anywhere else."""

import math

import cv2
import numpy as np

from fx.extractors.media.picture import Picture, Region

_CELLS_A_FACE = 4
_NOTICEABLE = 12
"""A difference in any of red, green and blue, out of 255."""
_WHOLE_EVERY = 8
"""One search in this many covers everything, for a face that lay still and was missed."""


class ChangeWatch:
    def __init__(self) -> None:
        self._searched: np.ndarray | None = None
        self._searches = 0

    def to_search(self, picture: Picture, smallest_face: float) -> Region | None:
        """The upright rectangle about all changes, which from now on counts as searched; None if there are none."""
        cell = smallest_face / _CELLS_A_FACE
        columns, rows = math.ceil(picture.width / cell), math.ceil(picture.height / cell)
        now = picture.sample(picture.whole, (columns, rows))
        self._searches += 1
        if self._searched is None or self._searches % _WHOLE_EVERY == 0:
            self._searched = now
            return picture.whole
        changed = (cv2.absdiff(now, self._searched).max(axis=2) > _NOTICEABLE).view(np.uint8)
        # Lone cells are noise, or leaves in the wind.
        x, y, width, height = cv2.boundingRect(cv2.erode(changed, np.ones((2, 2), np.uint8)))
        if not width:
            return None
        # Elsewhere the old picture stays, so that slow changes add up.
        self._searched[y : y + height, x : x + width] = now[y : y + height, x : x + width]
        left, top, right, bottom = (
            x - 2 * _CELLS_A_FACE,
            y - 2 * _CELLS_A_FACE,
            x + width + 2 * _CELLS_A_FACE,
            y + height + 2 * _CELLS_A_FACE,
        )
        return picture.whole.part(
            max(0, left / columns), max(0, top / rows), min(1, right / columns), min(1, bottom / rows)
        )
