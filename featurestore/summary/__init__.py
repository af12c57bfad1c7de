"""The view `summary`: a row per item, worked out by each query from the main person's rows."""

from collections.abc import Mapping

import pyarrow as pa

from fx.featurestore.catalog import Catalog
from fx.featurestore.names import DistinctNames
from fx.schemas import TABLES
from fx.schemas.summary import MEASURES, SummaryColumn, summary_columns
from fx.schemas.table import CORPUS, ITEM

SUMMARY = "summary"


def summarised(catalog: Catalog, corpus: str | None) -> dict[str, pa.Schema]:
    """The tables that the corpus has, or any corpus: fx's own in their order, then the others by name."""
    if not catalog.corpora:
        return {table: TABLES[table].arrow for table in MEASURES}
    records = catalog.corpora.values() if corpus is None else [catalog.corpus(corpus)]
    declared = {table for record in records for table in record.recipes}
    added = [table for table in sorted(declared - TABLES.keys()) if catalog.key(table) == ITEM.name]
    return {table: catalog.schema(table) for table in (*MEASURES, *added) if table in declared}


def columns_of(tables: Mapping[str, pa.Schema]) -> list[SummaryColumn]:
    names = DistinctNames((CORPUS.name, ITEM.name))
    return [
        one._replace(field=one.field.with_name(names.take(one.field.name)))
        for table, schema in tables.items()
        for one in summary_columns(table, schema)
    ]


def schema_of(columns: list[SummaryColumn]) -> pa.Schema:
    return pa.schema((CORPUS, ITEM, *(one.field for one in columns)), {"row": "item"})
