"""A user's table as typed, named columns."""

import math
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from fx.featurestore.spreadsheets import Sheet, is_number, read_sheet, title_key
from fx.pipeline.matching import ITEM_COLUMNS, name_key
from fx.schemas.exceptions import UsageError

Files = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
Value = float | str | None

STIMULUS_TITLES = (
    *(title for title in ITEM_COLUMNS if title != "id"),
    *("stimulus", "stim", "clip", "photo", "picture", "img", "audio", "face", "target"),
)
RATER_TITLES = ("rater", "judge", "annotator", "coder", "observer", "worker", "perceiver", "listener", "viewer")
PERSON_TITLES = ("subject", "participant", "respondent", "person", "speaker", "user", "subj", "pid", "pp", "id")
_ID_ENDINGS = ("id", "name", "file", "path", "no", "nr", "number", "code")
ID_TITLE = re.compile(r"(?i:(.*[\s_.-])?id)|.*[a-z](ID|Id)|(?i:id[\s_.-].*)")
_ID_VALUE = re.compile(r"0\d+|\d{16,}")
"""Leading zeros, or more digits than a float keeps."""
_NO_TITLE = re.compile(r"|Unnamed: \d+|\.\.\.\d+|__index_level_0__")
_TOTAL = re.compile(r"(?i)((grand )?totals?|sum|mean|average|median):?")
_MOST_TOTALS = 5
_MOSTLY = 0.75


@dataclass(frozen=True, eq=False)
class Column:
    sheet: Sheet
    title: str
    texts: list[str | None]
    is_text: bool = False
    """Whether the user said so."""

    @cached_property
    def distinct(self) -> list[str]:
        return [text for text in dict.fromkeys(self.texts) if text]

    @property
    def is_id(self) -> bool:
        return self.has_id_title or any(map(_ID_VALUE.fullmatch, self.distinct))

    @property
    def has_id_title(self) -> bool:
        return bool(ID_TITLE.fullmatch(self.title)) or self.is_called(*PERSON_TITLES, *RATER_TITLES)

    @cached_property
    def share_of_numbers(self) -> float:
        counts = Counter(filter(None, self.texts))
        return 0 if self.is_text else sum(counts[text] for text in counts if is_number(text)) / (counts.total() or 1)

    @property
    def is_numeric(self) -> bool:
        """Also true if a few cells are not numbers: those are mistakes, and `numbers` points at them."""
        return self.share_of_numbers >= _MOSTLY

    def is_called(self, *titles: str) -> bool:
        """`rater` also stands for `Rater ID`, `rater_name` and the like."""
        own = re.sub(r"[\s.]", "", title_key(self.title))
        return any(own == title.replace(" ", "") + ending for title in titles for ending in ("", *_ID_ENDINGS))

    def only(self, wanted: Sequence[object]) -> "Column":
        """Empty in the rows for which `wanted` is false, so that a row of totals or remarks does no harm."""
        return replace(self, texts=[text if keep else None for text, keep in zip(self.texts, wanted, strict=True)])

    def rows_above_totals(self, notes: list[str]) -> list[bool]:
        """False for the last rows, from one that this column calls Total or Mean. They could pass for raters."""
        start = max(len(self.texts) - _MOST_TOTALS, 1)
        end = next((at for at, text in enumerate(self.texts[start:], start) if _TOTAL.fullmatch(text or "")), None)
        if end is not None:
            notes.append(
                f"{self.sheet.path} was read up to row {self.sheet.rows[end][0]}, which says {self.texts[end]}."
            )
        return [end is None or at < end for at in range(len(self.texts))]

    def notes_on_gaps(self) -> list[str]:
        """For a column that says what each row is about."""
        gaps = [number for (number, _), text in zip(self.sheet.rows, self.texts, strict=True) if not text]
        return (
            [f"Rows of {self.sheet.path} with no {self.title} were left out: {len(gaps):,}, from row {gaps[0]}."]
            if gaps
            else []
        )

    def numbers(self, fix: str = "") -> list[float]:
        """NaN for an empty cell."""
        if stray := next((text for text in self.distinct if not is_number(text)), None):
            problem = (
                f"{self.title} {stray!r} is not a number.\nCorrect it, or add --missing if it means no value{fix}."
            )
            raise self.sheet.error(self.texts.index(stray), problem)
        return self.sheet.parse_numbers(self.title, self.texts)

    def values(self, wanted: Sequence[object], notes: list[str]) -> Sequence[Value]:
        """Numbers or texts, in the wanted rows."""
        own = self.only(wanted)
        if self.is_id:
            return own.texts
        if not own.is_numeric:
            if own.share_of_numbers >= 1 - _MOSTLY:
                stray = next(text for text in own.distinct if not is_number(text))
                notes.append(
                    f"{self.title} is text because of cells such as {stray!r}. If those mean no value, add --missing."
                )
            return own.texts
        return [None if math.isnan(x) else x for x in own.numbers(", or --text if the column is not a quantity")]


