"""What the words after `--features` mean."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase

import pyarrow as pa

from fx.featurestore import Store
from fx.featurestore.main_person import main_person_rows
from fx.featurestore.sql import quoted
from fx.featurestore.statements import may_need
from fx.schemas.exceptions import FxError, UsageError
from fx.schemas.faces import LANDMARKS
from fx.schemas.records import ITEMS
from fx.schemas.summary import summary_columns
from fx.schemas.table import PER_ITEM

SHAPE, LABELS, SUMMARY, QUERY = "shape", "labels", "summary", "query"
KEYS = frozenset({"corpus", "item", "frame", "t", "t_end", "track", "is_main", "split", "subject"})
"""Columns that are no features."""
_BESIDE_SUMMARY = ("aesthetics", "embeddings", "interaction", "motion_energy")
_SQL = re.compile(r"\s*(--|/\*|\(|(select|with|from|pivot)\b(?![.,]))", re.IGNORECASE)


@dataclass(frozen=True)
class Source:
    name: str
    """What its columns' names start with."""
    sql: str
    """Gives `item`, and the columns to average over each item's rows."""
    tables: frozenset[str]
    """Those that it reads, through views too."""


def split_specs(texts: str | Iterable[str]) -> list[str]:
    """Commas part names and patterns, but not a query."""
    texts = [texts] if isinstance(texts, str) else texts
    return [
        spec.strip() for text in texts for spec in ([text] if _SQL.match(text) else text.split(",")) if spec.strip()
    ]


def usual_specs(store: Store, corpus: str) -> list[str]:
    """The summary, and the main tables that it leaves out."""
    has_summary = len(store.schemas([SUMMARY], corpus)[SUMMARY]) > len(PER_ITEM) + 1
    return [SUMMARY] * has_summary + [table for table in _BESIDE_SUMMARY if table in store.recipes(corpus)]


def resolve(store: Store, corpus: str, specs: list[str]) -> list[Source]:
    """One source for each table, however many patterns pick from it, and one for each query."""
    recipes = store.recipes(corpus)
    extracted = [table for table, recipe in recipes.items() if "feature" in recipe]
    schemas = store.schemas([*extracted, ITEMS.name, SUMMARY, LABELS], corpus)
    if LANDMARKS.name in extracted:
        schemas.setdefault(SHAPE, schemas[LANDMARKS.name])
    chosen: dict[str, set[str]] = {}
    queries: list[Source] = []
    for spec in specs:
        if _SQL.match(spec):
            tables = set(filter(may_need(spec), recipes))
            if may_need(spec)(SUMMARY):
                takes_all = re.search(r"\*|columns", spec, re.IGNORECASE)
                named = [name for name in schemas[SUMMARY].names if takes_all or may_need(spec)(name.lower())]
                tables |= _summarised(named, schemas)
            queries.append(Source(f"{QUERY}{len(queries) + 1 if queries else ''}", spec, frozenset(tables)))
        else:
            for table, column in _matches(spec, schemas, extracted, corpus):
                chosen.setdefault(table, set()).add(column)
    return [*(_table_source(table, schemas, columns) for table, columns in chosen.items()), *queries]


def _matches(
    spec: str, schemas: Mapping[str, pa.Schema], extracted: Collection[str], corpus: str
) -> list[tuple[str, str]]:
    table, dot, pattern = spec.casefold().partition(".")
    if table in schemas:
        found = list(_columns(table, schemas[table], pattern if dot and table != SHAPE else "*"))
    else:
        # Summaries repeat the tables' names, so they count only where no table has the column.
        found = [match for name in extracted for match in _columns(name, schemas[name], spec.casefold())]
        found = found or list(_columns(SUMMARY, schemas[SUMMARY], spec.casefold()))
        if len(found) > 1 and all(column.casefold() == spec.casefold() for _, column in found):
            raise UsageError(f"{spec} could be {' or '.join(map('.'.join, found))}. Name the table too.")
    if found:
        return found
    if table in schemas:
        raise UsageError(f"No column of {table} matches {pattern or '*'!r}. `fx schema {table}` lists them.")
    raise FxError(
        f"{spec!r} is no table or column of corpus {corpus!r}, which has: {', '.join(schemas)}.\n"
        f"To add a table, run `fx extract --corpus {corpus} --features NAME`."
    )


def _columns(table: str, schema: pa.Schema, pattern: str) -> Iterator[tuple[str, str]]:
    for field in schema:
        is_named = field.name.casefold() == pattern
        # Text counts only where it is asked for: a likeliest class repeats its probabilities, and a note is no feature.
        is_matched = fnmatchcase(field.name.casefold(), pattern) and not pa.types.is_string(field.type)
        if field.name not in KEYS and (is_named or is_matched):
            yield table, field.name


def _table_source(name: str, schemas: Mapping[str, pa.Schema], columns: Collection[str]) -> Source:
    table, schema = LANDMARKS.name if name == SHAPE else name, schemas[name]
    fields = [field for field in schema if field.name in columns]
    sql = f"select item, {', '.join(quoted(field.name) for field in fields)} from ({main_person_rows(table, schema)})"
    return Source(name, sql, frozenset(_summarised(columns, schemas) if name == SUMMARY else {table}))


def _summarised(columns: Collection[str], schemas: Mapping[str, pa.Schema]) -> set[str]:
    """The tables behind these columns of the summary."""
    made = (column for table, schema in schemas.items() for column in summary_columns(table, schema.remove(0)))
    return {column.table for column in made if column.field.name in columns}
