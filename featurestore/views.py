"""The tables that are not stored, but worked out from stored ones by each query."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import pyarrow as pa

from fx.featurestore.catalog import Catalog
from fx.featurestore.wide import WIDE_VIEWS, wide_view

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

VIEWS = tuple(WIDE_VIEWS)


def view_names(catalog: Catalog) -> list[str]:
    """An older store may have a table of a view's name, and keeps it."""
    return [name for name in VIEWS if name not in catalog.schemas]


def sources(view: str, catalog: Catalog) -> list[str]:
    return [WIDE_VIEWS[view].long.name]


def with_sources(wanted: Callable[[str], bool], catalog: Catalog) -> Callable[[str], bool]:
    needed = {table for view in filter(wanted, view_names(catalog)) for table in sources(view, catalog)}
    return lambda table: table in needed or wanted(table)


def blank_schema(view: str) -> pa.Schema:
    """Its columns where there is no store."""
    return WIDE_VIEWS[view].blank


def define(view: str, connection: "DuckDBPyConnection") -> tuple[pa.Schema, str]:
    """Its columns and SQL. The connection has its sources."""
    return wide_view(connection, WIDE_VIEWS[view])
