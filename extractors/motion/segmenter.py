"""Separate people from the background with MediaPipe's selfie segmenter."""

import math
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from fx.extractors.media.picture import Picture, Size, planar_batch
from fx.extractors.models.mediapipe import SEGMENTER
from fx.extractors.models.model import Infer

_PIXELS = 256 * 144
_SIDE_MULTIPLE = 16
_STRIDE = 4
_MOST_OBLONG = 4


def segment(pictures: Sequence[Picture], infer: Infer) -> Iterator[np.ndarray]:
    """For pictures of one size, the log-odds of a person, on a grid that covers the picture."""
    width, height = size = _grid(pictures[0])
    (coarse,) = infer(SEGMENTER, planar_batch([picture.sample(picture.whole, size) for picture in pictures]))
    return (cv2.resize(one.reshape(height // _STRIDE, width // _STRIDE), size) for one in coarse)


def _grid(picture: Picture) -> Size:
    """As many pixels as the network was trained on, in about the picture's shape, so that nobody is stretched."""
    aspect = min(max(picture.width / picture.height, 1 / _MOST_OBLONG), _MOST_OBLONG)
    width, height = (round(math.sqrt(_PIXELS * ratio) / _SIDE_MULTIPLE) for ratio in (aspect, 1 / aspect))
    return width * _SIDE_MULTIPLE, height * _SIDE_MULTIPLE
