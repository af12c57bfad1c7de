"""Join the passages of a long video into the very rows that one pass over it gives."""

import pickle
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from fx.extractors.columns import to_numpy
from fx.extractors.drafting import Drafting, has_tracklets, with_column
from fx.extractors.extractor import Division, Need
from fx.extractors.faces.people import Tracklet, identify
from fx.extractors.item import Extraction, Job, Report
from fx.extractors.media.source import Source
from fx.extractors.models.model import Infer
from fx.extractors.motion.silhouettes import Silhouettes
from fx.extractors.passages import DRAFTS, TRACKLETS, Reading, features_divided, noted_windows
from fx.extractors.spool import Spool
from fx.extractors.window import Window
from fx.schemas.table import Table


class _Placed:
    """A reading, and how far its provisional frame numbers and tracklets are from the video's own."""

    def __init__(self, reading: Reading, frames_before: int, tracklets_before: int) -> None:
        self._reading = reading
        self._frames, self._tracklets = frames_before - reading.first_index, tracklets_before

    def windows(self) -> Iterator[Window]:
        for window in noted_windows(self._reading):
            for frame in window.frames:
                frame.index += self._frames
                frame.faces = {tracklet + self._tracklets: face for tracklet, face in frame.faces.items()}
            yield window

    def drafts(self, tables: Sequence[Table]) -> Iterator[tuple[Table, pa.RecordBatch]]:
        spools = pickle.loads((self._reading.folder / DRAFTS).read_bytes())
        for table in tables:
            # Kept, in case this worker is lost and another must stitch.
            for rows in spools[table.name].batches(keep=True):
                if "frame" in table.types:
                    rows = with_column(rows, "frame", to_numpy(rows["frame"]) + self._frames)
                if has_tracklets(table, rows):
                    rows = with_column(rows, "track", to_numpy(rows["track"]) + self._tracklets)
                yield table, rows


def stitch(
    source: Source, item: str, readings: Sequence[Reading], job: Job, infer: Infer, scratch: Path, report: Report
) -> Extraction:
    """`readings` follow each other from the first frame to the last. The source is not decoded."""
    tracklets: list[Tracklet] = []
    placed = []
    n_frames = shots = 0
    for reading in readings:
        placed.append(_Placed(reading, n_frames, len(tracklets)))
        for tracklet in pickle.loads((reading.folder / TRACKLETS).read_bytes()):
            tracklet.shot += shots
            tracklets.append(tracklet)
        n_frames, shots = n_frames + reading.n_frames, shots + reading.shots
    people = identify(tracklets, job.faces.main)

    by_notes = Drafting(source, features_divided(job, Division.BY_NOTES), infer, scratch)
    by_stretch = Drafting(source, features_divided(job, Division.BY_STRETCH), infer, scratch)
    silhouettes = Silhouettes(infer, source) if Need.SILHOUETTES in by_notes.needs else None
    rows = {table: Spool(scratch) for table in (*by_stretch.drafts, *by_notes.drafts)}
    for passage in placed:
        for table, batch in passage.drafts(list(by_stretch.drafts)):
            rows[table].append(by_stretch.final(item, table, batch, people))
            report(0)
        for window in passage.windows() if by_notes.extractors else ():
            if silhouettes:
                silhouettes.annotate(window)
            by_notes.extract(window)
            report(0)
    by_notes.finish()
    for table, draft in by_notes.drafts.items():
        for batch in draft:
            rows[table].append(by_notes.final(item, table, batch, people))

    facts = {name: value for reading in readings for name, value in reading.facts.items()}
    damage = next((reading.damage for reading in readings if reading.damage), None)
    return Extraction({**facts, "n_frames": n_frames}, damage, rows)
