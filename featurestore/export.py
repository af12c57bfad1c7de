"""Copies of tables and results that need neither the store nor fx."""

import json
import shutil
from pathlib import Path
from typing import IO

import pyarrow as pa

from fx.featurestore.codebook import check_tables, codebook, table_names, table_schema
from fx.featurestore.destinations import new_file, new_folder
from fx.featurestore.formats import Format, write_rows
from fx.featurestore.layout import Layout, partition
from fx.featurestore.query import run_query
from fx.featurestore.snapshot import Snapshot, snapshot
from fx.featurestore.sql import quoted
from fx.featurestore.statements import may_need
from fx.schemas.exceptions import FxError, UsageError

_FLAT_FORMATS = {".csv": Format.CSV, ".parquet": Format.PARQUET}
_OTHER_FILE_SUFFIXES = frozenset({".json", ".jsonl", ".tsv", ".txt", ".xls", ".xlsx", ".sav", ".gz", ".zip"})


def export(layout: Layout, dest: Path, corpus: str | None, tables: list[str] | None, query: str | None) -> None:
    flat = _FLAT_FORMATS.get(dest.suffix.lower())
    _check_request(dest, flat, tables, query)
    wanted = may_need(query) if query is not None else lambda table: tables is None or table in tables
    with snapshot(layout, wanted, corpus) as pinned:
        check_tables(tables or (), table_names(pinned.catalog))
        if flat:
            with new_file(dest) as sink:
                if query is not None:
                    _write_result(pinned, query, flat, sink)
                else:
                    _write_table(pinned, next(iter(pinned.files)), flat, sink)
        elif query is not None:
            with new_folder(dest) as folder, (folder / "query.parquet").open("wb") as sink:
                _write_result(pinned, query, Format.PARQUET, sink)
        else:
            names = tables or [table for table, corpora in pinned.files.items() if corpora]
            if not names:
                raise FxError("There is nothing to export yet. Run `fx extract` first.")
            with new_folder(dest) as folder:
                _copy_tables(pinned, names, folder)


def _check_request(dest: Path, flat: Format | None, tables: list[str] | None, query: str | None) -> None:
    if tables is not None and query is not None:
        raise UsageError("Give --tables or --query, not both.")
    if tables == []:
        raise UsageError("--tables names no table. Leave it out to export them all.")
    if flat and query is None and len(tables or ()) != 1:
        raise UsageError(f"{dest} can hold one table. Name it with --tables, give a --query, or export to a folder.")
    if dest.suffix.lower() in _OTHER_FILE_SUFFIXES:
        raise UsageError(f"fx exports to a folder, a .csv or a .parquet file, but not to {dest.suffix}.")
    if dest.parts and len(dest.parts[0]) > 2 and dest.parts[0].endswith(":"):
        raise UsageError("fx exports to local paths only, not to addresses.")


def _write_result(pinned: Snapshot, query: str, format: Format, sink: IO[bytes]) -> None:
    with run_query(pinned, query) as reader:
        write_rows(reader, format, sink)


def _write_table(pinned: Snapshot, table: str, format: Format, sink: IO[bytes]) -> None:
    """One file, which keeps the codebook and the recipes that a query's result lacks."""
    described = table_schema(pinned.catalog, table)
    recipes = {corpus: pinned.catalog.corpus(corpus).recipes.get(table) for corpus in pinned.files[table]}
    with run_query(pinned, f"select * from {quoted(table)}") as reader:
        schema = pa.schema(
            [field.with_metadata(described.field(field.name).metadata or {}) for field in reader.schema],
            {**(described.metadata or {}), "fx.recipes": json.dumps(recipes)},
        )
        write_rows(pa.RecordBatchReader.from_batches(schema, reader), format, sink)


def _copy_tables(pinned: Snapshot, tables: list[str], folder: Path) -> None:
    """The parts as they are, so that each footer still says how its rows were made."""
    for table in tables:
        (folder / table).mkdir()
        for corpus, files in pinned.files[table].items():
            target = folder / partition(table, corpus)
            target.mkdir()
            for index, file in enumerate(files):
                shutil.copyfile(file, target / f"part-{index:05d}.parquet")
        if not pinned.files[table]:
            with (folder / table / "empty.parquet").open("wb") as sink:
                _write_table(pinned, table, Format.PARQUET, sink)
    with (folder / "codebook.csv").open("wb") as sink:
        columns = codebook({table: table_schema(pinned.catalog, table) for table in tables})
        write_rows(columns.to_reader(), Format.CSV, sink)
