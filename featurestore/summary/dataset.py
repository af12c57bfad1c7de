"""The summary as an Arrow dataset. DuckDB tells it which columns and rows a query needs, and only those are made."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.dataset as ds

from fx.featurestore.parts import opened
from fx.featurestore.summary import columns_of, schema_of
from fx.schemas.records import ITEMS
from fx.schemas.summary import SummaryColumn


class SummaryDataset(ds.Dataset):  # type: ignore[misc]
    """Has only what DuckDB asks of a dataset: `schema` and `scanner`."""

    def __init__(self, tables: Mapping[str, pa.Schema], files: Mapping[str, Mapping[str, list[Path]]]) -> None:
        self._tables, self._files = tables, files
        self._columns = columns_of(tables)

    @property
    def schema(self) -> pa.Schema:
        return schema_of(self._columns)

    def scanner(self, columns: list[str] | None = None, filter: ds.Expression | None = None) -> ds.Scanner:
        # An expression does not list its fields, so this errs towards yes.
        text = "" if filter is None else str(filter)
        needed = [
            one for one in self._columns if columns is None or one.field.name in columns or one.field.name in text
        ]
        parts = [self._of_corpus(corpus, needed, filter) for corpus in self._files[ITEMS.name]]
        return ds.InMemoryDataset(parts, schema_of(needed)).scanner(columns=columns, filter=filter)

    def _of_corpus(self, corpus: str, columns: list[SummaryColumn], filter: ds.Expression | None) -> pa.Table:
        from fx.featurestore.summary.corpus_summary import CorpusSummary

        files = {table: corpora.get(corpus, []) for table, corpora in self._files.items()}
        items = pa.concat_tables(map(_read_items, files[ITEMS.name]))
        items = items.add_column(0, "corpus", pa.repeat(corpus, len(items)))
        if filter is not None:
            with suppress(pa.ArrowInvalid):  # It needs more than the keys.
                items = items.filter(filter)
        if not len(items):
            return schema_of(columns).empty_table()
        items = items.sort_by("item")
        values = CorpusSummary(items, files, self._tables).compute(columns)
        return pa.table([items["corpus"], items["item"], *values], schema_of(columns))


def _read_items(part: Path) -> pa.Table:
    with opened(part) as file:
        return file.read(["item", "n_frames", "duration"])
