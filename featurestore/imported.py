"""Edits the tables that users import: each is read and rewritten whole, and all of them change in one commit."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from fx.featurestore import journal, recipes
from fx.featurestore.layout import Layout
from fx.featurestore.parts import Entry, staging_part
from fx.featurestore.rows import table_of
from fx.featurestore.store import Store
from fx.featurestore.workspace import workspace
from fx.schemas.exceptions import FxError
from fx.schemas.labels import LABEL_VALUES, RATER_VALUES
from fx.schemas.table import Table

_RECIPE = {"imported": True}


class Edit:
    """Made by `editing`. Read a table before writing it, and write it once at most."""

    def __init__(self, change: journal.Change, corpus: str, staging: Path) -> None:
        self._change, self._corpus, self._staging = change, corpus, staging

    def read(self, table: Table) -> pa.Table:
        import pyarrow.parquet as pq

        found = [table_of([], table.arrow)]
        for part in self._change.parts(table.name, self._corpus):
            try:
                with pq.ParquetFile(part, page_checksum_verification=True) as file:
                    found.append(file.read())
            except (pa.ArrowInvalid, OSError) as error:
                raise FxError(f"{part} cannot be read ({str(error).strip()}). Run `fx store check`.") from error
        return pa.concat_tables(found, promote_options="default")

    def write(self, table: Table, rows: pa.Table) -> None:
        """These rows take the place of all that the corpus has in the table."""
        recipes.declare(self._change, self._corpus, {table: _RECIPE}, replace=False)
        self._change.remove(*self._change.parts(table.name, self._corpus))
        if not len(rows):
            return
        rows = rows.select(table.arrow.names).cast(table.arrow).sort_by(table.key)
        if table in (LABEL_VALUES, RATER_VALUES):
            rows = _fullest_first(rows, table.key)
        provenance: dict[str, str] = {}
        with staging_part(self._staging, table.arrow, _RECIPE) as builder:
            # Written in one piece and listed afterwards: a slice for each item would take most of an import's time.
            builder.add("", "", provenance, rows.to_batches())
            runs = (field.to_pylist() for field in pc.value_counts(rows[table.key]).flatten())
            builder.entries[:] = [Entry(key, "imported", count, provenance) for key, count in zip(*runs, strict=True)]
        self._change.add(table.name, self._corpus, builder.path)


def _fullest_first(rows: pa.Table, key: str) -> pa.Table:
    """Names are shown in the order in which they first appear, which an empty cell in the first row would change."""
    counts = pc.value_counts(rows[key]).field("counts").to_pylist()
    most = max(counts)
    start = sum(counts[: counts.index(most)])
    return pa.concat_tables([rows.slice(start, most), rows.slice(0, start), rows.slice(start + most)])


@contextmanager
def editing(store: Store, corpus: str) -> Iterator[Edit]:
    """Holds the store's lock, so that of two imports at once neither is lost. An exception changes nothing."""
    store.corpus(corpus)
    layout = Layout(store.path)
    with workspace(layout) as staging, journal.changing(layout) as change:
        yield Edit(change, corpus, staging)
        if change.catalog.added or change.catalog.removed:
            change.commit()
