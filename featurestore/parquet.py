"""How fx encodes Parquet, in the store and in exports."""

from contextlib import suppress
from types import TracebackType
from typing import IO, Self

import pyarrow as pa

# A row group is what a query reads or skips, and what a writer holds in memory.
ROW_GROUP_BYTES = 8 << 20
ROW_GROUP_ROWS = 1 << 16
_TINY_BYTES = 4096


class ParquetEncoder:
    """Takes batches of any size, and writes row groups of a useful one."""

    def __init__(self, sink: IO[bytes], schema: pa.Schema) -> None:
        import pyarrow.parquet as pq

        floats = [path for field in schema if (path := _path_of_floats(field))]
        self._writer = pq.ParquetWriter(
            sink,
            schema,
            compression="zstd",
            # Measurements seldom repeat, but their high bytes do.
            use_dictionary=[field.name for field in schema if not _path_of_floats(field)],
            use_byte_stream_split=floats,
            write_page_checksum=True,
        )
        self._batches: list[pa.RecordBatch] = []
        self._bytes = self._rows = 0

    def write(self, batch: pa.RecordBatch) -> None:
        if not batch.num_rows:
            return
        self._batches.append(batch)
        # `nbytes` is slow, and matters only where the batch may be a slice of something large.
        at_most = batch.get_total_buffer_size()
        self._bytes += at_most if at_most < _TINY_BYTES else batch.nbytes
        self._rows += batch.num_rows
        if self._bytes >= ROW_GROUP_BYTES or self._rows >= ROW_GROUP_ROWS:
            self._flush()

    def add_to_footer(self, entries: dict[str, str]) -> None:
        self._writer.add_key_value_metadata(entries)

    def _flush(self) -> None:
        if self._batches:
            # Encoding thousands of tiny batches one by one is far slower than joining them first.
            self._writer.write_batch(pa.concat_batches(self._batches), row_group_size=2 * ROW_GROUP_ROWS)
            self._batches, self._bytes, self._rows = [], 0, 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        try:
            if error is None:
                self._flush()
                self._writer.close()
        finally:
            # After a failure, such as a full disk, the first error is the one to report.
            with suppress(OSError, pa.ArrowException):
                self._writer.close()
            self._writer.is_open = False


def _path_of_floats(field: pa.Field) -> str | None:
    """Parquet's name for the column, if it holds floats or lists of them."""
    if pa.types.is_list(field.type) or pa.types.is_fixed_size_list(field.type):
        kind, path = field.type.value_type, f"{field.name}.list.element"
    else:
        kind, path = field.type, field.name
    return path if kind in (pa.float32(), pa.float64()) else None
