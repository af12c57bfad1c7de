"""The store's Python API."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from fx.featurestore import corpora, journal, recipes, stamps
from fx.featurestore.catalog import Catalog, CorpusRecord, Recipe
from fx.featurestore.codebook import check_tables, codebook, queryable_names, table_schema
from fx.featurestore.corpora import Corpus
from fx.featurestore.layout import Layout
from fx.featurestore.names import check_corpus_name, check_table_name
from fx.featurestore.partition import Partition
from fx.featurestore.parts import Provenance, read_ledger
from fx.featurestore.snapshot import snapshot
from fx.featurestore.views import view_names, view_schema
from fx.featurestore.wide import WIDE_VIEWS
from fx.featurestore.workspace import workspace
from fx.featurestore.writer import Writer
from fx.schemas.exceptions import FxError
from fx.schemas.records import ERRORS
from fx.schemas.table import ITEM, Table

if TYPE_CHECKING:
    from fx.featurestore.checking.findings import Findings
    from fx.featurestore.query import Parameters


class Store:
    """A folder of Parquet tables: `path`, else `$FX_STORE`, else `./fx-store`. It is made with its first corpus."""

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.path = Path(path or os.environ.get("FX_STORE") or "fx-store").expanduser().absolute()
        self._layout = Layout(self.path)
        self._declared: dict[str, CorpusRecord] = {}

    def __repr__(self) -> str:
        return f"Store({str(self.path)!r})"

    def exists(self) -> bool:
        return self._layout.catalog.is_file()

    def add_corpus(self, name: str, folder: str | Path) -> Corpus:
        """Bind a name to a folder of media. Doing so again is harmless; binding it to another folder is refused."""
        check_corpus_name(name)
        resolved = corpora.media_folder(folder)
        journal.create(self._layout)
        with journal.changing(self._layout) as change:
            corpora.add(change, name, resolved)
        return self.corpus(name)

    def corpus(self, name: str) -> Corpus:
        return Corpus(name, Path(self._catalog().corpus(name).folder))

    def corpora(self) -> pa.Table:
        """Each corpus's `name`, `folder` and number of `items`."""
        return journal.read(self._layout, corpora.listing)

    def find_corpus(self, folder: str | Path) -> Corpus | None:
        """The oldest corpus that is bound to the folder. None if there is none, or no store."""
        return corpora.find(self._catalog_or_blank(), Path(folder).expanduser().resolve())

    def move_corpus(self, name: str, folder: str | Path) -> Corpus:
        """Say where a corpus's files are now. Its rows stay."""
        resolved = corpora.media_folder(folder)
        with journal.changing(self._layout) as change:
            change.catalog.corpus(name).folder = str(resolved)
            stamps.forget(self._layout, name)
            change.commit()
        return Corpus(name, resolved)

    def remove_corpus(self, name: str) -> None:
        """Delete a corpus's rows from every table, and forget it. Its media are not touched."""
        with journal.changing(self._layout) as change:
            change.catalog.corpus(name)
            stamps.forget(self._layout, name)
            corpora.remove(change, name)
        self._declared.pop(name, None)

    def recipes(self, corpus: str) -> dict[str, Recipe]:
        """How each of the corpus's tables is made, by table."""
        return self._catalog().corpus(corpus).recipes

    def declare(self, corpus: str, tables: Mapping[Table, Recipe], replace: bool = False) -> None:
        """Say how the rows about to be written are made.

        If a table holds items that were made in another way, this raises `RecipeConflict` and changes nothing, or with
        `replace` deletes the corpus's rows in that table.
        """
        with journal.changing(self._layout) as change:
            if recipes.declare(change, corpus, tables, replace):
                change.commit()
        self._declared[corpus] = change.catalog.corpus(corpus)

    def contents(self, corpus: str, table: str) -> dict[str, str]:
        """The fingerprint of each item that the table holds, with rows or without."""
        check_table_name(table)

        def look(state: journal.State) -> dict[str, str]:
            state.catalog.corpus(corpus)
            return {entry.item: entry.fingerprint for part in state.parts(table, corpus) for entry in read_ledger(part)}

        return journal.read(self._layout, look)

    def file_stamps(self, corpus: str) -> dict[str, tuple[str, str]]:
        """Each item's stamp and hash, as last saved. Empty if the cache is lost."""
        self.corpus(corpus)
        return stamps.load(self._layout, corpus)

    def save_file_stamps(self, corpus: str, mapping: stamps.Stamps) -> None:
        """Add to the saved ones, or replace them item by item."""
        self.corpus(corpus)
        stamps.save(self._layout, corpus, mapping)

    @contextmanager
    def writer(self, corpus: str, provenance: Provenance) -> Iterator[Writer]:
        """Write under the recipes that `declare` last saw. Leaving the block commits, even by an exception."""
        current = self._catalog().corpus(corpus)
        with workspace(self._layout) as folder:
            expected = self._declared.get(corpus, current)
            writer = Writer(self._layout, corpus, expected, json.loads(json.dumps(provenance)), folder)
            try:
                yield writer
            except BaseException:
                with suppress(FxError, OSError):  # Most likely the same cause again.
                    writer.commit(merge=False)
                raise
            writer.commit()

    def prune(self, corpus: str, items: Iterable[str]) -> None:
        """Take the items out of every extracted table and out of `errors`, in one commit.

        A table whose recipe says `imported` holds what the user brought, and keeps its rows. So does one whose key is
        not the item, such as `scores` and `predictions`.
        """
        unwanted = {items} if isinstance(items, str) else set(items)
        self.corpus(corpus)
        with workspace(self._layout) as folder, journal.changing(self._layout) as change:
            recipes = change.catalog.corpus(corpus).recipes
            for table in (*(name for name in recipes if not recipes[name].get("imported")), ERRORS.name):
                if change.catalog.key(table) == ITEM.name:
                    Partition(table, corpus, folder).remove_items(change, unwanted)
            if change.catalog.removed:
                change.commit()

    def check(self, corpus: str | None = None, *, repair: bool = False) -> "Findings":
        """Read every page, and list the faulty files with their items. `repair` takes those files out of the tables."""
        from fx.featurestore.checking.check import check
        from fx.featurestore.checking.repair import set_aside

        findings = check(self._layout, corpus)
        return set_aside(self._layout, findings) if repair else findings

    def compact(self, corpus: str | None = None) -> pa.Table:
        """Merge small parts. Gives the number of parts `before` and `after`, for each `table` and `corpus`."""
        from fx.featurestore.compaction import compact

        return compact(self._layout, corpus)

    def query(self, sql: str, parameters: "Parameters" = None, corpus: str | None = None) -> pa.Table:
        """The result of one statement that only reads. `parameters` fill its `?` or `$name` marks.

        With `corpus`, every table and view holds that corpus alone.
        """
        with self.stream(sql, parameters, corpus) as reader:
            return reader.read_all()

    @contextmanager
    def stream(
        self, sql: str, parameters: "Parameters" = None, corpus: str | None = None
    ) -> Iterator[pa.RecordBatchReader]:
        """Like `query`, a batch at a time. The batches show the store as it was when the block began."""
        from fx.featurestore.query import run_query
        from fx.featurestore.statements import may_need

        with snapshot(self._layout, may_need(sql), corpus) as pinned, run_query(pinned, sql, parameters) as reader:
            yield reader

    def schema(self, table: str | None = None, corpus: str | None = None) -> pa.Table:
        """The codebook: a row for each column of one table or view, or of all. It needs no store on disk."""
        return codebook(self.schemas(None if table is None else [table], corpus))

    def schemas(self, tables: Iterable[str] | None = None, corpus: str | None = None) -> dict[str, pa.Schema]:
        """The Arrow schema of each table and view, or of those named, as a query of `corpus` or of all sees it."""
        catalog = self._catalog_or_blank()
        names = queryable_names(catalog) if tables is None else list(tables)
        check_tables(names, queryable_names(catalog))
        views = {name: view_schema(name, catalog, corpus) for name in view_names(catalog) if name in names}
        imported = {name for name in views if name in WIDE_VIEWS and WIDE_VIEWS[name].long.name in catalog.schemas}
        if imported:
            from fx.featurestore.query import session

            with snapshot(self._layout, imported.__contains__, corpus) as pinned, session(pinned) as opened:
                views |= {name: opened.schemas[name] for name in imported}
        return {name: views[name] if name in views else table_schema(catalog, name) for name in names}

    def export(
        self, dest: str | Path, corpus: str | None = None, tables: Iterable[str] | None = None, query: str | None = None
    ) -> Path | str:
        """Copy tables, or a query's result, to a new folder or to a new `.csv` or `.parquet` file.

        Without `tables` and `query`, a folder gets everything, and a file each item's labels and summary. Returns the
        path, or for `s3://` the address.
        """
        from fx.featurestore.exporting.export import export

        names = None if tables is None else [tables] if isinstance(tables, str) else list(dict.fromkeys(tables))
        return export(self._layout, os.fspath(dest), corpus, names, query)

    def _catalog(self) -> Catalog:
        return journal.read(self._layout, lambda state: state.catalog)

    def _catalog_or_blank(self) -> Catalog:
        return self._catalog() if self.exists() else Catalog()


AnyStore = Store | str | os.PathLike[str] | None
"""A store, its folder, or None for the usual one."""


def open_store(store: AnyStore) -> Store:
    return store if isinstance(store, Store) else Store(store)
