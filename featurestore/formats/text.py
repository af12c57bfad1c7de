"""Aligned text for people. Every row and every character of a value is shown."""

import re
import shutil
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from operator import call
from typing import IO, Any

import pyarrow as pa

from fx.featurestore.formats.kernels import cast
from fx.featurestore.formats.values import holds_float32, plain_values, to_json

# Widths come from the first rows, so that a long result starts at once. A later, wider value pushes its line along.
_ROWS_MEASURED = 1000
_GAP = "  "
# A file's name could otherwise break a line or send commands to the terminal.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")

_Row = tuple[str, ...]


def write_text(reader: pa.RecordBatchReader, sink: IO[bytes]) -> None:
    header = tuple(map(_cell, reader.schema.names))
    rows = _rows(reader)
    first = list(islice(rows, _ROWS_MEASURED))
    widths = [max(map(_width, column)) for column in zip(header, *first, strict=True)]
    # The last column may run over, as long as it starts on the screen.
    too_wide = sum(width + len(_GAP) for width in widths[:-1]) + _width(header[-1]) > shutil.get_terminal_size().columns
    if too_wide and first and sink.isatty():
        lines = _blocks(header, chain(first, rows))
    else:
        rule = tuple("-" * width for width in (*widths[:-1], min(widths[-1], 30)))
        numeric = [_is_number(field.type) for field in reader.schema]
        lines = _lines(chain((header, rule), first, rows), widths, numeric)
    for line in lines:
        sink.write(f"{line}\n".encode())


def _rows(reader: pa.RecordBatchReader) -> Iterator[_Row]:
    for batch in reader:
        # While Arrow spells one column, Python is free to join another's.
        with ThreadPoolExecutor(2) as threads:
            columns = list(threads.map(_cells, batch.columns))
        yield from zip(*columns, strict=True)


def _cells(column: pa.Array) -> list[str]:
    """Floats and lists of them are most of a large result, so Arrow spells them."""
    kind = column.type
    if pa.types.is_float32(kind):
        texts = cast(column, pa.string()).to_pylist()
        return [f"{text}.0" if text and text.lstrip("-").isdigit() else text or "NULL" for text in texts]
    if holds_float32(kind):
        return ["NULL" if texts is None else _list(texts) for texts in cast(column, pa.list_(pa.string())).to_pylist()]
    return ["NULL" if value is None else _cell(value) for value in plain_values(column)]


def _list(texts: list[str | None]) -> str:
    return f"[{', '.join([text or 'null' for text in texts])}]"


def _lines(rows: Iterable[_Row], widths: list[int], numeric: list[bool]) -> Iterator[str]:
    """A line does not end in spaces."""
    widths = widths if numeric[-1] else [*widths[:-1], 0]
    pads = [str.rjust if right else str.ljust for right in numeric]
    for row in rows:
        # Python pads by characters, and a terminal gives some of them two columns or none.
        if all(map(str.isascii, row)):
            counts = widths
        else:
            counts = [width + len(cell) - _width(cell) for cell, width in zip(row, widths, strict=True)]
        yield _GAP.join(map(call, pads, row, counts))


def _blocks(header: _Row, rows: Iterator[_Row]) -> Iterator[str]:
    """A line for each value, where the terminal is too narrow for a line for each row."""
    widths = [max(map(_width, header)), 0]
    for number, row in enumerate(rows, 1):
        yield f"-- row {number} --"
        yield from _lines(zip(header, row, strict=True), widths, [False, False])


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return repr(value)
    text = value if isinstance(value, str) else to_json(value)
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
