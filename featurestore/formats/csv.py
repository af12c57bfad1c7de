"""Flat CSV that statistics programs read and spreadsheets do not run."""

import re
from collections.abc import Callable, Iterator
from typing import IO

import pyarrow as pa

from fx.featurestore.formats.kernels import list_element, replace_first
from fx.featurestore.formats.values import plain_values, to_json
from fx.schemas.exceptions import FxError

# What gets an apostrophe in front. A sign before a plain name is spared: `--Ymqs.001.mp4` can call nothing, and has to
# match its item. Text that already has apostrophes there gets one more, so that the change can be undone.
_FORMULA = r"(?s)^('*(?:[=@\t\r]|[+-].*[^A-Za-z0-9_./ -]))"
_GUARDED = r"'\1"


def write_csv(reader: pa.RecordBatchReader, sink: IO[bytes], rename: Callable[[list[str]], list[str]] = list) -> None:
    """`rename` gets the columns' names once lists are spread."""
    from pyarrow.csv import CSVWriter

    fields = [flat for field in reader.schema for flat in _flat_fields(field)]
    names = (re.sub(_FORMULA, _GUARDED, name) for name in rename([field.name for field in fields]))
    schema = pa.schema(map(pa.Field.with_name, fields, names))
    if len(set(schema.names)) < len(schema):
        raise FxError("A list's numbered columns would take another column's name in CSV. Rename one with AS.")
    with CSVWriter(sink, schema) as writer:
        for batch in reader:
            columns = [flat for column in batch.columns for flat in _flat_columns(column)]
            writer.write_batch(pa.RecordBatch.from_arrays(columns, schema=schema))


def _flat_fields(field: pa.Field) -> Iterator[pa.Field]:
    if pa.types.is_fixed_size_list(field.type):
        for number in range(1, field.type.list_size + 1):  # From 1, as in SQL.
            yield from _flat_fields(pa.field(f"{field.name}_{number}", field.type.value_type))
    else:
        yield pa.field(field.name, field.type if _is_written_as_it_is(field.type) else pa.string())


def _flat_columns(column: pa.Array) -> Iterator[pa.Array]:
    if pa.types.is_fixed_size_list(column.type):
        # Arrow's own integers, because converting Python's would import pandas.
        for index in pa.arange(0, column.type.list_size):
            yield from _flat_columns(list_element(column, index))
    elif _is_written_as_it_is(column.type):
        yield column
    else:
        if not pa.types.is_string(column.type):
            texts = [text if text is None or isinstance(text, str) else to_json(text) for text in plain_values(column)]
            column = pa.array(texts, pa.string())
        yield replace_first(column, _FORMULA, _GUARDED)


def _is_written_as_it_is(kind: pa.DataType) -> bool:
    types = pa.types
    tests = (types.is_integer, types.is_floating, types.is_decimal, types.is_boolean, types.is_timestamp, types.is_date)
    return any(test(kind) for test in tests)
