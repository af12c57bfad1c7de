"""Writes a stream of rows in a format for people or for other programs, a batch at a time."""

from enum import StrEnum
from typing import IO

import pyarrow as pa

from fx.featurestore.formats.csv import write_csv
from fx.featurestore.formats.json import write_json
from fx.featurestore.formats.text import write_text
from fx.featurestore.names import DistinctNames
from fx.featurestore.parquet import ParquetEncoder
from fx.schemas.exceptions import FxError


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"
    PARQUET = "parquet"


def write_rows(reader: pa.RecordBatchReader, format: Format, sink: IO[bytes]) -> None:
    writers = {Format.TABLE: write_text, Format.CSV: write_csv, Format.JSON: write_json, Format.PARQUET: _write_parquet}
    writers[format](_with_distinct_names(reader), sink)


def _write_parquet(reader: pa.RecordBatchReader, sink: IO[bytes]) -> None:
    try:
        encoder = ParquetEncoder(sink, reader.schema)
    except pa.ArrowNotImplementedError as error:
        raise FxError(f"Parquet cannot hold a column of this result ({error}). Cast it, as in x::varchar.") from error
    with encoder:
        for batch in reader:
            encoder.write(batch)


def _with_distinct_names(reader: pa.RecordBatchReader) -> pa.RecordBatchReader:
    """A join can give two columns one name, and then JSON would lose one and Parquet be unreadable."""
    given = reader.schema.names
    if len(set(given)) == len(given):
        return reader
    names = list(map(DistinctNames(wanted=given).take, given))
    schema = pa.schema(field.with_name(name) for field, name in zip(reader.schema, names, strict=True))
    return pa.RecordBatchReader.from_batches(schema, (batch.rename_columns(names) for batch in reader))
