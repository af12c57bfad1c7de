"""Extractors' columns as Arrow arrays, with NULL for what could not be measured.

Arrays are built from their buffers: `pyarrow.array` imports pandas, which takes longer than a small job does.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from fx.schemas.table import Table


def to_batch(table: Table, columns: Mapping[str, Any]) -> pa.RecordBatch:
    """A column that the table does not declare must be a NumPy array, and keeps its type."""
    types = table.types
    arrays = [to_arrow(values, types.get(name) or _own_type(values)) for name, values in columns.items()]
    return pa.RecordBatch.from_arrays(arrays, names=list(columns))


def to_arrow(values: Any, kind: pa.DataType) -> pa.Array:
    """None, NaN and infinity become NULL; so does a whole list that holds one."""
    if isinstance(values, pa.Array):
        return values
    if pa.types.is_string(kind):
        return _strings(values)
    numbers = np.asarray(values)
    if numbers.dtype == object:
        numbers = numbers.astype(np.float64)
    if pa.types.is_list(kind) or pa.types.is_fixed_size_list(kind):
        return _lists(numbers, kind)
    valid = np.isfinite(numbers)
    if not (all_valid := valid.all()):
        numbers = np.where(valid, numbers, 0)
    content = _bits(numbers != 0) if pa.types.is_boolean(kind) else pa.py_buffer(numbers.astype(_dtype(kind), "C"))
    return pa.Array.from_buffers(kind, len(numbers), [None if all_valid else _bits(valid), content])


def to_numpy(column: pa.Array) -> np.ndarray:
    """A numeric column without NULLs."""
    return np.frombuffer(column.buffers()[1], _dtype(column.type))[column.offset : column.offset + len(column)]


def _own_type(values: np.ndarray) -> pa.DataType:
    kind = pa.from_numpy_dtype(values.dtype)
    return kind if values.ndim == 1 else pa.list_(kind, values.shape[1])


def _lists(rows: np.ndarray, kind: pa.DataType) -> pa.Array:
    valid = np.isfinite(rows).all(axis=1)
    buffers = [_bits(valid)]
    if pa.types.is_list(kind):
        rows = rows[valid]
        buffers.append(_offsets(valid * rows.shape[1]))
    return pa.Array.from_buffers(kind, len(valid), buffers, children=[to_arrow(rows.ravel(), kind.value_type)])


def _strings(texts: Sequence[str | None]) -> pa.Array:
    encoded = [(text or "").encode() for text in texts]
    valid = _bits(np.array([text is not None for text in texts], bool))
    buffers = [valid, _offsets(np.array([len(text) for text in encoded])), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(texts), buffers)


def _offsets(lengths: np.ndarray) -> pa.Buffer:
    offsets = np.zeros(len(lengths) + 1, np.int32)
    offsets[1:] = lengths.cumsum()
    return pa.py_buffer(offsets)


def _bits(flags: np.ndarray) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def _dtype(kind: pa.DataType) -> str:
    letter = "f" if pa.types.is_floating(kind) else "u" if pa.types.is_unsigned_integer(kind) else "i"
    return f"{letter}{kind.bit_width // 8}"
