"""The page that each frame becomes: its picture at the top left, and a caption and the timeline beside or below it."""

import math
from collections.abc import Collection

import cv2
import numpy as np

from fx.extractors.media.picture import Picture, Size
from fx.extractors.window import Frame
from fx.pipeline.showing.canvas import GREY, WHITE, Canvas
from fx.pipeline.showing.lanes import Lane
from fx.pipeline.showing.marks import FrameMarks
from fx.pipeline.showing.outlines import Outline
from fx.pipeline.showing.overlay import Overlay
from fx.pipeline.showing.subject import Subject
from fx.pipeline.showing.timeline import MARGIN, Timeline, least_height

_SIDES = 800, 1920
"""A picture's longer side is brought into this range, unless a size is asked for."""
_PIXELS_A_UNIT = 1100
_NARROWEST_PANEL, _CAPTION, _TEXT, _TIME_WIDTH = 640, 34, 14, 290
_SOUND_SIZE = 1100, 420


class Sheet:
    def __init__(
        self, subject: Subject, lanes: list[Lane], span: tuple[float, float], size: int | None, layers: Collection[str]
    ) -> None:
        self._subject, self._layers = subject, layers
        self._size = width, height = _picture_size(subject, size)
        unit = max(1, max(width, height) / _PIXELS_A_UNIT)
        least = (_CAPTION + (least_height(lanes) if lanes else 0)) * unit
        if "timeline" not in layers:
            corner, extent = (0, height), (width, height)
        elif not width:
            corner, extent = (0, 0), (_SOUND_SIZE[0], _SOUND_SIZE[1] if lanes else _CAPTION)
        elif lanes and height > width:
            corner, extent = (width, 0), (width + _even(_NARROWEST_PANEL * unit), max(height, _even(least)))
        else:
            corner, extent = (0, height), (max(width, _even(_NARROWEST_PANEL * unit)), height + _even(least))
        self._blank = Canvas.blank(*extent, unit)
        self._panel = np.s_[corner[1] :, corner[0] :]
        self._timeline = None
        if "timeline" in layers:
            panel = Canvas(self._blank.pixels[self._panel], unit)
            name = subject.item + ("" if subject.complete else " (damaged)")
            title = panel.shortened(name, _TEXT, panel.width - (2 * MARGIN + _TIME_WIDTH) * unit)
            panel.text(title, MARGIN * unit, _CAPTION * unit / 2, WHITE, _TEXT, bold=True)
            if lanes:
                self._timeline = Timeline(self._below_caption(panel), lanes, *span, is_timed=subject.is_timed)

    @property
    def size(self) -> Size:
        return self._blank.width, self._blank.height

    def of_frame(self, frame: Frame, marks: FrameMarks, outlines: list[Outline]) -> np.ndarray:
        subject, (width, height) = self._subject, self._size
        if subject.kind == "image":
            count = len(marks.faces)
            note = f"{count or 'no'} face{'s' * (count > 1)}" if subject.has("faces") else ""
        else:
            note = f"frame {frame.index}" + f" · {frame.t:.2f} s" * subject.is_timed
            note += "" if frame.sampled else " · not measured"
        pixels = self.at(frame.t if subject.is_timed else frame.index, note)
        picture = Canvas(pixels[:height, :width], self._blank.unit)
        picture.pixels[:] = visible(frame.picture, self._size)
        scale = width / frame.picture.width, height / frame.picture.height
        Overlay(picture, scale, self._layers).draw(marks, outlines)
        return pixels

    def at(self, position: float | None, note: str) -> np.ndarray:
        """Without a picture."""
        pixels, unit = self._blank.pixels.copy(), self._blank.unit
        if "timeline" in self._layers:
            panel = Canvas(pixels[self._panel], unit)
            panel.text(note, panel.width - MARGIN * unit, _CAPTION * unit / 2, GREY, _TEXT, align=1)
            if self._timeline and position is not None:
                self._timeline.mark(self._below_caption(panel), position)
        return pixels

    @staticmethod
    def _below_caption(panel: Canvas) -> Canvas:
        return Canvas(panel.pixels[round((_CAPTION - 4) * panel.unit) :], panel.unit)


def visible(picture: Picture, size: Size) -> np.ndarray:
    """Its colours; in a recording that has none, its depth, with what is near the lightest."""
    pixels = picture.sample(picture.whole, size, smooth=True)
    if picture.depth is None or pixels.any():
        return pixels
    nearness = np.where(picture.depth > 0, 235 / (1 + (picture.depth / 3) ** 2), 0).astype(np.uint8)
    return cv2.cvtColor(cv2.resize(nearness, size), cv2.COLOR_GRAY2RGB)


def _picture_size(subject: Subject, size: int | None) -> Size:
    if not subject.width or not subject.height:
        return 0, 0
    longer = max(subject.width, subject.height)
    scale = (size or min(max(longer, _SIDES[0]), _SIDES[1])) / longer
    return _even(subject.width * scale), _even(subject.height * scale)


def _even(length: float) -> int:
    """H.264 in 4:2:0 needs that."""
    return 2 * math.ceil(length / 2 - 1e-6)
