"""The cells of a text file, a workbook or a Parquet file. What would unpack to too much is refused beforehand."""

import csv
import io
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from fx.schemas.exceptions import UsageError

MAX_BYTES = 200_000_000
"""Of the file, and of what it unpacks to."""
MAX_CELLS = 20_000_000

Row = tuple[int, list[str]]
"""A row's number, as a spreadsheet program would show it, and its cells."""

_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_DELIMITERS = ",;\t|"
_ROWS_TO_FIND_DELIMITER = 200
_CELL_PLACE = re.compile(
    rb"""<(?:\w+:)?c\s[^<>]{0,200}?\br\s*=\s*["']([A-Za-z]{1,8})(\d{1,12})["'][^<>]{0,200}(?<!/)>"""
)
"""Of a cell that has content, and not only a format."""
_OPEN_DOCUMENT_TAG = re.compile(rb"<table:(table|table-row|(?:covered-)?table-cell)(?=[\s/>])([^<>]*)")
_REPEATS = re.compile(rb"""-repeated\s*=\s*["'](\d{1,18})""")
_SHARED_STRING_END = re.compile(rb"</(?:\w+:)?si>|<(?:\w+:)?si/>")
_SHARED_STRING_USE = re.compile(rb"""t=["']s["'][^<>]{0,200}>\s*<(?:\w+:)?v>(\d{1,9})<""")


@dataclass(frozen=True)
class Grid:
    """One way to read a file: a sheet of a workbook, or text split at one delimiter."""

    rows: Callable[[], Iterator[Row]]
    """Those that are not empty, with their cells stripped."""
    usual_marks: str = "."
    sheet_name: str | None = None


def read_grids(path: Path, encoding: str | None) -> list[Grid]:
    """The likeliest first. `encoding` is None where the user has no way to name one."""
    check_size(path, path.stat().st_size)
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)  # A pipe has no size.
    check_size(path, len(content))
    if path.suffix.lower() in (".parquet", ".pq"):
        return [Grid(partial(_typed, _parquet_rows(path, content), 0))]
    if path.suffix.lower() in _WORKBOOK_SUFFIXES:
        return _workbook_grids(path, content)
    return _text_grids(path, content, encoding)


def check_size(path: Path, size: int = 0, cells: int = 0) -> None:
    if size > MAX_BYTES or cells > MAX_CELLS:
        limit = (
            f"{MAX_BYTES // 10**6} MB, packed or unpacked"
            if size > MAX_BYTES
            else f"{MAX_CELLS:,} cells, full or empty"
        )
        raise UsageError(
            f"{path} is past the limit of {limit}. Delete what is not needed, or split it into several files."
        )


def _filled(rows: Iterable[Iterable[str]], first: int) -> Iterator[Row]:
    for number, row in enumerate(rows, first):
        if any(cells := list(map(str.strip, row))):
            yield number, cells


def _typed(rows: Iterable[Iterable[object]], first: int) -> Iterator[Row]:
    return _filled((map(_cell_text, row) for row in rows), first)


def _cell_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:
        return str(int(cell))
    return "" if cell is None else str(cell)


def _text_grids(path: Path, content: bytes, encoding: str | None) -> list[Grid]:
    try:
        text = content.decode(encoding or "utf-8").removeprefix("\ufeff")
    except LookupError:
        raise UsageError(f"{encoding!r} is no encoding. Examples are cp1252, mac-roman and utf-16.") from None
    except UnicodeError:
        other = ", or name its encoding: Excel on Windows often writes --encoding cp1252" if encoding else ""
        raise UsageError(f'{path} is not {encoding or "UTF-8"} text. Save it as "CSV UTF-8" or .xlsx{other}.') from None
    delimiters = [delimiter for delimiter in _DELIMITERS if delimiter == "," or delimiter in text]
    check_size(path, cells=max(text.count("\n"), text.count("\r")) + max(map(text.count, delimiters)))

    def rows(delimiter: str) -> Iterator[Row]:
        try:
            yield from _filled(
                csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True), 1
            )
        except csv.Error as error:
            raise UsageError(f"{path} cannot be read as a table: {error}. Is a quotation mark left open?") from None

    def evenness(delimiter: str) -> int:
        try:
            widths = Counter(len(cells) for _, cells in islice(rows(delimiter), _ROWS_TO_FIND_DELIMITER))
        except UsageError:  # Under the wrong delimiter, a wide row is one overlong cell.
            return -1
        return max((count for width, count in widths.items() if width > 1), default=0)

    scores = {delimiter: evenness(delimiter) for delimiter in delimiters}
    ranked = sorted(delimiters, key=scores.__getitem__, reverse=True)
    return [
        Grid(partial(rows, each), "." if each == "," else ".,")
        for each in ranked
        if scores[each] >= 0 or each == ranked[0]
    ]


