"""Where people are in each frame: by the user's masks if there are any, else by colour, else by depth."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from fx.extractors.media.source import Source
from fx.extractors.models.model import Infer
from fx.extractors.motion.depth_outline import nearest_figure
from fx.extractors.motion.segmenter import segment

if TYPE_CHECKING:
    from fx.extractors.window import Frame

# Doubtful pixels keep their state. With one threshold they flicker, and that counts as motion, more at higher rates.
_JOINS, _STAYS = (math.log(probability / (1 - probability)) for probability in (0.7, 0.05))
_DOUBTFUL, _LIKELY, _SURE = 1, 2, 3


def person_levels(frames: list["Frame"], infer: Infer) -> list[np.ndarray]:
    """For each frame, how many of the thresholds each pixel passes. It depends on no other frame."""
    return [
        (odds > _STAYS).view(np.uint8) + (odds > 0) + (odds > _JOINS)
        for odds in segment([frame.picture for frame in frames], infer)
    ]


class Foreground:
    def __init__(self, infer: Infer, source: Source) -> None:
        self._infer, self._source = infer, source
        self._last = np.zeros((1, 1), bool)

    def masks(self, frames: list["Frame"]) -> Iterator[np.ndarray]:
        """For consecutive frames, as uint8. Where a mask or a depth map is missing, nobody is marked."""
        if self._source.has_masks or not self._source.has_colour:
            for picture in (frame.picture for frame in frames):
                given = (
                    picture.mask if self._source.has_masks or picture.depth is None else nearest_figure(picture.depth)
                )
                self._last = np.zeros_like(self._last) if given is None else given
                yield self._last.astype(np.uint8)
            return
        known = [frame.person_levels for frame in frames if frame.person_levels is not None]
        for frame, levels in zip(frames, known or person_levels(frames, self._infer), strict=True):
            if frame.starts_shot:
                self._last = levels >= _LIKELY
            else:
                self._last = (levels >= _SURE) | (self._last & (levels >= _DOUBTFUL))
            yield self._last.astype(np.uint8)
