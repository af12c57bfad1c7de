"""Keeps a table from mixing rows that were made in different ways, or that have different columns."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from fx.featurestore.catalog import CorpusRecord, Recipe
from fx.featurestore.journal import Change
from fx.featurestore.names import check_table_name
from fx.featurestore.views import VIEWS
from fx.schemas.exceptions import FxError
from fx.schemas.records import ERRORS, RUNS
from fx.schemas.table import Table

WITHOUT_RECIPE = (ERRORS.name, RUNS.name)
_MAX_DIFFERENCES_SHOWN = 3


class RecipeConflict(FxError):
    """Tables hold rows that were made in another way than the one asked for."""

    def __init__(self, message: str, tables: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.tables = tables


def declare(change: Change, corpus: str, recipes: Mapping[Table, Recipe], replace: bool) -> bool:
    """Add the recipes to the change. Returns whether any of them is news."""
    catalog, record = change.catalog, change.catalog.corpus(corpus)
    before = catalog.to_json()
    conflicts: dict[str, list[str]] = {}
    for table, given in recipes.items():
        _check_shape(table)
        if table.name in WITHOUT_RECIPE:
            continue
        recipe = json.loads(json.dumps(given, allow_nan=False))
        parts = change.parts(table.name, corpus)
        differences = list(differences_between(record.recipes.get(table.name, {}), recipe))
        if not _has_schema_of(change, table):
            _check_unused_by_others(change, corpus, table)
            differences.append("its columns have changed")
        if parts and differences:
            conflicts[table.name] = differences
            change.remove(*parts)
        if differences or table.name not in record.recipes:
            record.recipes[table.name] = recipe
        catalog.set_schema(table.name, table.arrow)
    if conflicts and not replace:
        distinct = list(dict.fromkeys(difference for found in conflicts.values() for difference in found))
        shown = "; ".join(distinct[:_MAX_DIFFERENCES_SHOWN]) + ("; ..." if distinct[_MAX_DIFFERENCES_SHOWN:] else "")
        raise RecipeConflict(
            f"Corpus {corpus!r} has {', '.join(conflicts)} made in another way: {shown}.\n"
            "Add --replace to compute those rows again, or use another --corpus name to keep both.",
            tuple(conflicts),
        )
    return catalog.to_json() != before


def admit(change: Change, corpus: str, expected: CorpusRecord, table: Table) -> None:
    """Check, at a commit, that rows made under `expected` still belong in the table."""
    current = change.catalog.corpora.get(corpus)
    if current is None or current.id != expected.id:
        raise FxError(f"Corpus {corpus!r} was removed while this run was writing to it.")
    if table.name in WITHOUT_RECIPE and not any(change.parts(table.name, name) for name in change.catalog.corpora):
        change.catalog.set_schema(table.name, table.arrow)
    if current.recipes.get(table.name) != expected.recipes.get(table.name):
        raise RecipeConflict(
            f"Another run has replaced the settings of {table.name} in corpus {corpus!r}, so this run's latest rows "
            "were not stored. Let that run finish, then run this one again.",
            (table.name,),
        )
    if not _has_schema_of(change, table):
        raise FxError(
            f"The store's table {table.name} has other columns than this run writes. "
            "Use the same version of fx for the whole store, or another --store."
        )


def _check_shape(table: Table) -> None:
    check_table_name(table.name)
    if table.name in VIEWS:
        raise FxError(f"{table.name} is one of fx's views, so a stored table cannot have that name. Choose another.")
    names = [name.lower() for name in table.arrow.names]
    if "corpus" in names or len(set(names)) < len(names) or table.key not in names:
        raise FxError(f"Table {table.name} needs a column `{table.key}`, no column `corpus`, and no name twice.")


def _has_schema_of(change: Change, table: Table) -> bool:
    return table.name in change.catalog.schemas and change.catalog.schema(table.name).equals(table.arrow)


def _check_unused_by_others(change: Change, corpus: str, table: Table) -> None:
    others = [name for name in change.catalog.corpora if name != corpus and change.parts(table.name, name)]
    if others:
        raise FxError(
            f"Table {table.name} has other columns in corpus {', '.join(others)}, and a table has one schema for all "
            "corpora.\nUse another --store, or drop the older rows with `fx corpus remove`."
        )


def differences_between(old: Any, new: Any, path: str = "") -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in sorted(old.keys() | new.keys()):
            yield from differences_between(old.get(key, ...), new.get(key, ...), f"{path}.{key}" if path else key)
    elif old != new:
        yield f"{path} was {_brief(old)}, now {_brief(new)}"


def _brief(value: Any) -> str:
    text = "not set" if value is ... else json.dumps(value)
    return text if len(text) <= 40 else f"{text[:37]}..."
