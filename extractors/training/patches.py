"""Aligned crops with room around them, from which training draws its jittered views."""

from dataclasses import replace

import numpy as np

from fx.extractors.media.picture import Picture, Region

MARGIN = 1.25
"""A patch's side over its crop's."""
# Views are sampled a second time from the patch, which would blur them unless it were finer.
_FINENESS = 1.4


def patch_side(size: int) -> int:
    return round(size * MARGIN * _FINENESS)


def cut_patch(picture: Picture, crop: Region, size: int) -> np.ndarray:
    """(3, side, side), for a network whose input is `size` pixels wide."""
    wider, side = replace(crop, width=crop.width * MARGIN, height=crop.height * MARGIN), patch_side(size)
    return picture.sample(wider, (side, side), smooth=True).transpose(2, 0, 1)