def _workbook_grids(path: Path, content: bytes) -> list[Grid]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if zipfile.is_zipfile(io.BytesIO(content)):
            _check_archive(path, zipfile.ZipFile(io.BytesIO(content)))
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names]
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise UsageError(f"{path} cannot be read as a workbook: {error}.") from None
    check_size(path, cells=sum((sheet.end[0] + 1) * (sheet.end[1] + 1) for sheet in sheets if sheet.end))
    return [Grid(partial(_typed, sheet.to_python(skip_empty_area=False), 1), sheet_name=sheet.name) for sheet in sheets]


def _check_archive(path: Path, archive: zipfile.ZipFile) -> None:
    """The reader makes room for every cell up to the furthest one, and copies a shared text into each of its cells."""
    check_size(path, sum(member.file_size for member in archive.infolist()))
    lengths: list[int] = []
    uses: Counter[bytes] = Counter()
    cells = 0
    for member in archive.infolist():
        xml = archive.read(member)
        if member.filename.lower().endswith("sharedstrings.xml"):
            lengths = list(map(len, _SHARED_STRING_END.split(xml)))
        elif member.filename == "content.xml":
            cells += _open_document_cells(xml)
        elif member.filename.endswith(".xml") and (places := _CELL_PLACE.findall(xml)):
            letters, rows = map(set, zip(*places, strict=True))
            cells += max(map(_column_number, letters)) * max(map(int, rows))
            uses.update(_SHARED_STRING_USE.findall(xml))
    check_size(path, sum(lengths[int(at)] * count for at, count in uses.items() if int(at) < len(lengths)), cells)


def _open_document_cells(xml: bytes) -> int:
    """Up to each sheet's furthest value. A row or a cell may stand for any number of equal ones."""
    cells = rows = columns = height = width = 0
    for tag, attributes in _OPEN_DOCUMENT_TAG.findall(xml):
        repeats = int(found[1]) if (found := _REPEATS.search(attributes)) else 1
        if tag == b"table":
            cells, rows, height, width = cells + height * width, 0, 0, 0
        elif tag == b"table-row":
            rows, columns = rows + repeats, 0
        else:
            columns += repeats
            if b"value" in attributes:
                height, width = rows, max(width, columns)
    return cells + height * width


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters.upper())))


def _parquet_rows(path: Path, content: bytes) -> list[Iterable[object]]:
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.parquet as pq

    try:
        about = pq.read_metadata(pa.BufferReader(content))
        groups = [about.row_group(at) for at in range(about.num_row_groups)]
        chunks = [group.column(at) for group in groups for at in range(group.num_columns)]
        check_size(
            path, sum(chunk.total_uncompressed_size for chunk in chunks), sum(chunk.num_values for chunk in chunks)
        )
        # As dictionaries, so that a long text in many rows is counted before it is copied.
        names = [about.schema.column(at).path for at in range(about.num_columns)]
        table = pq.ParquetFile(pa.BufferReader(content), read_dictionary=names).read()
        if nested := [field.name for field in table.schema if pa.types.is_nested(field.type)]:
            raise UsageError(f"The column {nested[0]} of {path} holds lists or records. Give each cell one value.")
        coded = [chunk for column in table.columns if pa.types.is_dictionary(column.type) for chunk in column.chunks]
        check_size(
            path, sum(pc.sum(pc.binary_length(each.dictionary).take(each.indices)).as_py() or 0 for each in coded)
        )
        # Through text, 0.1 in single precision stays 0.1.
        columns = [column.cast(pa.string()) if column.type == pa.float32() else column for column in table.columns]
        return [table.column_names, *zip(*(column.to_pylist() for column in columns), strict=True)]
    except (pa.ArrowException, OSError) as error:
        raise UsageError(f"{path} cannot be read as Parquet: {error}") from None
