"""An item's frames, numbered and sampled as in the extraction, each with what is to be drawn on it."""

import copy
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import dropwhile

from fx.extractors.cuts import mark_shots
from fx.extractors.media.source import Source
from fx.extractors.sampling import Sampler
from fx.extractors.window import Frame
from fx.pipeline.showing.marks import FrameMarks, Marks
from fx.pipeline.showing.outlines import LEAD_IN_S, Outline, Outlines
from fx.pipeline.showing.subject import Subject

_PER_FRAME = ("frames", "motion", "distance")
_WORTH_SEEKING_S = 20
# In other containers the clock may restart, and then a time does not tell which frame a seek has found.
_STEADY_CLOCKS = (".mp4", ".m4v", ".mov", ".mkv", ".webm")


@dataclass(frozen=True)
class Annotated:
    frame: Frame
    marks: FrameMarks
    outlines: list[Outline]


def play(subject: Subject, source: Source, layers: Collection[str], start: float) -> Iterator[Annotated]:
    """From `start`, or a little before."""
    marks, outlines = Marks(subject), None
    has_areas = subject.has("motion") and subject.is_timed
    if "silhouette" in layers and (has_areas or subject.has("distance")):
        outlines = Outlines(source, has_areas=has_areas)
    begin = start - LEAD_IN_S
    for frame in mark_shots(dropwhile(lambda frame: frame.t < begin, _numbered(subject, source, begin))):
        its_marks = marks.at(frame.index)
        found = outlines.step(frame, its_marks) if outlines else []
        yield Annotated(frame, its_marks, found if frame.sampled else [])


def last_stored(subject: Subject, condition: str) -> tuple[int, float]:
    """The number and time of the last stored frame that meets it, or else of the first frame."""
    known = " union all ".join(f"select frame, t from {subject.rows(table)}" for table in _PER_FRAME)
    (row,) = subject.query(f"select max(frame) as frame, max(t) as t from ({known}) where {condition}")
    return row["frame"] or 0, row["t"] or 0.0


def _numbered(subject: Subject, source: Source, begin: float) -> Iterator[Frame]:
    """After a seek, the store says which frame it is."""
    first = 0
    is_seekable = subject.kind == "video" and subject.complete and subject.item.lower().endswith(_STEADY_CLOCKS)
    if is_seekable and begin > _WORTH_SEEKING_S:
        index, t = last_stored(subject, f"t <= {begin!r}")
        if _seek_finds(source, t):
            first, source.skip_to = index, t
    sampler = Sampler(subject.media.fps if source.is_timed else None)
    for index, (t, picture) in enumerate(dropwhile(lambda pair: pair[0] < source.skip_to, source.frames()), first):
        yield Frame(index, t, picture, sampled=sampler.takes(t))


def _seek_finds(source: Source, wanted: float) -> bool:
    trial = copy.copy(source)
    trial.on_sound, trial.skip_to = None, wanted
    return next((t for t, _ in trial.frames() if t >= wanted), None) == wanted
