"""Puts whole items into a corpus's tables."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from fx.featurestore.catalog import CorpusRecord
from fx.featurestore.journal import Change, changing
from fx.featurestore.layout import Layout
from fx.featurestore.parquet import ROW_GROUP_BYTES
from fx.featurestore.partition import Partition
from fx.featurestore.parts import Provenance, staging_part
from fx.featurestore.recipes import admit
from fx.featurestore.rows import table_of
from fx.schemas.exceptions import FxError
from fx.schemas.records import ERRORS, RUNS
from fx.schemas.table import Table

MAX_PENDING_BYTES = 48 << 20
# What Arrow and Python keep for an item's column, besides its values.
_COLUMN_OVERHEAD_BYTES = 512


class _Rows(NamedTuple):
    """An item's rows in one table: in memory, or in a part of their own if they fill a row group."""

    table: Table
    fingerprint: str
    batches: list[pa.RecordBatch]
    staged: Path | None = None


class Writer:
    """Made by `Store.writer`. Use it from one thread."""

    def __init__(
        self, layout: Layout, corpus: str, expected: CorpusRecord, provenance: Provenance, folder: Path
    ) -> None:
        self._layout, self._corpus, self._expected, self._provenance = layout, corpus, expected, provenance
        self._staging = folder
        self.scratch = folder / "scratch"
        """A folder for temporary files, which goes when the writer does."""
        self.scratch.mkdir()
        # By item, then table; None drops the item from the table.
        self._pending: dict[str, dict[str, _Rows | None]] = {}
        self._pending_bytes = 0
        self._partitions: dict[str, Partition] = {}

    def put(
        self, item: str, fingerprint: str, tables: Mapping[Table, Iterable[pa.RecordBatch]], drop: Iterable[str] = ()
    ) -> None:
        """Replace the item's rows in `tables`, and take it out of the tables named in `drop`, all in one commit.

        The batches are consumed now. If that raises, nothing of this call is kept. The writer commits by itself when
        too much is pending.
        """
        for table in tables:
            if table.name not in self._expected.recipes and table.name != ERRORS.name:
                raise FxError(f"Table {table.name} has no recipe in corpus {self._corpus!r}. Call `declare` first.")
        changes: dict[str, _Rows | None] = {**self._pending.get(item, {}), **dict.fromkeys(drop)}
        for table, batches in tables.items():
            changes[table.name] = self._take(item, fingerprint, table, _checked(item, table, batches))
        # One assignment, so that Ctrl-C cannot leave half an item.
        self._pending[item] = changes
        if self._pending_bytes >= MAX_PENDING_BYTES:
            self.commit()

    def record_run(self, row: Mapping[str, Any]) -> None:
        """Set the row of `runs` that has this `run`, and commit. Columns left out are NULL."""
        rows = _Rows(RUNS, "", table_of([row], RUNS.arrow).to_batches())
        self._pending[row["run"]] = {**self._pending.get(row["run"], {}), RUNS.name: rows}
        self.commit()

    def commit(self, *, merge: bool = True) -> None:
        """Publish what is pending, then merge small parts where enough have gathered."""
        if not self._pending:
            return
        by_table: dict[str, dict[str, _Rows | None]] = defaultdict(dict)
        for item in sorted(self._pending):
            for name, rows in self._pending[item].items():
                by_table[name][item] = rows
        with changing(self._layout) as change:
            for name, items in by_table.items():
                self._stage(change, name, items)
            try:
                change.commit()
            finally:
                if change.is_decided():
                    self._pending, self._pending_bytes = {}, 0
        if merge:
            self._merge(by_table.keys())

    def _take(self, item: str, fingerprint: str, table: Table, batches: Iterator[pa.RecordBatch]) -> _Rows:
        overhead = _COLUMN_OVERHEAD_BYTES * len(table.columns)
        held, size = [], 0
        for batch in batches:
            # A copy, because the batch may be a view of something large, or of a file that is about to go.
            held.append(pa.concat_batches([batch]))
            size += held[-1].get_total_buffer_size() + overhead
            if size >= ROW_GROUP_BYTES:
                with staging_part(self._staging, table.arrow, self._expected.recipes.get(table.name)) as builder:
                    builder.add(item, fingerprint, self._provenance, chain(held, batches))
                return _Rows(table, fingerprint, [], builder.path)
        self._pending_bytes += size or overhead
        return _Rows(table, fingerprint, held)

    def _stage(self, change: Change, name: str, items: dict[str, _Rows | None]) -> None:
        written = {item: rows for item, rows in items.items() if rows}
        for table in {id(rows.table): rows.table for rows in written.values()}.values():
            admit(change, self._corpus, self._expected, table)
        if name not in change.catalog.schemas:
            return
        partition = self._partitions.setdefault(name, Partition(name, self._corpus, self._staging))
        partition.remove_items(change, items.keys())
        staged = [rows.staged for rows in written.values() if rows.staged]
        if len(staged) < len(written):
            with partition.new_part(change) as builder:
                for item, rows in written.items():
                    if not rows.staged:
                        builder.add(item, rows.fingerprint, self._provenance, rows.batches)
            staged.append(builder.path)
        for path in staged:
            change.add(name, self._corpus, path)

    def _merge(self, tables: Iterable[str]) -> None:
        partitions = [self._partitions[name] for name in tables if name in self._partitions]
        while partitions:
            with changing(self._layout) as change:
                partitions = [partition for partition in partitions if partition.merge_some(change)]
                if partitions:
                    change.commit()


def _checked(item: str, table: Table, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """A stray column would break every reader of the table, and a stray item the ledger."""
    for batch in batches:
        if not batch.schema.equals(table.arrow):
            found = ", ".join(f"{field.name} {field.type}" for field in batch.schema)
            raise FxError(f"The rows of {item!r} do not have the columns that table {table.name} declares: {found}.")
        if batch.num_rows:
            named = batch.column(table.key)
            if (named if len(named) == 1 else named.unique()).to_pylist() != [item]:
                raise FxError(f"The rows of {item!r} for table {table.name} name another {table.key}.")
            yield batch
