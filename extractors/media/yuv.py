"""Video frames, sampled straight from their YUV planes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from fx.extractors.media.picture import Picture, Size, warp

BT_601 = (0.299, 0.114)


@dataclass(frozen=True)
class Colours:
    """How a stream encodes colour."""

    luma_shares: tuple[float, float]
    """Of red and blue."""
    is_full_range: bool

    @cached_property
    def to_rgb(self) -> np.ndarray:
        """The 3x4 affine matrix from 8-bit Y, Cb and Cr."""
        red, blue = self.luma_shares
        luma = np.array([red, 1 - red - blue, blue])
        from_rgb = np.array([luma, (np.eye(3)[2] - luma) / (2 - 2 * blue), (np.eye(3)[0] - luma) / (2 - 2 * red)])
        spans, black = ((255, 255, 255), 0) if self.is_full_range else ((219, 224, 224), 16)
        linear = np.linalg.inv(from_rgb) * 255 / spans
        return np.column_stack([linear, -linear @ (black, 128, 128)]).astype(np.float32)

    @cached_property
    def is_opencvs(self) -> bool:
        """Whether OpenCV's own conversion, which is several times quicker than the matrix, applies."""
        return self.luma_shares == BT_601 and not self.is_full_range


class YuvPicture(Picture):
    """`read_planes` is called only if the frame is looked at. `to_stored` maps displayed coordinates to luma's."""

    def __init__(
        self, read_planes: Callable[[], Sequence[np.ndarray]], size: Size, to_stored: np.ndarray, colours: Colours
    ) -> None:
        self.width, self.height = size
        self._read_planes = read_planes
        self._to_stored = to_stored
        self._colours = colours

    @cached_property
    def _planes(self) -> Sequence[np.ndarray]:
        return self._read_planes()

    def thumbnail(self, size: Size) -> np.ndarray:
        return cv2.resize(self._planes[0], size)

    def _sample(self, transform: np.ndarray, size: Size, oversampling: int, black_outside: bool) -> np.ndarray:
        luma, *chroma = self._planes
        (a, b, x), (c, d, y), _ = self._to_stored.dot(transform).tolist()
        brightness = warp(luma, (a, b, x, c, d, y), size, oversampling, 0 if black_outside else None)

        # Colour is sampled half as densely as brightness, which is all that 4:2:0 video holds.
        width, height = size
        coarse = size if oversampling > 1 else ((width + 1) // 2, (height + 1) // 2)
        wider, taller = width / coarse[0], height / coarse[1]
        down, across = round(len(luma) / len(chroma[0])), round(luma.shape[1] / chroma[0].shape[1])
        affine = (a * wider / across, b * taller / across, x / across, c * wider / down, d * taller / down, y / down)
        colour = [warp(plane, affine, coarse, 1, 128 if black_outside else None) for plane in chroma]

        if self._colours.is_opencvs and wider == taller == 2:
            i420 = np.concatenate([brightness, *colour], axis=None).reshape(-1, width)
            return cv2.cvtColor(i420, cv2.COLOR_YUV2RGB_I420)
        return cv2.transform(
            cv2.merge([brightness, *(cv2.resize(plane, size) for plane in colour)]), self._colours.to_rgb
        )
