"""Decode one item once, and give its frames and sound to every extractor that was asked for."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fx.extractors.cuts import mark_shots
from fx.extractors.drafting import Drafting, Features
from fx.extractors.extractor import Need
from fx.extractors.faces.extractors import FaceSettings
from fx.extractors.faces.people import identify
from fx.extractors.faces.tracker import Tracker
from fx.extractors.media.source import Source
from fx.extractors.models.model import Infer
from fx.extractors.motion.silhouettes import Silhouettes
from fx.extractors.sampling import Sampler
from fx.extractors.spool import Spool
from fx.extractors.window import Frame
from fx.extractors.windowing import tracked_windows
from fx.schemas.table import Table

Report = Callable[[int], None]
"""Hears the number of frames done, after each step of the work."""


@dataclass(frozen=True)
class Job:
    """What to compute. `faces` sets the shared step, whether or not its own tables are asked for."""

    features: Features
    faces: FaceSettings
    fps: float | None = None
    has_spare_core: bool = False
    """It changes no value."""


@dataclass(frozen=True)
class Extraction:
    facts: dict[str, Any]
    """What decoding showed, named as in the `items` table."""
    damage: str | None
    rows: dict[Table, Spool]


def extract_item(
    source: Source, item: str, job: Job, infer: Infer, scratch: Path, report: Report = lambda _: None
) -> Extraction:
    """Raises `MediaError` if nothing can be read."""
    drafting = Drafting(source, job.features, infer, scratch)
    tracker = Tracker(job.faces.finder(infer)) if Need.FACES in drafting.needs and source.has_colour else None
    silhouettes = Silhouettes(infer, source) if Need.SILHOUETTES in drafting.needs else None
    source.on_sound = drafting.hear if Need.SOUND in drafting.needs else None
    facts: dict[str, Any] = dict.fromkeys(("width", "height", "n_frames"))
    in_threads = job.has_spare_core and not drafting.hears_and_sees
    frames = marked_frames(source, job.fps)
    for window in tracked_windows(frames, tracker, job.faces.search_every, in_threads=in_threads):
        if silhouettes:
            silhouettes.annotate(window)
        drafting.extract(window)
        last = window.frames[-1]
        facts.update(width=last.picture.width, height=last.picture.height, n_frames=last.index + 1)
        # The loop would otherwise hold this window's pixels while it decodes the next one's.
        del window, last
        report(facts["n_frames"])
    drafting.finish()

    people = identify(tracker.tracklets if tracker else [], job.faces.main)
    rows = {table: Spool(scratch) for table in drafting.drafts}
    for table, draft in drafting.drafts.items():
        for batch in draft:
            rows[table].append(drafting.final(item, table, batch, people))
            report(facts["n_frames"] or 0)
    return Extraction({"kind": source.kind, "duration": source.duration, **facts}, source.damage, rows)


def marked_frames(source: Source, fps: float | None) -> Iterator[Frame]:
    """Numbered from 0, with their cuts and with what `fps` keeps."""
    sampler = Sampler(fps if source.is_timed else None)
    return mark_shots(
        Frame(index, t, picture, sampled=sampler.takes(t)) for index, (t, picture) in enumerate(source.frames())
    )
