"""The views that show imported values wide, with a column for each name."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import pyarrow as pa

from fx.featurestore.names import DistinctNames
from fx.featurestore.sql import literal, quoted
from fx.schemas.labels import LABEL_VALUES, RATER_VALUES
from fx.schemas.table import CORPUS, Table, column

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

# A number's shortest text gives the same number back, so one column can carry both kinds through the pivot.
_AS_TEXT = r"coalesce(text, regexp_replace(number::varchar, '\.0$', ''))"


class Wide(NamedTuple):
    long: Table
    always: tuple[pa.Field, ...] = ()
    """Text columns that are there whatever was imported."""

    @property
    def keys(self) -> tuple[pa.Field, ...]:
        return CORPUS, self.long.arrow.field(self.long.key)

    @property
    def blank(self) -> pa.Schema:
        return pa.schema((*self.keys, *self.always), {"row": self.long.key})


WIDE_VIEWS = {
    "labels": Wide(
        LABEL_VALUES,
        (
            column("split", pa.string(), "The part of the corpus that the item is in, such as train; NULL if none."),
            column("subject", pa.string(), "The person shown. Cross-validation keeps a subject's items together."),
        ),
    ),
    "raters": Wide(RATER_VALUES),
}


@dataclass
class _Column:
    name: str
    is_text: bool
    sources: dict[str, str] = field(default_factory=dict)
    """Its name in each corpus that has it."""


def wide_view(connection: "DuckDBPyConnection", wide: Wide) -> tuple[pa.Schema, str]:
    """The view's columns and SQL, from the long table as the connection sees it."""
    columns = _columns(connection, wide)
    key, long = quoted(wide.long.key), quoted(wide.long.name)
    slots = ", ".join(
        f"({literal(corpus)}, {literal(name)}, {slot})"
        for slot, one in enumerate(columns)
        for corpus, name in one.sources.items()
    )
    slots = slots or "(null::varchar, null::varchar, 0)"
    values = (
        f"select corpus, {key}, slot, {_AS_TEXT} as value from {long} "
        f"left join (values {slots}) slots(corpus, name, slot) using (corpus, name)"
    )
    named = [
        f'"{slot}"::{"varchar" if one.is_text else "double"} as {quoted(one.name)}' for slot, one in enumerate(columns)
    ]
    sql = (
        f"select {', '.join(('corpus', key, *named))} from ({values}) "
        f"pivot (first(value) for slot in ({', '.join(map(str, range(len(columns) or 1)))}) group by corpus, {key})"
    )
    imported = [
        column(one.name, pa.string() if one.is_text else pa.float64(), f"Imported into {', '.join(one.sources)}.")
        for one in columns[len(wide.always) :]
    ]
    return pa.schema((*wide.blank, *imported), wide.blank.metadata), sql


def _columns(connection: "DuckDBPyConnection", wide: Wide) -> list[_Column]:
    """Corpora share a column whose names differ only in case, and it is text if it is in any of them."""
    found = connection.execute(
        "select corpus, name, count(text) > 0 "
        f"from (select *, row_number() over () as place from {quoted(wide.long.name)}) "
        "where name is not null group by corpus, name order by min(place)"
    ).fetchall()
    columns = [_Column(always.name, is_text=True) for always in wide.always]
    alike = {one.name: [one] for one in columns}
    names = DistinctNames(wide.blank.names, wanted=[name for _, name, _ in found])
    for corpus, name, is_text in found:
        candidates = alike.setdefault(name.lower(), [])
        shared = next((one for one in candidates if corpus not in one.sources), None)
        if shared is None:
            shared = _Column(names.take(name.replace("\0", " ") or "unnamed"), is_text)
            candidates.append(shared)
            columns.append(shared)
        shared.sources[corpus] = name
        shared.is_text |= is_text
    return columns
