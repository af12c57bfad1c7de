"""From a label table's columns to the targets that a network learns."""

import math
import re
from dataclasses import dataclass

import numpy as np

from fx.extractors.training.targets import ClassTarget, NumberTarget
from fx.featurestore.spreadsheets import Sheet
from fx.pipeline.labels.columns import one_spelling
from fx.schemas.exceptions import UsageError

_MOST_CLASSES = 100
_END = r"-?\d+(?:[.,]\d+)?"
_RANGES = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?P<low>{_END})\s*(?:-|\N{{EN DASH}}|to)\s*(?P<high>{_END})",
        rf"(?:>=?|more than|over|above)\s*(?P<low>{_END})",
        rf"(?P<low>{_END})\s*\+",
        rf"(?:<=?|less than|under|below)\s*(?P<high>{_END})",
    )
)


@dataclass(frozen=True)
class Classes:
    """A column that names each picture's class. With `only`, other values count as no label."""

    name: str
    only: tuple[str, ...] = ()

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.name,)

    def read(self, sheet: Sheet) -> ClassTarget:
        labels = categories(sheet, self.name)
        found = {label.casefold(): label for label in filter(None, labels)}
        if absent := [label for label in self.only if label.casefold() not in found]:
            raise UsageError(f"No row has {self.name} {absent[0]!r}. Its values are: {', '.join(found.values())}.")
        classes = self.only or tuple(found[key] for key in sorted(found))
        if not 2 <= len(classes) <= _MOST_CLASSES:
            raise UsageError(
                f"Classes need 2 to {_MOST_CLASSES} values, and {self.name} has {len(classes)}. "
                "For a quantity, use --number."
            )
        shares = np.array([[label == found[name.casefold()] for name in classes] for label in labels], float)
        return _class_target(self.name, classes, shares)


@dataclass(frozen=True)
class Votes:
    """A column of votes, or shares, for each class. Votes in `others` count towards the total and for no class."""

    name: str
    classes: tuple[str, ...]
    others: tuple[str, ...] = ()

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.classes, *self.others)

    def read(self, sheet: Sheet) -> ClassTarget:
        if len(self.classes) < 2:
            raise UsageError(f"Votes need two columns or more, as in --votes {self.name}=yes,no.")
        votes = np.nan_to_num(np.column_stack([sheet.numbers(column) for column in self.columns]))
        if len(negative := np.argwhere(votes < 0)):
            raise sheet.error(negative[0, 0], f"{self.columns[negative[0, 1]]} has a negative number of votes.")
        totals = votes.sum(axis=1, keepdims=True)
        return _class_target(self.name, self.classes, votes[:, : len(self.classes)] / np.where(totals, totals, 1))


@dataclass(frozen=True)
class Number:
    """A column of numbers, or of ranges such as 20-29 and 70+."""

    name: str

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.name,)

    def read(self, sheet: Sheet) -> NumberTarget:
        ends = [_ends(text) for text in sheet.texts(self.name)]
        ranges = np.column_stack([sheet.parse_numbers(self.name, [pair[side] for pair in ends]) for side in (0, 1)])
        is_open = np.isnan(ranges) & ~np.isnan(ranges[:, ::-1])
        ranges = np.where(is_open, (-math.inf, math.inf), ranges)
        if len(backwards := np.flatnonzero(ranges[:, 0] > ranges[:, 1])):
            raise sheet.error(backwards[0], f"the range of {self.name} ends below its start.")
        return NumberTarget(self.name, ranges)


Label = Classes | Votes | Number


def categories(sheet: Sheet, column: str) -> list[str | None]:
    """The column's values, where `Female` and `female` are one."""
    texts = sheet.texts(column)
    spellings = one_spelling(texts)
    return [text and spellings[text] for text in texts]


def _class_target(name: str, classes: tuple[str, ...], shares: np.ndarray) -> ClassTarget:
    return ClassTarget(name, np.where(shares.any(axis=1, keepdims=True), shares, np.nan), classes)


def _ends(text: str | None) -> tuple[str | None, str | None]:
    for pattern in _RANGES:
        if text and (match := pattern.fullmatch(text)):
            return match.groupdict().get("low"), match.groupdict().get("high")
    return text, text
