"""Read a table as people save it: CSV, TSV, a workbook or Parquet, perhaps under a title, with decimal commas.

Every cell is read as text, so that an id such as 001 stays what it is. Numbers are read on request.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from fx.featurestore.sheet_files import Row, check_size, read_grids
from fx.schemas.exceptions import UsageError

_MISSING = frozenset(
    {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "#null!", "#div/0!", "-", "\N{EN DASH}", "\N{EM DASH}", "."}
)
_FILE_OR_FRACTION = re.compile(r"(?i).+\.(jpe?g|png|mp4|mov|avi|wav)|-?\d+[.,]\d+")
_ROWS_TO_FIND_HEADER = 50
_TITLES_SHOWN = 40
# A number under each decimal mark. The other mark, a space or an apostrophe may group thousands.
_NUMBER = {
    mark: re.compile(
        rf"[+\u2212-]?(?:(?:[1-9]\d{{0,2}}(?:[{other}\s'\u2019]\d{{3}})+|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?"
    )
    for mark, other in (".,", ",.")
}
_NOT_OF_A_NUMBER = {mark: re.compile(rf"[^\d{mark}eE+-]") for mark in _NUMBER}


@dataclass(frozen=True)
class Sheet:
    path: Path
    header: list[str]
    rows: list[Row]
    usual_marks: str
    """The decimal marks that the file's form makes likely, for a column such as 1,234 that shows neither."""
    unread: tuple[str, ...] = ()
    """The workbook's other sheets that have something in them."""

    def find(self, *names: str) -> str | None:
        """The header's spelling of the first of these columns that is there, whatever its case and spacing."""
        return next((title for name in names for title in self.header if title_key(title) == title_key(name)), None)

    def place(self, column: str) -> int:
        """The column's index in the header."""
        places = [at for at, title in enumerate(self.header) if title and title_key(title) == title_key(column)]
        if not places:
            titles = ", ".join(filter(None, self.header[:_TITLES_SHOWN])) + ", .." * (len(self.header) > _TITLES_SHOWN)
            raise UsageError(f"{self.path} has no column {column!r}. Its columns are: {titles}.")
        if len(places) > 1:
            raise UsageError(f"{self.path} has {len(places)} columns named {column!r}. Rename all but one.")
        return places[0]

    def texts(self, column: str | int) -> list[str | None]:
        """By title or index. None for a cell that is empty, or says that it is, as NA does."""
        at = self.place(column) if isinstance(column, str) else column
        return [None if cells[at].casefold() in _MISSING else cells[at] for _, cells in self.rows]

    def numbers(self, column: str) -> list[float]:
        """NaN for a missing value."""
        return self.parse_numbers(column, self.texts(column))

    def parse_numbers(self, column: str, texts: Sequence[str | None]) -> list[float]:
        """A text for each row, read with the one decimal mark that fits them all."""
        distinct = [text for text in dict.fromkeys(texts) if text]

        def refusal(text: str, problem: str) -> UsageError:
            return self.error(texts.index(text), f"{column} {text!r} {problem}.")

        marks = list(_NUMBER)
        for text in distinct:
            if not (marks := [mark for mark in marks if _NUMBER[mark].fullmatch(text)]):
                problem = "has another decimal mark than the rows above" if is_number(text) else "is not a number"
                raise refusal(text, f"{problem}. Correct it, or leave the cell empty")
        marks = [mark for mark in marks if mark in self.usual_marks] or marks
        if len(marks) > 1 and (unclear := next((text for text in distinct if "." in text or "," in text), None)):
            marks = self._evident_marks
            if len(marks) != 1:
                raise refusal(unclear, "could be a decimal or thousands. Save the table as .xlsx or Parquet")
        numbers: dict[str | None, float] = {text: _number(text, marks[0]) for text in distinct}
        if huge := next((text for text in distinct if math.isinf(numbers[text])), None):
            raise refusal(huge, "is too large a number")
        return [numbers.get(text, math.nan) for text in texts]

    @cached_property
    def _evident_marks(self) -> list[str]:
        """The decimal marks of those cells, in any column, that can be read in only one way."""
        cells = {cell for _, row in self.rows for cell in row}
        fits = ([mark for mark in _NUMBER if _NUMBER[mark].fullmatch(cell)] for cell in cells)
        return list({marks[0] for marks in fits if len(marks) == 1})

    def error(self, index: int, problem: str) -> UsageError:
        """An error that points at the row with this index."""
        return UsageError(f"{self.path}, row {self.rows[index][0]}: {problem}")


def read_sheet(
    path: Path, expected: Iterable[str] = (), *, sheet_name: str | None = None, encoding: str | None = None
) -> Sheet:
    """The table in the file. Names of `expected` columns help to tell its header from a title, and to pick a sheet."""
    keys = {title_key(name) for name in expected}
    grids = read_grids(path, encoding)
    if sheet_name and (names := [grid.sheet_name for grid in grids if grid.sheet_name]):
        grids = [grid for grid in grids if title_key(str(grid.sheet_name)) == title_key(sheet_name)]
        if not grids:
            raise UsageError(f"{path} has no sheet {sheet_name!r}. Its sheets are: {', '.join(names)}.")
    tops = ((grid, list(islice(grid.rows(), _ROWS_TO_FIND_HEADER))) for grid in grids)
    candidates = [(*_best_header(top, keys), grid) for grid, top in tops if top]
    if not candidates:
        raise UsageError(f"{path} is empty.")
    _, start, grid = max(candidates, key=lambda candidate: candidate[0])
    (_, header), *body = islice(grid.rows(), start, None)
    check_size(path, cells=len(header) * len(body))
    # A header that comes again is where two files were pasted together.
    body = [row for row in body if row[1] != header]
    unread = tuple(other.sheet_name for *_, other in candidates if other.sheet_name and other is not grid)
    sheet = Sheet(path, header, body, grid.usual_marks, unread)
    for index, (_, cells) in enumerate(body):
        if len(cells) < len(header):
            cells += [""] * (len(header) - len(cells))
        elif any(cells[len(header) :]):
            raise sheet.error(index, "there are more cells than columns. Quote any value that holds the separator.")
    return sheet


def _best_header(rows: Sequence[Row], keys: set[str]) -> tuple[tuple[int, bool], int]:
    """The first row with the most expected names, or else the first that is about as full as most rows are."""
    filled = [sum(map(bool, cells)) for _, cells in rows]
    usual = max(Counter(filled).items(), key=lambda width_and_count: width_and_count[::-1])[0]
    fits: list[tuple[int, bool]] = []
    for (_, cells), count in zip(rows, filled, strict=True):
        # Below a likely header, a row with a file's name or a fraction is data, even if a cell says "video".
        if any(is_full for _, is_full in fits) and any(map(_FILE_OR_FRACTION.fullmatch, cells)):
            fits.append((0, False))
        else:
            fits.append((len(keys & set(map(title_key, cells))), count >= max(2, usual - 1) and len(cells) >= usual))
    return max(fits), fits.index(max(fits))


def _number(text: str, mark: str) -> float:
    return float(_NOT_OF_A_NUMBER[mark].sub("", text.replace("\N{MINUS SIGN}", "-")).replace(mark, "."))


def is_number(text: str) -> bool:
    return any(pattern.fullmatch(text) for pattern in _NUMBER.values())


def title_key(title: str) -> str:
    """What is left of a title without its case and its way of joining words."""
    return re.sub(r"[\s_-]+", " ", title.casefold()).strip()
