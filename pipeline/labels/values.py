"""Named values about items or raters: gathered from files, merged with the stored ones, and stored long."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from fx.extractors.columns import to_arrow
from fx.featurestore.imported import Edit
from fx.pipeline.labels.columns import ID_TITLE, Column, Value, one_spelling
from fx.pipeline.matching import name_key
from fx.schemas.exceptions import FxError
from fx.schemas.table import Table

Values = dict[str, dict[str, Value]]
"""By name, then by item or rater. None is a cell that was left empty."""
IfDifferent = Literal["refuse", "replace", "keep"]

SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "val", "valid", "dev", "development"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_ALWAYS_TEXT = ("split", "subject")


@dataclass
class Gathered:
    """What one import brings to a table. Its files must agree with each other and with themselves."""

    table: Table
    notes: list[str] = field(default_factory=list)
    values: Values = field(default_factory=dict)
    _names: dict[str, str] = field(default_factory=lambda: _spellings())

    def add_columns(
        self, columns: Sequence[Column], keys: Sequence[Sequence[str]], taken: Collection[str] = ()
    ) -> None:
        """`keys` has the items or raters of each row. A column whose title is not free gets a number."""
        used = {"corpus", self.table.key, *taken}
        titles = {name_key(column.title) for column in columns}
        for column in columns:
            name, number = column.title, 1
            while name_key(name) in used or (number > 1 and name_key(name) in titles):
                number += 1
                name = f"{column.title}_{number}"
            used.add(name_key(name))
            if number > 1:
                self.notes.append(
                    f"The column {column.title} of {column.sheet.path} is stored as {name}: its name was taken."
                )
            self.add_column(name, column, keys)

    def add_column(self, name: str, column: Column, keys: Sequence[Sequence[str]]) -> None:
        cells: Sequence[Value] = column.texts if name_key(name) in _ALWAYS_TEXT else column.values(keys, self.notes)
        if name_key(name) == "split":
            cells = [text and SPLITS.get(text.casefold().strip(". "), text) for text in column.texts]
            found = {str(cell) for cell, row_keys in zip(cells, keys, strict=True) if cell and row_keys}
            if others := sorted(found - SPLITS.keys()):
                self.notes.append(f"split has values other than train, validation and test, such as {others[0]!r}.")
        values = self.named(name)
        for index, (row_keys, cell) in enumerate(zip(keys, cells, strict=True)):
            for key in row_keys:
                if (earlier := values.get(key)) is None:
                    values[key] = cell
                elif cell is not None and not _same(earlier, cell):
                    problem = (
                        f"{name} of {key} is {_shown(cell)} here, and {_shown(earlier)} in an earlier row or file."
                    )
                    raise column.sheet.error(index, f"{problem} Keep one of them.")

    def named(self, name: str) -> dict[str, Value]:
        return self.values.setdefault(self._names.setdefault(name_key(name), name), {})

    def kinds(self) -> dict[str, str]:
        """`number` or `text`, for each name that has a value."""
        types = {name: set(map(type, values.values())) for name, values in self.values.items()}
        return {name: "text" if str in found else "number" for name, found in types.items() if found & {str, float}}


def read_values(edit: Edit, table: Table, name: str | None = None) -> Values:
    rows = edit.read(table)
    if name is not None:
        rows = rows.filter(pc.is_in(rows["name"], to_arrow([name], pa.string())))
    values: Values = defaultdict(dict)
    for key, its_name, number, text in zip(*(column.to_pylist() for column in rows.columns), strict=True):
        values[its_name][key] = text if number is None else number
    return dict(values)


def merge_values(stored: Values, new: Values, if_different: IfDifferent) -> int:
    """Add `new` to `stored`, and count the values that change. Only in replacing does an empty cell remove one."""
    changed, names = 0, _spellings(stored)
    for name, values in new.items():
        name = names.setdefault(name_key(name), name)
        own = stored.setdefault(name, {})
        staying = (value for key, value in own.items() if if_different != "replace" or key not in values)
        spellings = {} if ID_TITLE.fullmatch(name) else one_spelling(_texts(values.values()), _texts(staying))
        for key, value in values.items():
            value, old = spellings.get(value, value) if isinstance(value, str) else value, own.get(key)
            if value == old or (if_different != "replace" and old is not None and (value is None or _same(old, value))):
                continue
            if old is not None and if_different == "refuse":
                raise FxError(
                    f"{name} of {key} is stored as {_shown(old)}, and would become {_shown(value)}.\n"
                    "Nothing was imported. Add --replace to overwrite it, or rename the column to keep both."
                )
            if old is None or if_different == "replace":
                own[key] = value
                changed += 1
    return changed


def write_values(edit: Edit, table: Table, values: Values) -> None:
    """A name with any text is text throughout."""
    keys: list[str] = []
    names: list[str] = []
    numbers: list[Value] = []
    texts: list[str | None] = []
    for name, all_values in values.items():
        own = {key: value for key, value in all_values.items() if value is not None}
        is_text = str in map(type, own.values())
        keys += own
        names += [name] * len(own)
        numbers += [math.nan] * len(own) if is_text else own.values()
        texts += map(_as_text, own.values()) if is_text else [None] * len(own)
    columns = zip((keys, names, numbers, texts), table.arrow.types, strict=True)
    edit.write(table, pa.Table.from_arrays([to_arrow(*pair) for pair in columns], schema=table.arrow))


def store_values(edit: Edit, table: Table, new: Values, if_different: IfDifferent) -> int:
    stored = read_values(edit, table)
    if changed := merge_values(stored, new, if_different):
        write_values(edit, table, stored)
    return changed


def _spellings(names: Iterable[str] = ()) -> dict[str, str]:
    """By `name_key`, since SQL cannot tell names apart by their case."""
    return {name_key(name): name for name in (*names, *_ALWAYS_TEXT)}


def _texts(values: Iterable[Value]) -> Iterable[str]:
    return (value for value in values if isinstance(value, str))


def _same(one: float | str, other: float | str) -> bool:
    if isinstance(one, float) and isinstance(other, float):
        # A spreadsheet program keeps 15 digits.
        return math.isclose(one, other, rel_tol=1e-14)
    return one == other or name_key(_as_text(one)) == name_key(_as_text(other))


def _as_text(value: float | str) -> str:
    return value if isinstance(value, str) else repr(value).removesuffix(".0")


def _shown(value: Value) -> str:
    return _as_text(value) if isinstance(value, float) else repr(str(value)[:60])
