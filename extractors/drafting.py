"""The extractors at work on one item, and their rows until those are final."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from fx.extractors.columns import to_arrow, to_batch, to_numpy
from fx.extractors.extractor import Columns, Extractor, Need
from fx.extractors.faces.people import People
from fx.extractors.media.source import Source
from fx.extractors.models.model import Infer
from fx.extractors.spool import Spool
from fx.extractors.window import Window
from fx.schemas.table import Table

Features = Mapping[type[Extractor], Any]
"""Each extractor with its settings."""


class Drafting:
    def __init__(self, source: Source, features: Features, infer: Infer, scratch: Path) -> None:
        asked = [kind(settings, infer) for kind, settings in features.items()]
        self._source = source
        self._authors = {table: extractor for extractor in asked for table in extractor.tables}
        self.drafts = {table: Spool(scratch) for table in self._authors}
        self.extractors = [extractor for extractor in asked if extractor.begin(source)]
        self.needs = {need for extractor in self.extractors for need in extractor.needs_with(extractor.settings)}
        self._listeners = [one for one in self.extractors if Need.SOUND in one.needs_with(one.settings)]

    @property
    def hears_and_sees(self) -> bool:
        """Whether one extractor takes both sound and windows, which must then reach it in a fixed order."""
        return any(type(one).extract is not Extractor.extract for one in self._listeners)

    def extract(self, window: Window) -> None:
        for extractor in self.extractors:
            self._keep(extractor.extract(window))

    def hear(self, samples: np.ndarray) -> None:
        for extractor in self._listeners:
            self._keep(extractor.hear(samples))

    def finish(self) -> None:
        for extractor in self.extractors:
            self._keep(extractor.finish())

    def final(self, item: str, table: Table, rows: pa.RecordBatch, people: People) -> pa.RecordBatch:
        """Drafted rows with tracks for their tracklets, revised, and in the table's schema."""
        if has_tracklets(table, rows):
            rows = with_column(rows, "track", people.track_of[to_numpy(rows["track"])])
        rows = self._authors[table].revise(table, rows, people)
        given = {"item": to_arrow([item] * rows.num_rows, pa.string())}
        if not self._source.is_timed:
            given["t"] = pa.nulls(rows.num_rows, pa.float64())
        columns = [given[name] if name in given else rows[name] for name in table.types]
        return pa.RecordBatch.from_arrays(columns, schema=table.arrow)

    def _keep(self, results: Mapping[Table, Columns]) -> None:
        for table, columns in results.items():
            if len(next(iter(columns.values()))):
                self.drafts[table].append(to_batch(table, columns))


def has_tracklets(table: Table, rows: pa.RecordBatch) -> bool:
    return "track" in table.types and not rows["track"].null_count


def with_column(rows: pa.RecordBatch, name: str, values: Iterable) -> pa.RecordBatch:
    return rows.set_column(rows.schema.get_field_index(name), name, to_arrow(values, rows[name].type))
