"""Draw an item's stored features on its media."""

import math
import os
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from fx.extractors.media.source import SAMPLE_RATE, Source
from fx.featurestore import AnyStore, open_store
from fx.featurestore.destinations import new_file
from fx.pipeline.showing.lanes import read_lanes
from fx.pipeline.showing.movie import Movie, new_movie
from fx.pipeline.showing.playback import Annotated, last_stored, play
from fx.pipeline.showing.request import SIZES, check_frame, shown_layers, shown_span
from fx.pipeline.showing.sheet import Sheet
from fx.pipeline.showing.subject import Media, Subject
from fx.schemas.exceptions import FxError, UsageError

_STILL_S = 3.0
_CURSOR_RATE = 10
"""Pictures a second, for an item that is sound only."""
_SOUND_LAG_S = 1.0
"""A container may store sound this long after the picture that it belongs to."""
_ROUNDING_S = 1e-6


@dataclass(frozen=True)
class Shown:
    path: Path
    item: str
    """The name in full."""
    frames: int
    """How many pictures the file holds."""
    frame: int | None = None
    """The item's frame that a PNG shows."""


def show(
    corpus: str,
    item: str,
    output: str | os.PathLike[str],
    *,
    store: AnyStore = None,
    start: float | None = None,
    end: float | None = None,
    frame: int | None = None,
    at: float | None = None,
    hide: str | Iterable[str] = (),
    size: int | None = None,
    every_frame: bool = False,
    progress: Callable[[float], None] | None = None,
) -> Shown:
    """Write an `.mp4`, or a `.png` of one frame. The arguments are the options of `fx show`.

    `progress` hears the share that is done.
    """
    path, layers = Path(output), shown_layers(hide)
    suffix = path.suffix.lower()
    if suffix not in (".mp4", ".png"):
        raise UsageError(f"An item is shown as .mp4 or .png, so {path} needs one of those endings.")
    if suffix == ".mp4" and (frame is not None or at is not None):
        raise UsageError("--frame and --at choose the frame of a .png. For part of an .mp4, use --start and --end.")
    if frame is not None and at is not None:
        raise UsageError("Choose the frame with --frame or with --at, not both.")
    if size is not None and size not in SIZES:
        raise UsageError(f"--size must be from {SIZES[0]} to {SIZES[-1]} pixels, not {size}.")
    media = Media(open_store(store), corpus)
    subject = Subject.named(media, item)
    span = shown_span(subject, start, end, at)
    if frame is not None:
        check_frame(subject, frame)
    source = subject.open()
    media.check_destination(path)
    if subject.kind == "audio":
        layers.add("timeline")
    has_lanes = "timeline" in layers and subject.kind != "image"
    sheet = Sheet(subject, read_lanes(subject, *span, layers) if has_lanes else [], span, size, layers)
    showing = _Showing(subject, source, sheet, layers, span, progress or (lambda _: None))
    if suffix == ".png":
        return showing.write_picture(path, frame, at)
    return showing.write_movie(path, every_frame)


@dataclass(frozen=True)
class _Showing:
    subject: Subject
    source: Source
    sheet: Sheet
    layers: Collection[str]
    span: tuple[float, float]
    progress: Callable[[float], None]

    def write_picture(self, path: Path, frame: int | None, at: float | None) -> Shown:
        if self.subject.kind == "audio":
            pixels = self.sheet.at(at, "" if at is None else f"{at:.2f} s")
        else:
            chosen = self._choose(self._typical_frame() if frame is None and at is None else frame, at)
            pixels, frame = self._drawn(chosen), chosen.frame.index
        with new_file(path, overwrite=True) as sink:
            sink.write(cv2.imencode(".png", pixels[..., ::-1], (cv2.IMWRITE_PNG_COMPRESSION, 3))[1].tobytes())
        return Shown(path, self.subject.item, 1, frame)

    def write_movie(self, path: Path, every_frame: bool) -> Shown:
        subject = self.subject
        rate = subject.n_frames / subject.duration if subject.n_frames and subject.duration else _CURSOR_RATE
        rate = rate if every_frame else min(rate, subject.media.fps or rate)
        with new_movie(path, self.sheet.size, rate, self.span[0]) as movie:
            if subject.kind == "audio":
                self._add_sound(movie)
            else:
                self._add_frames(movie, every_frame)
        return Shown(path, subject.item, movie.frames)

    def _add_frames(self, movie: Movie, every_frame: bool) -> None:
        start, end = self.span if self.subject.is_timed else (0, math.inf)
        self.source.on_sound = movie.hear if "sound" in self.layers else None
        last = step = 0.0
        for one in play(self.subject, self.source, self.layers, start):
            t = one.frame.t
            if t >= end - _ROUNDING_S:
                if not 0 < movie.heard < end or t > end + _SOUND_LAG_S:
                    break
            elif t >= start - _ROUNDING_S and (every_frame or one.frame.sampled):
                movie.add(self._drawn(one), t)
                last, step = t, t - last
                self.progress(np.interp(t if self.subject.is_timed else one.frame.index, self.span, (0, 1)).item())
        if not movie.frames:
            raise UsageError(f"No frame between {start:g} s and {end:g} s was measured. Ask for a longer stretch.")
        movie.end(end if self.subject.is_timed else last + (step or _STILL_S))

    def _add_sound(self, movie: Movie) -> None:
        start, end = self.span
        heard = 0

        def hear(samples: np.ndarray) -> None:
            nonlocal heard
            if "sound" in self.layers and heard < end * SAMPLE_RATE:
                movie.hear(samples)
            heard += len(samples)
            while (t := start + movie.frames / _CURSOR_RATE) < min(end, heard / SAMPLE_RATE) - _ROUNDING_S:
                movie.add(self.sheet.at(t, f"{t:.1f} s"), t)
                self.progress((t - start) / (end - start))

        self.source.on_sound = hear
        next(self.source.frames(), None)
        if not movie.frames:
            movie.add(self.sheet.at(start, ""), start)
        movie.end(end)

    def _typical_frame(self) -> int | None:
        """One near the middle in which the main person shows, and has landmarks."""
        position, (start, end) = "t" if self.subject.is_timed else "frame", self.span
        rows = self.subject.query(
            f"select frame from {self.subject.rows('faces')} where {position} between {start!r} and {end!r} "
            f"order by not is_main, yaw is null, abs({position} - {(start + end) / 2!r}), frame limit 1"
        )
        return rows[0]["frame"] if rows else None

    def _choose(self, index: int | None, at: float | None) -> Annotated:
        """That frame; or else the last measured one that has begun at that time, or in the middle."""
        subject, chosen = self.subject, None
        if index is None and not subject.is_timed:
            index = (subject.n_frames or 0) // 2
        if index is None:
            at = sum(self.span) / 2 if at is None else at
        _, start = last_stored(subject, f"t <= {at} + {_ROUNDING_S}" if index is None else f"frame <= {index}")
        for one in play(subject, self.source, self.layers, start):
            if one.frame.index == index:
                return one
            if index is None and one.frame.t > (at or 0) + _ROUNDING_S:
                break
            if index is None and one.frame.sampled:
                chosen = one
            self.progress(self.source.progress)
        if chosen is None:
            raise FxError(f"{subject.item!r} has fewer frames than it had. Extract it into a new corpus.")
        return chosen

    def _drawn(self, one: Annotated) -> np.ndarray:
        return self.sheet.of_frame(one.frame, one.marks, one.outlines)
