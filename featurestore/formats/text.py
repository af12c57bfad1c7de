"""Aligned text for people. Every row and every character of a value is shown."""

import re
import shutil
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import IO, Any

import pyarrow as pa

from fx.featurestore.formats.values import plain_values, to_json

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
        lines = (_line(row, widths, numeric) for row in chain((header, rule), first, rows))
    for line in lines:
        sink.write(f"{line}\n".encode())


def _rows(reader: pa.RecordBatchReader) -> Iterator[_Row]:
    for batch in reader:
        yield from zip(*map(_cells, batch.columns), strict=True)


def _cells(column: pa.Array) -> list[str]:
    """Numbers and lists of them are most of a large result, and have nothing to escape."""
    kind, values = column.type, plain_values(column)
    if pa.types.is_floating(kind) or pa.types.is_integer(kind):
        show: Callable[[Any], str] = repr
    elif (pa.types.is_list(kind) or pa.types.is_fixed_size_list(kind)) and _is_number(kind.value_type):
        show = to_json
    else:
        show = _cell
    return ["NULL" if value is None else show(value) for value in values]


def _line(row: _Row, widths: list[int], numeric: list[bool]) -> str:
    cells = [
        cell.rjust(width) if right and cell.isascii() else _padded(cell, width, right)
        for cell, width, right in zip(row, widths, numeric, strict=True)
    ]
    if not numeric[-1]:
        cells[-1] = row[-1]
    return _GAP.join(cells)


def _padded(cell: str, width: int, right: bool) -> str:
    padding = " " * (width - _width(cell))
    return padding + cell if right else cell + padding


def _blocks(header: _Row, rows: Iterator[_Row]) -> Iterator[str]:
    """A line for each value, where the terminal is too narrow for a line for each row."""
    widths = [max(map(_width, header)), 0]
    for number, row in enumerate(rows, 1):
        yield f"-- row {number} --"
        yield from (_line(pair, widths, [False, False]) for pair in zip(header, row, strict=True))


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
