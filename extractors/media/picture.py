"""Pictures that are sampled where a network needs them, instead of being converted whole.

Coordinates are continuous pixels of the upright picture: (0, 0) is the top left corner of the top left pixel.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

Size = tuple[int, int]
"""Width and height."""
Resize = Callable[[np.ndarray], list[np.ndarray]]

_BILINEAR_FROM_OUTPUT = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP


@dataclass(frozen=True)
class Region:
    """A rectangle by its centre and sides, turned clockwise by `angle` radians."""

    x: float
    y: float
    width: float
    height: float
    angle: float = 0.0

    def part(self, left: float, top: float, right: float, bottom: float) -> "Region":
        """The rectangle between these shares of the sides, which may lie beyond 0 and 1."""
        across, down = (left + right - 1) / 2 * self.width, (top + bottom - 1) / 2 * self.height
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        x, y = self.x + cos * across - sin * down, self.y + sin * across + cos * down
        return Region(x, y, (right - left) * self.width, (bottom - top) * self.height, self.angle)

    def transform(self, size: Size) -> np.ndarray:
        """The 3x3 matrix from the coordinates of a sample of this size to the picture's."""
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        across, down = self.width / size[0], self.height / size[1]
        left = self.x - (cos * self.width - sin * self.height) / 2
        top = self.y - (sin * self.width + cos * self.height) / 2
        return np.array([[cos * across, -sin * down, left], [sin * across, cos * down, top], [0, 0, 1]])


class Picture(ABC):
    """An upright picture with square pixels, as a viewer would display it."""

    width: int
    height: int
    focal_length: float | None = None
    """In pixels, where the file says."""
    depth: np.ndarray | None = None
    """Metres, or 0 for no reading. Like `mask`, it covers the picture at a resolution of its own."""
    mask: np.ndarray | None = None
    """Where the user has marked a person."""

    @property
    def whole(self) -> Region:
        return Region(self.width / 2, self.height / 2, self.width, self.height)

    def sample(self, region: Region, size: Size, *, black_outside: bool = False, smooth: bool = False) -> np.ndarray:
        """The region as 8-bit RGB of shape (height, width, 3); beyond the picture, its edge repeats.

        Sampling is bilinear. `smooth` averages over each output pixel's footprint, for samples much smaller than
        their region.
        """
        oversampling = min(4, math.ceil(region.width / size[0] / 1.5)) if smooth else 1
        return self._sample(region.transform(size), size, oversampling, black_outside)

    def resized(self, resize: Resize) -> list[np.ndarray]:
        """What `resize` makes of the whole picture, given as 8-bit RGB, for features that depend on every pixel."""
        return resize(self.sample(self.whole, (self.width, self.height)))

    @abstractmethod
    def thumbnail(self, size: Size) -> np.ndarray:
        """Brightness on a coarse grid, to compare frames of one video with each other."""

    @abstractmethod
    def _sample(self, transform: np.ndarray, size: Size, oversampling: int, black_outside: bool) -> np.ndarray: ...


class RgbPicture(Picture):
    """`to_stored` maps displayed coordinates to the array's; `to_srgb` converts samples from another colour space."""

    def __init__(
        self,
        pixels: np.ndarray,
        size: Size | None = None,
        to_stored: np.ndarray | None = None,
        to_srgb: Callable[[np.ndarray], np.ndarray] | None = None,
    ) -> None:
        self.width, self.height = size or (pixels.shape[1], pixels.shape[0])
        self._halvings = [pixels]
        self._to_stored = np.eye(3) if to_stored is None else to_stored
        self._to_srgb = to_srgb

    def resized(self, resize: Resize) -> list[np.ndarray]:
        if not np.allclose(self._to_stored, np.eye(3)):
            return super().resized(resize)
        return [self._to_srgb(pixels) if self._to_srgb else pixels for pixels in resize(self._halvings[0])]

    def thumbnail(self, size: Size) -> np.ndarray:
        return cv2.cvtColor(cv2.resize(self._halvings[0], size), cv2.COLOR_RGB2GRAY)

    def _sample(self, transform: np.ndarray, size: Size, oversampling: int, black_outside: bool) -> np.ndarray:
        transform = self._to_stored @ transform
        # Bilinear sampling would skip most pixels of a large photograph, and turn its detail into noise.
        step = min(math.hypot(*transform[:2, 0]), math.hypot(*transform[:2, 1])) / oversampling
        level = max(0, math.floor(math.log2(step)))
        while len(self._halvings) <= level and min(self._halvings[-1].shape[:2]) >= 2:
            larger = self._halvings[-1]
            height, width = larger.shape[0] // 2, larger.shape[1] // 2
            self._halvings.append(
                cv2.resize(larger[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
            )
        level = min(level, len(self._halvings) - 1)
        affine = (transform[:2] / 2**level).ravel().tolist()
        pixels = warp(self._halvings[level], affine, size, oversampling, 0 if black_outside else None)
        return self._to_srgb(pixels) if self._to_srgb else pixels


def planar_batch(samples: Sequence[np.ndarray]) -> np.ndarray:
    """RGB samples of one size as the networks take them: (count, 3, height, width)."""
    batch = np.empty((len(samples), 3, *samples[0].shape[:2]), np.uint8)
    for sample, planes in zip(samples, batch, strict=True):
        cv2.split(sample, list(planes))
    return batch


def warp(pixels: np.ndarray, affine: Sequence[float], size: Size, oversampling: int, outside: int | None) -> np.ndarray:
    """Each output pixel is the mean of `oversampling` squared bilinear samples. `affine` is two rows of a transform."""
    a, b, x, c, d, y = affine
    height, width = pixels.shape[:2]
    # Resizing is the same sampling, in half the time.
    if (
        oversampling == 1
        and outside is None
        and math.dist(affine, (width / size[0], 0, 0, 0, height / size[1], 0)) < 1e-9
    ):
        return cv2.resize(pixels, size)
    a, b, c, d = a / oversampling, b / oversampling, c / oversampling, d / oversampling
    # OpenCV puts whole coordinates at pixel centres.
    centred = np.array(((a, b, x + (a + b - 1) / 2), (c, d, y + (c + d - 1) / 2)))
    border = cv2.BORDER_REPLICATE if outside is None else cv2.BORDER_CONSTANT
    fine = (size[0] * oversampling, size[1] * oversampling)
    samples = cv2.warpAffine(pixels, centred, fine, None, _BILINEAR_FROM_OUTPUT, border, (outside or 0,))
    return cv2.resize(samples, size, interpolation=cv2.INTER_AREA) if oversampling > 1 else samples
