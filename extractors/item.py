"""Decode one item once, and give its frames and sound to every extractor that was asked for."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from fx.extractors.columns import to_arrow, to_batch, to_numpy
from fx.extractors.cuts import mark_shots
from fx.extractors.extractor import Columns, Extractor, Need
from fx.extractors.faces.extractors import FaceSettings
from fx.extractors.faces.people import People, identify
from fx.extractors.faces.tracker import Tracker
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
    source: Source, item: str, job: Job, infer: Infer, scratch: Path, report: Callable[[int, float], None] | None = None
) -> Extraction:
    """Raises `MediaError` if nothing can be read. `report` hears the frames read so far, and the share of the file."""
    asked = [kind(settings, infer) for kind, settings in job.features.items()]
    drafts = {table: (extractor, Spool(scratch)) for extractor in asked for table in extractor.tables}
    extractors = [extractor for extractor in asked if extractor.begin(source)]
    needs = {extractor: extractor.needs_with(extractor.settings) for extractor in extractors}
    steps = {need for its_needs in needs.values() for need in its_needs}
    tracker = Tracker(job.faces.finder(infer)) if Need.FACES in steps and source.has_colour else None
    silhouettes = Silhouettes(infer, source) if Need.SILHOUETTES in steps else None

    def keep(results: Mapping[Table, Columns]) -> None:
        for table, columns in results.items():
            if len(next(iter(columns.values()))):
                drafts[table][1].append(to_batch(table, columns))

    def hear(samples: np.ndarray) -> None:
        for extractor in extractors:
            if Need.SOUND in needs[extractor]:
                keep(extractor.hear(samples))

    source.on_sound = hear if Need.SOUND in steps else None
    facts: dict[str, Any] = dict.fromkeys(("width", "height", "n_frames"))
    for window in tracked_windows(mark_shots(_frames(source, job.fps)), tracker, job.faces.search_every):
        if silhouettes:
            silhouettes.annotate(window)
        for extractor in extractors:
            keep(extractor.extract(window))
        last = window.frames[-1]
        facts.update(width=last.picture.width, height=last.picture.height, n_frames=last.index + 1)
        # The loop would otherwise hold this window's pixels while it decodes the next one's.
        del window, last
        if report:
            report(facts["n_frames"], source.progress)
    for extractor in extractors:
        keep(extractor.finish())

    people = identify(tracker.tracklets if tracker else [], job.faces.main)
    rows = {table: _final(item, source, table, *draft, people, scratch) for table, draft in drafts.items()}
    return Extraction({"kind": source.kind, "duration": source.duration, **facts}, source.damage, rows)


def _frames(source: Source, fps: float | None) -> Iterator[Frame]:
    sampler = Sampler(fps if source.is_timed else None)
    for index, (t, picture) in enumerate(source.frames()):
        yield Frame(index, t, picture, sampled=sampler.takes(t))


def _final(
    item: str, source: Source, table: Table, extractor: Extractor, draft: Spool, people: People, scratch: Path
) -> Spool:
    final = Spool(scratch)
    for rows in draft:
        if "track" in table.types and not rows["track"].null_count:
            tracks = to_arrow(people.track_of[to_numpy(rows["track"])], pa.int32())
            rows = rows.set_column(rows.schema.get_field_index("track"), "track", tracks)
        rows = extractor.revise(table, rows, people)
        given = {"item": to_arrow([item] * rows.num_rows, pa.string())}
        if not source.is_timed:
            given["t"] = pa.nulls(rows.num_rows, pa.float64())
        columns = [given[name] if name in given else rows[name] for name in table.types]
        final.append(pa.RecordBatch.from_arrays(columns, schema=table.arrow))
    return final
