"""Rows that wait on disk once there are many, so that memory does not grow with a video's length."""

import os
import tempfile
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import pyarrow as pa

_MEMORY_BYTES = 1 << 20
# What Arrow and Python keep for each column of a batch, besides its values.
_COLUMN_OVERHEAD_BYTES = 512


class Spool:
    """Batches of one schema, to be read once. It can be pickled, for another process that sees its folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = str(folder)  # A Path is slow to unpickle.
        self._held: list[pa.RecordBatch] = []
        self._held_bytes = 0
        self._files: list[str] = []

    def append(self, batch: pa.RecordBatch) -> None:
        self._held.append(batch)
        self._held_bytes += batch.get_total_buffer_size() + _COLUMN_OVERHEAD_BYTES * batch.num_columns
        if self._held_bytes > _MEMORY_BYTES:
            self._spill()

    def _spill(self) -> None:
        descriptor, name = tempfile.mkstemp(".arrow", dir=self._folder)
        self._files.append(name)
        with os.fdopen(descriptor, "wb") as file:
            file.write(_serialised(self._held))
        self._held, self._held_bytes = [], 0

    def __getstate__(self) -> dict[str, Any]:
        if self._held and any(map(pa.types.is_dictionary, self._held[0].schema.types)):
            self._spill()  # A batch alone lacks its dictionaries.
        # Pickle would take a wide table apart column by column.
        parts = (self._held[0].schema, pa.concat_batches(self._held)) if self._held else ()
        return {**vars(self), "_held": [part.serialize().to_pybytes() for part in parts]}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if state["_held"]:
            schema, rows = state["_held"]
            self._held = [pa.ipc.read_record_batch(pa.py_buffer(rows), _schema(schema))]

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        return self.batches(keep=False)

    def batches(self, *, keep: bool) -> Iterator[pa.RecordBatch]:
        """With `keep` they can be read again, and the files go only with their folder."""
        for path in map(Path, self._files):
            yield from pa.ipc.open_stream(path.read_bytes())
            if not keep:
                path.unlink()
        if self._held:
            yield self._held[0] if len(self._held) == 1 else pa.concat_batches(self._held)


@lru_cache
def _schema(serialised: bytes) -> pa.Schema:
    """A still's schemas take longer to read than its rows."""
    return pa.ipc.read_schema(pa.py_buffer(serialised))


def _serialised(batches: list[pa.RecordBatch]) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batches[0].schema) as writer:
        writer.write_batch(pa.concat_batches(batches))
    return sink.getvalue().to_pybytes()
