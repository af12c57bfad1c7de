"""The tables that can be queried, and what their columns mean."""

from collections.abc import Collection, Iterable, Mapping

import pyarrow as pa

from fx.featurestore.catalog import Catalog
from fx.featurestore.rows import table_of
from fx.featurestore.views import view_names
from fx.schemas import TABLES
from fx.schemas.exceptions import UsageError
from fx.schemas.table import CORPUS, note

_NOTES = ("unit", "range", "meaning")
_CODEBOOK = pa.schema(dict.fromkeys(("table", "column", "type", *_NOTES), pa.string()))


def table_names(catalog: Catalog) -> list[str]:
    return list(dict.fromkeys((*TABLES, *catalog.schemas)))


def queryable_names(catalog: Catalog) -> list[str]:
    return [*table_names(catalog), *view_names(catalog)]


def table_schema(catalog: Catalog, table: str) -> pa.Schema:
    """The table's columns as a query sees them: as stored, or as built in where nothing is stored yet."""
    return (catalog.schema(table) if table in catalog.schemas else TABLES[table].arrow).insert(0, CORPUS)


def check_tables(wanted: Iterable[str], known: Collection[str]) -> None:
    for name in wanted:
        if name not in known:
            raise UsageError(f"There is no table {name!r}. The tables are: {', '.join(known)}.")


def codebook(schemas: Mapping[str, pa.Schema]) -> pa.Table:
    rows = [
        {"table": table, "column": field.name, "type": _type_name(field.type)}
        | {key: note(field, key) for key in _NOTES}
        for table, schema in schemas.items()
        for field in schema
    ]
    return table_of(rows, _CODEBOOK)


def _type_name(kind: pa.DataType) -> str:
    if pa.types.is_fixed_size_list(kind):
        return f"{_type_name(kind.value_type)}[{kind.list_size}]"
    if pa.types.is_list(kind):
        return f"{_type_name(kind.value_type)}[]"
    return f"float{kind.bit_width}" if pa.types.is_floating(kind) else str(kind)
