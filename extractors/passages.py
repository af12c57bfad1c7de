"""Read one passage of a long video, so that other workers can read the others at the same time.

A passage begins and ends where tracking restarts. All that does not depend on earlier frames is computed here, and
left in a folder for `fx.extractors.stitching`.
"""

import math
import pickle
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from fx.extractors.drafting import Drafting, Features
from fx.extractors.extractor import Division, Need
from fx.extractors.faces.tracker import Tracker
from fx.extractors.item import Job, Report, marked_frames
from fx.extractors.media.picture import Picture, Size
from fx.extractors.media.source import Source
from fx.extractors.models.model import Infer
from fx.extractors.motion.foreground import person_levels
from fx.extractors.window import Frame, Window
from fx.extractors.windowing import RESTART_S, tracked_windows

TRACKLETS, DRAFTS, _WINDOWS = "tracklets", "drafts", "windows"


@dataclass(frozen=True)
class Passage:
    first: int
    stop: float
    """Both count stretches of `RESTART_S`. The last passage stops at infinity, since headers misstate durations."""
    seeks: bool
    """If false, the video is decoded from its start, and the frames before the passage are passed over."""


@dataclass(frozen=True)
class Seam:
    """A passage's first frame, with all that carries over from earlier ones.

    The passage before it also decodes that frame. If the two agree, a seek has changed nothing.
    """

    t: float
    pixels: int
    progress: float
    starts_shot: bool
    sampled: bool
    changes_before: tuple[float, ...]
    last_sampled: float | None


@dataclass(frozen=True)
class Reading:
    folder: Path
    opening: Seam | None
    closing: Seam | None
    """None where the video has ended."""
    first_index: int
    """The provisional number of its first frame."""
    n_frames: int
    shots: int
    facts: dict[str, Any]
    damage: str | None


def features_divided(job: Job, division: Division) -> Features:
    return {kind: settings for kind, settings in job.features.items() if division is kind.division_with(settings)}


def is_divisible(job: Job) -> bool:
    """Extractors that must see every frame can do so alongside, unless they would repeat the shared steps."""
    undivided = features_divided(job, Division.NONE)
    needs = {need for kind, settings in undivided.items() for need in kind.needs_with(settings)}
    return len(undivided) < len(job.features) and needs <= {Need.SOUND}


def read_passage(source: Source, passage: Passage, job: Job, infer: Infer, folder: Path, report: Report) -> Reading:
    drafting = Drafting(source, features_divided(job, Division.BY_STRETCH), infer, folder)
    noting = Drafting(source, features_divided(job, Division.BY_NOTES), infer, folder)
    tracker = Tracker(job.faces.finder(infer)) if Need.FACES in drafting.needs | noting.needs else None
    frames = _Frames(source, passage, job.fps, drafting)
    facts: dict[str, Any] = {}
    count = 0
    with (folder / _WINDOWS).open("wb") as file, pa.CompressedOutputStream(file, "zstd") as windows:
        for window in tracked_windows(frames, tracker, job.faces.search_every, in_threads=job.has_spare_core):
            drafting.extract(window)
            if noting.extractors:
                pickle.dump(_without_pixels(window, noting, infer), windows, pickle.HIGHEST_PROTOCOL)
            facts.update(width=window.frames[-1].picture.width, height=window.frames[-1].picture.height)
            count += len(window.frames)
            del window
            report(count)
    drafting.finish()
    (folder / TRACKLETS).write_bytes(pickle.dumps(tracker.tracklets if tracker else []))
    (folder / DRAFTS).write_bytes(pickle.dumps({table.name: rows for table, rows in drafting.drafts.items()}))
    facts.update(kind=source.kind, duration=source.duration)
    shots = tracker.shots if tracker else 0
    return Reading(folder, frames.opening, frames.closing, frames.first_index, count, shots, facts, source.damage)


def noted_windows(reading: Reading) -> Iterator[Window]:
    """A passage's windows, as extractors of the division `BY_NOTES` see them."""
    with pa.input_stream(str(reading.folder / _WINDOWS), "zstd") as windows:
        count = 0
        while count < reading.n_frames:
            window = pickle.load(windows)
            count += len(window.frames)
            yield window


class _Frames:
    """A passage's frames. Its seams are known once they have all been taken."""

    def __init__(self, source: Source, passage: Passage, fps: float | None, drafting: Drafting) -> None:
        self._source, self._passage, self._fps, self._drafting = source, passage, fps, drafting
        self.opening: Seam | None = None
        self.closing: Seam | None = None
        self.first_index = 0

    def __iter__(self) -> Iterator[Frame]:
        source, passage = self._source, self._passage
        if passage.seeks:
            source.skip_to = passage.first * RESTART_S - (2 / self._fps if self._fps else 0)
        sampled: Frame | None = None
        for frame in marked_frames(source, self._fps):
            stretch = frame.t // RESTART_S
            if stretch >= passage.first and not self.opening:
                self.opening, self.first_index = self._seam(frame, sampled), frame.index
                if source.skip_to > 0:
                    source.damage = (
                        None  # A decoder complains of what it skipped; real damage shows in the passage before.
                    )
                if sampled:
                    for extractor in self._drafting.extractors:
                        extractor.extract(Window([sampled]))
            if stretch >= passage.stop:
                self.closing = self._seam(frame, sampled)
                return
            sampled = frame if frame.sampled else sampled
            if self.opening:
                yield frame

    def _seam(self, frame: Frame, sampled: Frame | None) -> Seam:
        picture = frame.picture
        pixels = zlib.crc32(picture.sample(picture.whole, (picture.width, picture.height)).tobytes())
        state = frame.starts_shot, frame.sampled, frame.changes_before, sampled.t if sampled else None
        return Seam(frame.t, pixels, self._source.progress, *state)


class _Blank(Picture):
    def __init__(self, picture: Picture) -> None:
        self.width, self.height, self.focal_length = picture.width, picture.height, picture.focal_length

    def thumbnail(self, size: Size) -> np.ndarray:
        return self.sample(self.whole, size)

    def _sample(self, transform: np.ndarray, size: Size, oversampling: int, black_outside: bool) -> np.ndarray:
        raise TypeError("an extractor of the division BY_NOTES can look at pixels only in `note`")


def _without_pixels(window: Window, noting: Drafting, infer: Infer) -> Window:
    frames = [
        replace(
            frame,
            picture=_Blank(frame.picture),
            faces={tracklet: replace(face, mesh=None, landmarks=None) for tracklet, face in frame.faces.items()},
        )
        for frame in window.frames
    ]
    if Need.SILHOUETTES in noting.needs:
        for frame, levels in zip(frames, person_levels(window.frames, infer), strict=True):
            frame.person_levels = levels
    return Window(frames, {extractor.name: extractor.note(window) for extractor in noting.extractors})


def divide(seconds: float, first: int, most: int, *, seeks: bool) -> list[Passage]:
    """Up to `most` passages of about equal length, from the stretch `first` to the end."""
    # A last stretch of a few seconds is not worth a worker.
    stretches = max(1, math.ceil(seconds / RESTART_S - 0.1) - first)
    count = min(most, stretches)
    starts = [first + stretches * number // count for number in range(count)]
    return [Passage(start, stop, seeks) for start, stop in zip(starts, [*starts[1:], math.inf], strict=True)]
