"""Choose the tiles of a video's frame in which new faces may have appeared."""

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from fx.extractors.media.picture import Picture, Region

_CELLS_A_TILE = 48
_NOTICEABLE = 12
"""A difference in any of red, green and blue, out of 255."""
# How many searches a tile sits out at most, if only followed people move in it, and if nothing does.
_WAIT_BEHIND_PEOPLE, _WAIT_WHEN_STILL = 8, 30
# Left, top, right and bottom, in sides of the face's box from its top left corner.
_HEAD, _TORSO = (-0.6, -0.6, 1.6, 1.0), (-1.5, 1.0, 2.5, 4.0)
_BUSY_SHARE = 1 / 6
"""The share of the tiles that one search may cover while someone is being followed."""


class ChangeWatch:
    """Remembers how each tile looked when it was last searched. It must always be offered the same tiles."""

    def __init__(self) -> None:
        self._searched = np.zeros(0, np.uint8)
        self._waits = np.zeros(0, int)

    def choose(self, picture: Picture, followed: Sequence[Region], tiles: Sequence[Region]) -> list[Region]:
        cell = max(tiles[0].width, tiles[0].height) / _CELLS_A_TILE
        now = picture.sample(picture.whole, (math.ceil(picture.width / cell), math.ceil(picture.height / cell)))
        if not self._searched.size:
            self._searched, self._waits = now, np.zeros(len(tiles), int)
            return list(tiles)

        changed = (cv2.absdiff(now, self._searched).max(axis=2) > _NOTICEABLE).view(np.uint8)
        # Lone cells are noise, or leaves in the wind.
        changed = cv2.erode(changed, np.ones((2, 2), np.uint8))
        unexplained = changed.copy()
        for face in followed:
            for part in _HEAD, _TORSO:
                unexplained[_cells(replace(face, angle=0).part(*part), cell)] = 0
        areas = [_cells(tile, cell) for tile in tiles]
        self._waits += 1
        urgencies = np.array([np.count_nonzero(unexplained[area]) for area in areas]) * self._waits
        urgencies += self._waits // [_WAIT_BEHIND_PEOPLE if changed[area].any() else _WAIT_WHEN_STILL for area in areas]
        budget = math.ceil(len(tiles) * (_BUSY_SHARE if followed else 1))
        chosen = [index for index in np.argsort(-urgencies, kind="stable")[:budget] if urgencies[index]]
        for index in chosen:
            # Elsewhere the old picture stays, so that slow changes add up.
            self._searched[areas[index]], self._waits[index] = now[areas[index]], 0
        return [tiles[index] for index in chosen]


def _cells(region: Region, cell: float) -> tuple[slice, slice]:
    rows, columns = (
        slice(max(0, int((centre - side / 2) / cell)), max(0, math.ceil((centre + side / 2) / cell)))
        for centre, side in ((region.y, region.height), (region.x, region.width))
    )
    return rows, columns
