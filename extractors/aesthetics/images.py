"""The two images that every feature is defined on, and the planes of them that features share."""

from functools import cached_property

import cv2
import numpy as np

from fx.extractors.aesthetics.colour_spaces import to_grey, to_hsv
from fx.extractors.aesthetics.resize import resize, shrunk_size
from fx.extractors.media.picture import Picture

WORKING_SIDE = 512
SQUARE_SIDE = 256


class Planes:
    """An 8-bit RGB image of shape (height, width, 3). Each other form of it is computed once."""

    def __init__(self, rgb: np.ndarray) -> None:
        self.rgb = rgb

    @cached_property
    def channels(self) -> tuple[np.ndarray, ...]:
        return tuple(cv2.split(self.rgb))

    @cached_property
    def grey(self) -> np.ndarray:
        return to_grey(*self.channels)

    @cached_property
    def hsv(self) -> np.ndarray:
        return to_hsv(*self.channels)


def working_and_square(picture: Picture) -> tuple[Planes, Planes]:
    """The picture shrunk to a longer side of at most 512 px, and the picture stretched to 256 x 256."""
    sizes = shrunk_size(picture.width, picture.height, WORKING_SIDE), (SQUARE_SIDE, SQUARE_SIDE)
    working, square = picture.resized(lambda rgb: resize(rgb, sizes))
    return Planes(working), Planes(square)


def mirror_padded(plane: np.ndarray, margin: int) -> np.ndarray:
    """The border pixel repeats, as in NumPy's `symmetric`."""
    return cv2.copyMakeBorder(plane, margin, margin, margin, margin, cv2.BORDER_REFLECT)
