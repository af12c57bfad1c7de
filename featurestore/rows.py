"""Small Arrow tables from Python values."""

import io
import json
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import pyarrow as pa


def table_of(rows: Sequence[Mapping[str, Any]], schema: pa.Schema) -> pa.Table:
    """Like `Table.from_pylist`, which imports pandas where it is installed and so doubles a quick command's time."""
    from pyarrow.json import ParseOptions, ReadOptions, read_json

    # Arrow refuses an empty file, so a blank row is read and cut off.
    lines = "\n".join(json.dumps(row, default=_instant, ensure_ascii=False) for row in (*rows, {}))
    text = lines.encode(errors="replace")
    table = read_json(
        io.BytesIO(text),
        ReadOptions(use_threads=False, block_size=len(text) + 1),
        ParseOptions(explicit_schema=schema, unexpected_field_behavior="error"),
    )
    return pa.Table.from_arrays(table.slice(0, len(rows)).columns, schema=schema)


def _instant(value: object) -> str:
    if not isinstance(value, datetime):
        raise TypeError(f"cannot store {value!r}")
    return (value.astimezone(UTC) if value.tzinfo else value).replace(tzinfo=None).isoformat()
