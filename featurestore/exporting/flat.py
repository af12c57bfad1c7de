"""Exports that are one file: a table, a query's result, or a row per item."""

import json
from typing import IO

import pyarrow as pa

from fx.featurestore.exporting.variables import variable_names
from fx.featurestore.formats import Format, write_rows
from fx.featurestore.formats.csv import write_csv
from fx.featurestore.names import DistinctNames
from fx.featurestore.query import Session
from fx.featurestore.sql import quoted
from fx.schemas.records import ITEMS

PER_ITEM = (ITEMS.name, "labels", "summary")
"""The tables that make up the row per item."""


def per_item(session: Session, format: Format) -> tuple[str, pa.Schema]:
    """Each item's labels and summary, as SQL and columns. An item that has only one of them keeps its row."""
    keys = list(session.schemas["labels"])[:2]
    names = DistinctNames(field.name for field in keys)
    fields, selected = [*keys], [field.name for field in keys]
    own = {
        "labels": list(session.schemas["labels"])[len(keys) :],
        ITEMS.name: [ITEMS.arrow.field("complete")],
        "summary": list(session.schemas["summary"])[len(keys) :],
    }
    for table, columns in own.items():
        for field in columns:
            value = f"{table}.{quoted(field.name)}"
            if format is Format.CSV and field.type == pa.string():
                value = rf"regexp_replace({value}, '[\r\n]+', ' ', 'g')"  # SPSS would begin a new case.
            elif format is Format.CSV and field.type == pa.bool_():
                value = f"{value}::integer"
            fields.append(field.with_name(names.take(field.name)))
            selected.append(f"{value} as {quoted(fields[-1].name)}")
    joined = "items join summary using (corpus, item) full join labels using (corpus, item)"
    return f"select {', '.join(selected)} from {joined} order by 1, 2", pa.schema(fields, {"row": "item"})


def write_result(
    session: Session, sql: str, described: pa.Schema, format: Format, sink: IO[bytes], **records: object
) -> pa.Schema:
    """Parquet keeps the codebook entries that `described` has for the result's columns, and `records` as JSON."""
    with session.stream(sql) as reader:
        notes = {field.name: field.metadata for field in described}
        schema = pa.schema(
            [field.with_metadata(notes.get(field.name) or {}) for field in reader.schema],
            {**(described.metadata or {}), **{f"fx.{key}": json.dumps(value) for key, value in records.items()}},
        )
        if format is Format.CSV:
            write_csv(reader, sink, variable_names)
        else:
            write_rows(pa.RecordBatchReader.from_batches(schema, reader), format, sink)
    return schema
