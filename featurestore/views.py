"""The tables that are not stored, but worked out from stored ones by each query."""

from collections.abc import Callable

import pyarrow as pa

from fx.featurestore.catalog import Catalog
from fx.featurestore.summary import SUMMARY, columns_of, schema_of, summarised
from fx.featurestore.wide import WIDE_VIEWS
from fx.schemas.faces import FACES
from fx.schemas.records import ITEMS

VIEWS = (*WIDE_VIEWS, SUMMARY)


def view_names(catalog: Catalog) -> list[str]:
    """An older store may have a table of a view's name, and keeps it."""
    return [name for name in VIEWS if name not in catalog.schemas]


def sources(view: str, catalog: Catalog, corpus: str | None) -> list[str]:
    if view == SUMMARY:
        return [ITEMS.name, FACES.name, *summarised(catalog, corpus)]
    return [WIDE_VIEWS[view].long.name]


def with_sources(wanted: Callable[[str], bool], catalog: Catalog, corpus: str | None) -> Callable[[str], bool]:
    needed = {table for view in filter(wanted, view_names(catalog)) for table in sources(view, catalog, corpus)}
    return lambda table: table in needed or wanted(table)


def view_schema(view: str, catalog: Catalog, corpus: str | None) -> pa.Schema:
    """The columns that the catalog tells of. Imported ones are known only from the rows."""
    return schema_of(columns_of(summarised(catalog, corpus))) if view == SUMMARY else WIDE_VIEWS[view].blank
