"""Decode one file once, and give its frames to every extractor that was asked for."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from fx.extractors.columns import to_arrow, to_batch, to_numpy
from fx.extractors.cuts import mark_shots
from fx.extractors.extractor import Extractor, Need
from fx.extractors.faces.extractors import FaceSettings
from fx.extractors.faces.people import People, identify
from fx.extractors.faces.tracker import Tracker
from fx.extractors.media.open import open_media
from fx.extractors.media.source import Source
from fx.extractors.models.model import Infer
from fx.extractors.motion.silhouettes import Silhouettes
from fx.extractors.sampling import Sampler
from fx.extractors.spool import Spool
from fx.extractors.window import Frame
from fx.extractors.windowing import tracked_windows
from fx.schemas.table import Table


@dataclass(frozen=True)
class Job:
    """What to compute. `faces` sets the shared step, whether or not its own tables are asked for."""

    features: Mapping[type[Extractor], Any]
    """Each extractor with its settings."""
    faces: FaceSettings
    fps: float | None = None


@dataclass(frozen=True)
class Extraction:
    facts: dict[str, Any]
    """What decoding showed, named as in the `items` table."""
    damage: str | None
    rows: dict[Table, Spool]


def extract_item(
    path: Path, item: str, job: Job, infer: Infer, scratch: Path, report: Callable[[int, float], None] | None = None
) -> Extraction:
    """Raises `MediaError` if no frame can be read. `report` hears the frames read so far, and the share of the file."""
    source = open_media(path)
    extractors = [kind(settings, infer) for kind, settings in job.features.items()]
    needs = {need for extractor in extractors for need in extractor.needs}
    # Silhouettes are given to people by their faces, so every shared step needs the tracker.
    tracker = Tracker(job.faces.finder(infer)) if needs else None
    silhouettes = Silhouettes(infer) if Need.SILHOUETTES in needs else None
    drafts = {table: (extractor, Spool(scratch)) for extractor in extractors for table in extractor.tables}

    for window in tracked_windows(mark_shots(_frames(source, job.fps)), tracker, job.faces.search_every):
        if silhouettes:
            silhouettes.annotate(window)
        for extractor in extractors:
            for table, columns in extractor.extract(window).items():
                if len(next(iter(columns.values()))):
                    drafts[table][1].append(to_batch(table, columns))
        last = window.frames[-1]
        n_frames, width, height = last.index + 1, last.picture.width, last.picture.height
        # The loop would otherwise hold this window's pixels while it decodes the next one's.
        del window, last
        if report:
            report(n_frames, source.progress)

    people = identify(tracker.tracklets if tracker else [], job.faces.main)
    rows = {table: _finish(item, table, *draft, people, scratch) for table, draft in drafts.items()}
    facts = {"kind": source.kind, "width": width, "height": height, "duration": source.duration, "n_frames": n_frames}
    return Extraction(facts, source.damage, rows)


def _frames(source: Source, fps: float | None) -> Iterator[Frame]:
    sampler = Sampler(fps)
    for index, (t, picture) in enumerate(source.frames()):
        yield Frame(index, t, picture, sampled=sampler.takes(t))


def _finish(item: str, table: Table, extractor: Extractor, draft: Spool, people: People, scratch: Path) -> Spool:
    final = Spool(scratch)
    for rows in draft:
        if "track" in table.types:
            tracks = to_arrow(people.track_of[to_numpy(rows["track"])], pa.int32())
            rows = rows.set_column(rows.schema.get_field_index("track"), "track", tracks)
        rows = extractor.revise(table, rows, people)
        names = to_arrow([item] * rows.num_rows, pa.string())
        columns = [names if name == "item" else rows[name] for name in table.types]
        final.append(pa.RecordBatch.from_arrays(columns, schema=table.arrow))
    return final
