"""An item's frames, numbered and sampled as in the extraction, each with what is to be drawn on it."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from fx.extractors.cuts import mark_shots
from fx.extractors.media.source import Source
from fx.extractors.sampling import Sampler
from fx.extractors.window import Frame
from fx.pipeline.showing.marks import FrameMarks, Marks
from fx.pipeline.showing.outlines import LEAD_IN_S, Outline, Outlines
from fx.pipeline.showing.subject import Subject


@dataclass(frozen=True)
class Annotated:
    frame: Frame
    marks: FrameMarks
    outlines: list[Outline]


def play(
    subject: Subject, source: Source, layers: Collection[str], start: float, on_passing: Callable[[float], None]
) -> Iterator[Annotated]:
    """From a little before `start`. `on_passing` hears the times of the frames before that."""
    marks, outlines = Marks(subject), None
    if "silhouette" in layers and (subject.has("motion") or subject.has("distance")):
        outlines = Outlines(source, has_areas=subject.has("motion"))

    def frames() -> Iterator[Frame]:
        sampler = Sampler(subject.media.fps if source.is_timed else None)
        for index, (t, picture) in enumerate(source.frames()):
            frame = Frame(index, t, picture, sampled=sampler.takes(t))
            if t >= start - LEAD_IN_S:
                yield frame
            else:
                on_passing(t)

    for frame in mark_shots(frames()):
        its_marks = marks.at(frame.index)
        found = outlines.step(frame, its_marks) if outlines else []
        yield Annotated(frame, its_marks, found if frame.sampled else [])
