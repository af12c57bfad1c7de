"""How a decoded video frame is to be shown: rotation, mirroring, pixel shape, fields and colour."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

from fx.extractors.media.hdr import TONE_MAPS
from fx.extractors.media.limits import FRAME_PIXELS, check_size
from fx.extractors.media.picture import Picture, RgbPicture, Size
from fx.extractors.media.yuv import BT_601, Colours, YuvPicture

_PLANAR_8_BIT = frozenset(f"yuv{j}{sampling}p" for j in ("", "j") for sampling in (410, 411, 420, 422, 440, 444))
# The shares of red and blue in luma, by ITU-T H.273 matrix code. Like FFmpeg, take untagged video for BT.601.
_LUMA_SHARES = {1: (0.2126, 0.0722), 4: (0.30, 0.11), 7: (0.212, 0.087), 9: (0.2627, 0.0593), 10: (0.2627, 0.0593)}
_SAME_SHAPE = 0.03


@dataclass(frozen=True)
class _Reading:
    to_stored: np.ndarray
    """From displayed pixels to stored ones."""
    colours: Colours | None
    """None if the format is not YUV."""
    has_bars: bool
    tone_map: Callable[[np.ndarray], np.ndarray] | None


class Display:
    """Set by a video's first frame. As in a player, later frames of another size are fitted into it."""

    def __init__(self, first: av.VideoFrame, pixel_aspect: Fraction | None) -> None:
        self._turn = _orientation(first)
        width, height = (max(1, round(side)) for side in self._shape(first, pixel_aspect))
        self.size = (width, height)
        check_size(self.size, FRAME_PIXELS)
        self._reformatter = VideoReformatter()
        self._readings: dict[tuple, _Reading] = {}

    def picture(self, frame: av.VideoFrame, pixel_aspect: Fraction | None) -> Picture:
        layout = (frame.width, frame.height, frame.format.name, frame.colorspace, frame.color_range, frame.color_trc)
        if layout not in self._readings:
            self._readings[layout] = self._reading(frame, pixel_aspect)
        reading = self._readings[layout]
        picture: Picture
        if reading.colours:
            picture = YuvPicture(partial(self._planes, frame), self.size, reading.to_stored, reading.colours)
        else:
            rgb = self._reformatter.reformat(frame, format="rgb24", threads=1).to_ndarray()
            picture = RgbPicture(_deinterlaced(rgb) if frame.interlaced_frame else rgb, self.size, reading.to_stored)
        return _Adjusted(picture, reading) if reading.has_bars or reading.tone_map else picture

    def _shape(self, frame: av.VideoFrame, pixel_aspect: Fraction | None) -> np.ndarray:
        return np.abs(self._turn) @ (frame.width * float(pixel_aspect or 1), frame.height)

    def _reading(self, frame: av.VideoFrame, pixel_aspect: Fraction | None) -> _Reading:
        growth = self.size / self._shape(frame, pixel_aspect)
        has_bars = not math.isclose(*growth, rel_tol=_SAME_SHAPE)
        filled = self.size * (growth.min() / growth if has_bars else np.ones(2))
        to_unit = np.eye(3)
        to_unit[:2, :2] = self._turn.T / filled
        to_unit[:2, 2] = (self._turn.T.sum(axis=1) < 0) - to_unit[:2, :2] @ (self.size - filled) / 2
        name = frame.format.name
        is_full_range = frame.color_range == ColorRange.JPEG or name.startswith("yuvj")
        colours = Colours(_LUMA_SHARES.get(frame.colorspace, BT_601), is_full_range)
        return _Reading(
            to_unit * ((frame.width,), (frame.height,), (1,)),
            colours if name.startswith(("yuv", "nv", "p0", "uyvy", "yuyv")) else None,
            has_bars,
            TONE_MAPS.get(frame.color_trc),
        )

    def _planes(self, frame: av.VideoFrame) -> Sequence[np.ndarray]:
        is_interlaced = frame.interlaced_frame
        if frame.format.name not in _PLANAR_8_BIT:
            keep = frame.color_range
            frame = self._reformatter.reformat(
                frame, format="yuv420p", src_color_range=keep, dst_color_range=keep, threads=1
            )
        stored: Sequence[Any] = frame.planes
        planes = [np.ndarray((one.height, one.width), np.uint8, one, strides=(one.line_size, 1)) for one in stored]
        return [_deinterlaced(plane) for plane in planes] if is_interlaced else planes


class _Adjusted(Picture):
    """A frame between black bars, or tone-mapped. Only what is sampled is converted."""

    def __init__(self, plain: Picture, reading: _Reading) -> None:
        self.width, self.height = plain.width, plain.height
        self._plain, self._reading = plain, reading

    def thumbnail(self, size: Size) -> np.ndarray:
        return self._plain.thumbnail(size)

    def _sample(self, transform: np.ndarray, size: Size, oversampling: int, black_outside: bool) -> np.ndarray:
        pixels = self._plain._sample(transform, size, oversampling, black_outside or self._reading.has_bars)
        return self._reading.tone_map(pixels) if self._reading.tone_map else pixels


def _deinterlaced(pixels: np.ndarray) -> np.ndarray:
    """The top field, with each line of the other held between its neighbours' values.

    That removes the combs of movement and keeps most still detail, without looking at other frames.
    """
    if len(pixels) < 3:
        return pixels
    result = pixels.copy()
    above, below = pixels[:-2:2], pixels[2::2]
    result[1:-1:2] = cv2.min(cv2.max(pixels[1:-1:2], cv2.min(above, below)), cv2.max(above, below))
    if len(pixels) % 2 == 0:
        result[-1] = pixels[-2]
    return result


def _orientation(frame: av.VideoFrame) -> np.ndarray:
    """The quarter turn or mirroring, from stored to displayed directions, nearest to the frame's display matrix."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return np.eye(2)
    a, b, _, c, d = np.frombuffer(matrix, np.int32)[:5].tolist()
    nearest = np.array([[a, 0], [0, d]] if abs(a) >= abs(b) else [[0, c], [b, 0]])
    return np.sign(nearest) if np.count_nonzero(nearest) == 2 else np.eye(2)
