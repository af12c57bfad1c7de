"""How a decoded video frame is to be shown: rotation, mirroring, pixel shape and colour."""

from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from typing import Any

import av
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

from fx.extractors.media.picture import Picture, RgbPicture
from fx.extractors.media.yuv import BT_601, Colours, YuvPicture

_PLANAR_8_BIT = frozenset(f"yuv{j}{sampling}p" for j in ("", "j") for sampling in (410, 411, 420, 422, 440, 444))
# The shares of red and blue in luma, by ITU-T H.273 matrix code. Like FFmpeg, take untagged video for BT.601.
_LUMA_SHARES = {1: (0.2126, 0.0722), 4: (0.30, 0.11), 7: (0.212, 0.087), 9: (0.2627, 0.0593), 10: (0.2627, 0.0593)}


class Display:
    """Set by a video's first frame. Later frames of another size are stretched to it, as a player would."""

    def __init__(self, first: av.VideoFrame, pixel_aspect: Fraction | None) -> None:
        turn = _orientation(first)
        stored = np.array([first.width * float(pixel_aspect or 1), first.height])
        width, height = (max(1, round(side)) for side in np.abs(turn) @ stored)
        self.size = (width, height)
        # From displayed pixels to the unit square of the stored frame.
        self._to_unit = np.eye(3)
        self._to_unit[:2, :2] = turn.T / self.size
        self._to_unit[:2, 2] = turn.T.sum(axis=1) < 0
        self._reformatter = VideoReformatter()
        self._readings: dict[tuple, tuple[np.ndarray, Colours | None]] = {}

    def picture(self, frame: av.VideoFrame) -> Picture:
        layout = (frame.width, frame.height, frame.format.name, frame.colorspace, frame.color_range)
        if layout not in self._readings:
            self._readings[layout] = self._reading(*layout)
        to_stored, colours = self._readings[layout]
        if colours:
            return YuvPicture(partial(self._planes, frame), self.size, to_stored, colours)
        rgb = self._reformatter.reformat(frame, format="rgb24", threads=1)
        return RgbPicture(rgb.to_ndarray(), self.size, to_stored)

    def _reading(
        self, width: int, height: int, name: str, matrix: int, levels: int
    ) -> tuple[np.ndarray, Colours | None]:
        """The transform from displayed to stored pixels, and the colour encoding if the format is YUV."""
        is_yuv = name.startswith(("yuv", "nv", "p0", "uyvy", "yuyv"))
        colours = Colours(_LUMA_SHARES.get(matrix, BT_601), levels == ColorRange.JPEG or name.startswith("yuvj"))
        return self._to_unit * ((width,), (height,), (1,)), colours if is_yuv else None

    def _planes(self, frame: av.VideoFrame) -> Sequence[np.ndarray]:
        if frame.format.name not in _PLANAR_8_BIT:
            keep = frame.color_range
            frame = self._reformatter.reformat(
                frame, format="yuv420p", src_color_range=keep, dst_color_range=keep, threads=1
            )
        planes: Sequence[Any] = frame.planes
        return [np.ndarray((one.height, one.width), np.uint8, one, strides=(one.line_size, 1)) for one in planes]


def _orientation(frame: av.VideoFrame) -> np.ndarray:
    """The quarter turn or mirroring, from stored to displayed directions, nearest to the frame's display matrix."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return np.eye(2)
    a, b, _, c, d = np.frombuffer(matrix, np.int32)[:5].tolist()
    nearest = np.array([[a, 0], [0, d]] if abs(a) >= abs(b) else [[0, c], [b, 0]])
    return np.sign(nearest) if np.count_nonzero(nearest) == 2 else np.eye(2)
