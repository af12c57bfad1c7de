"""Read a table as people save it: CSV, TSV, a workbook or Parquet, perhaps under a title, with decimal commas.

Every cell is read as text, so that an id such as 001 stays what it is. Numbers are read on request.
"""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from fx.schemas.exceptions import UsageError

Row = tuple[int, list[str]]
"""A row's number, as a spreadsheet program would show it, and its cells."""

_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_DELIMITERS = ",;\t|"
_MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "-", "\N{EN DASH}", "\N{EM DASH}", "."})
_ROWS_TO_FIND_HEADER = 50
# A number under each decimal mark. The other mark, a space or an apostrophe may group thousands.
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?:(?:[1-9]\d{{0,2}}(?:[{other}\s'\u2019]\d{{3}})+|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?"
    )
    for mark, other in (".,", ",.")
}


@dataclass(frozen=True)
class Sheet:
    path: Path
    header: list[str]
    rows: list[Row]
    usual_marks: str
    """The decimal marks that the file's form makes likely, for a column such as 1,234 that shows neither."""

    def find(self, *names: str) -> str | None:
        """The header's spelling of the first of these columns that is there, whatever its case and spacing."""
        return next((title for name in names for title in self.header if _key(title) == _key(name)), None)

    def texts(self, column: str) -> list[str | None]:
        """None for a cell that is empty, or says that it is, as NA does."""
        places = [at for at, title in enumerate(self.header) if title and _key(title) == _key(column)]
        if not places:
            titles = ", ".join(filter(None, self.header))
            raise UsageError(f"{self.path} has no column {column!r}. Its columns are: {titles}.")
        if len(places) > 1:
            raise UsageError(f"{self.path} has {len(places)} columns named {column!r}. Rename all but one.")
        cells = (cells[places[0]] for _, cells in self.rows)
        return [None if cell.casefold() in _MISSING else cell for cell in cells]

    def numbers(self, column: str) -> list[float]:
        """NaN for a missing value."""
        return self.parse_numbers(column, self.texts(column))

    def parse_numbers(self, column: str, texts: Sequence[str | None]) -> list[float]:
        """A text for each row, read with the one decimal mark that fits them all."""
        texts = [text and text.replace("\N{MINUS SIGN}", "-") for text in texts]
        marks = list(_NUMBER)
        for index, text in enumerate(texts):
            if text and not (marks := [mark for mark in marks if _NUMBER[mark].fullmatch(text)]):
                mixed = any(pattern.fullmatch(text) for pattern in _NUMBER.values())
                problem = "has another decimal mark than the rows above" if mixed else "is not a number"
                raise self.error(index, f"{column} {text!r} {problem}. Correct it, or leave the cell empty.")
        marks = [mark for mark in marks if mark in self.usual_marks] or marks
        for index, text in enumerate(texts):
            if text and len({_number(text, mark) for mark in marks}) > 1:
                raise self.error(
                    index, f"{column} {text!r} could be a decimal or thousands. Save the table as .xlsx or Parquet."
                )
        return [_number(text, marks[0]) if text else math.nan for text in texts]

    def error(self, index: int, problem: str) -> UsageError:
        """An error that points at the row with this index."""
        return UsageError(f"{self.path}, row {self.rows[index][0]}: {problem}")


def read_sheet(path: Path, expected: Iterable[str] = ()) -> Sheet:
    """The table in the file. Names of `expected` columns help to tell its header from a title, and to pick a sheet."""
    keys = {_key(name) for name in expected}
    if path.suffix.lower() in (".parquet", ".pq"):
        readings = [(_parquet_rows(path), ".")]
    elif path.suffix.lower() in _WORKBOOK_SUFFIXES:
        readings = [(rows, ".") for rows in _workbook_rows(path)]
    else:
        readings = _text_readings(path)
    candidates = []
    for raw, marks in readings:
        rows = [(number, cells) for number, row in raw if any(cells := [cell.strip() for cell in row])]
        if rows:
            fit, start = _best_header(rows[:_ROWS_TO_FIND_HEADER], keys)
            candidates.append((fit, rows[start:], marks))
    if not candidates:
        raise UsageError(f"{path} is empty.")
    _, ((_, header), *body), marks = max(candidates, key=lambda candidate: candidate[0])
    # A header that comes again is where two files were pasted together.
    body = [(number, cells + [""] * (len(header) - len(cells))) for number, cells in body if cells != header]
    sheet = Sheet(path, header, body, marks)
    for index, (_, cells) in enumerate(body):
        if any(cells[len(header) :]):
            raise sheet.error(index, "there are more cells than columns. Quote any value that holds the separator.")
    return sheet


def _best_header(rows: Sequence[Row], keys: set[str]) -> tuple[tuple[int, bool], int]:
    """The first row with the most expected names, or else the first that is about as full as most rows are."""
    filled = [sum(map(bool, cells)) for _, cells in rows]
    usual = max(Counter(filled).items(), key=lambda width_and_count: width_and_count[::-1])[0]
    fits = [
        (len(keys & set(map(_key, cells))), count >= max(2, usual - 1) and len(cells) >= usual)
        for (_, cells), count in zip(rows, filled, strict=True)
    ]
    return max(fits), fits.index(max(fits))


def _text_readings(path: Path) -> list[tuple[list[Row], str]]:
    """The rows under each delimiter, the one that splits them most evenly first."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        readings = {
            delimiter: list(enumerate(csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True), 1))
            for delimiter in _DELIMITERS
            if delimiter == "," or delimiter in text
        }
    except UnicodeDecodeError:
        raise UsageError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8", or as .xlsx.') from None
    except csv.Error as error:
        raise UsageError(f"{path} cannot be read as a table: {error}.") from None
    ranked = sorted(readings, key=lambda delimiter: -_evenness(readings[delimiter]))
    return [(readings[delimiter], "." if delimiter == "," else ".,") for delimiter in ranked]


def _evenness(rows: Sequence[Row]) -> int:
    return max(Counter(len(cells) for _, cells in rows if len(cells) > 1).values(), default=0)


def _workbook_rows(path: Path) -> list[list[Row]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
            sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names]
    except CalamineError as error:
        raise UsageError(f"{path} cannot be read as a workbook: {error}.") from None
    return [_as_text(sheet.to_python(skip_empty_area=False), 1) for sheet in sheets]


def _parquet_rows(path: Path) -> list[Row]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with path.open("rb") as file:
            table = pq.ParquetFile(file).read()
    except pa.ArrowException as error:
        raise UsageError(f"{path} cannot be read as Parquet: {error}") from None
    return _as_text([table.column_names, *zip(*(column.to_pylist() for column in table.columns), strict=True)], 0)


def _as_text(rows: Iterable[Iterable[object]], first: int) -> list[Row]:
    return [(number, [_cell_text(cell) for cell in cells]) for number, cells in enumerate(rows, first)]


def _cell_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if cell is None else str(cell)


def _number(text: str, mark: str) -> float:
    return float(re.sub(rf"[^\d{mark}eE+-]", "", text).replace(mark, "."))


def _key(title: str) -> str:
    return re.sub(r"[\s_-]+", " ", title.casefold()).strip()