def listed(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def paths_of(files: Files) -> list[Path]:
    paths = [Path(file).expanduser() for file in ([files] if isinstance(files, str | os.PathLike) else files)]
    if not paths:
        raise UsageError("Name at least one file to import.")
    return list(dict.fromkeys(paths))


@dataclass(frozen=True)
class Reading:
    """The options of every import that say how to read its tables."""

    text: Collection[str] = ()
    missing: Collection[str] = ()
    sheet: str | None = None
    encoding: str | None = None
    notes: list[str] = field(default_factory=list)
    """What the user should know about how the tables were read."""

    def columns(self, path: Path, *expected: str | None) -> list[Column]:
        """Without those that have no title and are empty or only number the rows."""
        titles = [*filter(None, expected), *STIMULUS_TITLES, *RATER_TITLES, *PERSON_TITLES]
        sheet = read_sheet(path, titles, sheet_name=self.sheet, encoding=self.encoding or "UTF-8")
        if sheet.unread:
            self.notes.append(
                f"These sheets of {path} were not read: {', '.join(sheet.unread)}. Name one with --sheet."
            )
        if not sheet.rows:
            raise UsageError(f"{path} has no rows below its header.")
        as_text, missing = set(map(title_key, listed(self.text))), {word.casefold() for word in listed(self.missing)}
        columns = []
        for at, title in enumerate(sheet.header):
            texts = sheet.texts(at)
            if missing:
                texts = [None if text and text.casefold() in missing else text for text in texts]
            if not _NO_TITLE.fullmatch(title) or (any(texts) and not _counts_rows(texts)):
                columns.append(
                    Column(sheet, " ".join(title.split()) or f"column_{at + 1}", texts, title_key(title) in as_text)
                )
        return columns


def named(columns: Sequence[Column], title: str) -> Column:
    exact = [column for column in columns if column.title == title]
    if len(exact) == 1:
        return exact[0]
    sheet = columns[0].sheet
    spelling = " ".join(sheet.header[sheet.place(title)].split())
    return next(column for column in columns if column.title == spelling)


def one_spelling(texts: Iterable[str | None], settled: Iterable[str] = ()) -> dict[str, str]:
    """For each text, the commonest of those that differ from it only in case, unless one of them is `settled`."""
    counts = Counter(filter(None, texts))
    spellings: dict[str, str] = {}
    for text in (*settled, *(text for text, _ in counts.most_common())):
        spellings.setdefault(name_key(text), unicodedata.normalize("NFC", text))
    return {text: spellings[name_key(text)] for text in counts}


def _counts_rows(texts: list[str | None]) -> bool:
    """As R and pandas do, in a first column."""
    return texts[0] in ("0", "1") and all(text == str(at) for at, text in enumerate(texts, int(str(texts[0]))))
