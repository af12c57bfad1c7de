"""Smooth lines, boxes and text on RGB pixels. Coordinates are continuous, as a picture's are."""

from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.metadata import distribution

import cv2
import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFont

Colour = tuple[int, int, int]

NIGHT: Colour = (20, 23, 28)
SLATE: Colour = (33, 38, 46)
GRID: Colour = (62, 69, 81)
GREY: Colour = (150, 158, 171)
WHITE: Colour = (244, 246, 249)
# After Okabe and Ito's, which readers with any common colour blindness tell apart, lightened for a dark ground.
YELLOW: Colour = (255, 204, 51)
SKY: Colour = (86, 180, 233)
GREEN: Colour = (40, 200, 150)
RED: Colour = (245, 105, 60)
PINK: Colour = (226, 140, 190)
BLUE: Colour = (80, 125, 235)

_OTHERS = (SKY, PINK, GREEN, RED, BLUE)
_SHIFT = 4
"""Bits of the coordinates that OpenCV takes as fractions of a pixel."""


def track_colour(track: int, is_main: bool) -> Colour:
    return YELLOW if is_main else _OTHERS[track % len(_OTHERS)]


class Canvas:
    """Widths of lines and sizes of text are in `unit`s, so that they keep in proportion to a large picture."""

    def __init__(self, pixels: np.ndarray, unit: float) -> None:
        self.pixels, self.unit = pixels, unit
        self.height, self.width = pixels.shape[:2]

    @classmethod
    def blank(cls, width: int, height: int, unit: float) -> "Canvas":
        return cls(np.full((height, width, 3), NIGHT, np.uint8), unit)

    def lines(self, paths: Sequence[ArrayLike], colour: Colour, width: float = 1) -> None:
        """Each path is (points, 2)."""
        points, thickness = [_fixed(path) for path in paths], max(1, round(width * self.unit))
        cv2.polylines(self.pixels, points, False, colour, thickness, cv2.LINE_AA, _SHIFT)

    def arrow(self, start: np.ndarray, reach: np.ndarray, colour: Colour, width: float) -> None:
        """One that points at the viewer is a dot."""
        head, length = (3 + 2 * width) * self.unit, float(np.hypot(*reach))
        if length < head:
            self.dots([start + reach], colour, 0.5 + width)
            return
        back = reach * (head / length)
        base, aside = start + reach - back, back[::-1] * (0.45, -0.45)
        self.lines([[start, base]], colour, width)
        self.polygon([start + reach, base + aside, base - aside], colour)

    def polygon(self, points: ArrayLike, colour: Colour) -> None:
        cv2.fillPoly(self.pixels, [_fixed(points)], colour, cv2.LINE_AA, _SHIFT)

    def dots(self, points: ArrayLike, colour: Colour, radius: float) -> None:
        size = round(radius * self.unit * (1 << _SHIFT))
        for centre in _fixed(points).tolist():
            cv2.circle(self.pixels, centre, size, colour, cv2.FILLED, cv2.LINE_AA, _SHIFT)

    def box(self, left: float, top: float, right: float, bottom: float, colour: Colour) -> None:
        """Filled, on whole pixels, and at least one wide."""
        x, y = round(left), round(top)
        cv2.rectangle(self.pixels, (x, y), (max(x, round(right) - 1), max(y, round(bottom) - 1)), colour, cv2.FILLED)

    def text_width(self, text: str, size: float, *, bold: bool = False) -> int:
        return _lettering(text, round(size * self.unit), bold).shape[1]

    def text(
        self, text: str, x: float, y: float, colour: Colour, size: float, *, bold: bool = False, align: float = 0
    ) -> float:
        """`y` is the line's middle; `align` is 0 to start at `x` and 1 to end there. Returns where the text ends."""
        cover = _lettering(text, round(size * self.unit), bold)
        left, top = round(x - align * cover.shape[1]), round(y - len(cover) / 2)
        place = self.pixels[max(0, top) : max(0, top + len(cover)), max(0, left) : max(0, left + cover.shape[1])]
        shown = cover[max(0, -top) :, max(0, -left) :][: place.shape[0], : place.shape[1]]
        place[:] = place + (np.array(colour, np.float32) - place) * shown + 0.5
        return left + cover.shape[1]

    def shortened(self, text: str, size: float, width: float) -> str:
        """Its end, where a path says most."""
        shown = text = "".join(letter if letter.isprintable() else " " for letter in text[-300:])
        while text and self.text_width(shown, size, bold=True) > width:
            text = text[1 + len(text) // 16 :]
            shown = f"…{text}"
        return shown


def _fixed(points: ArrayLike) -> np.ndarray:
    # OpenCV puts whole coordinates at pixel centres.
    return np.rint((np.asarray(points, float) - 0.5) * (1 << _SHIFT)).astype(np.int32)


@lru_cache(512)
def _lettering(text: str, size: int, bold: bool) -> np.ndarray:
    """How far the letters cover each pixel: (height, width, 1)."""
    font = _font(size, bold)
    image = Image.new("L", (round(font.getlength(text)) + 1, 2 * round(0.7 * size)))
    ImageDraw.Draw(image).text((0, image.height / 2), text, 255, font, "lm")
    return np.asarray(image, np.float32)[..., None] / 255


@cache
def _font(size: int, bold: bool) -> ImageFont.FreeTypeFont:
    """The plots' typeface, without the time that importing Matplotlib takes."""
    name = f"matplotlib/mpl-data/fonts/ttf/DejaVuSans{'-Bold' * bold}.ttf"
    return ImageFont.truetype(str(distribution("matplotlib").locate_file(name)), size)
