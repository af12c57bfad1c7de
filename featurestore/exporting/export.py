"""Settles what an export holds and where it goes."""

import re
import tempfile
from collections.abc import Callable
from pathlib import Path

import pyarrow as pa

from fx.featurestore.checking.check import refuse_faults
from fx.featurestore.codebook import check_tables, queryable_names
from fx.featurestore.exporting.flat import PER_ITEM, per_item, write_result
from fx.featurestore.exporting.local_paths import LocalPaths
from fx.featurestore.exporting.package import Package
from fx.featurestore.exporting.places import LocalPlace, Place
from fx.featurestore.exporting.provenance import provenance
from fx.featurestore.exporting.shareable import shareable
from fx.featurestore.formats import Format
from fx.featurestore.layout import Layout
from fx.featurestore.query import session
from fx.featurestore.snapshot import Snapshot, snapshot
from fx.featurestore.sql import quoted
from fx.featurestore.statements import may_need
from fx.featurestore.views import sources, with_sources
from fx.schemas.exceptions import FxError, UsageError
from fx.schemas.records import RUNS

_FLAT_FORMATS = {".csv": Format.CSV, ".parquet": Format.PARQUET}
_OTHER_FILE_SUFFIXES = frozenset({".json", ".jsonl", ".tsv", ".txt", ".xls", ".xlsx", ".sav", ".gz", ".zip"})


def export(layout: Layout, dest: str, corpus: str | None, tables: list[str] | None, query: str | None) -> Path | str:
    place = _place(dest)
    flat = _flat_format(place, tables, query)
    wanted = _wanted(flat, tables, query)
    with (
        snapshot(layout, lambda table: wanted(table) or table == RUNS.name, corpus) as private,
        tempfile.TemporaryDirectory(prefix="fx-export-") as scratch,
    ):
        catalog = private.catalog
        check_tables(tables or (), queryable_names(catalog))
        stored = list(filter(with_sources(wanted, catalog, corpus), private.files))
        if (
            tables is None
            and query is None
            and not any(_corpora(private, table) for table in (PER_ITEM if flat else stored))
        ):
            raise FxError("There is nothing to export yet. Run `fx extract` first.")
        # A copy decodes nothing, and its checksum would vouch for any damage.
        refuse_faults(layout, private, "exported", pages=query is None)
        paths = LocalPaths([*(record.folder for record in catalog.corpora.values()), layout.root, Path.home()])
        pinned = shareable(private, paths, Path(scratch))
        with session(pinned) as opened:
            made = provenance(pinned, opened, stored, paths, query)
            if flat:
                if query is not None:
                    sql, described = query, pa.schema([])
                elif tables:
                    sql, described = f"from {quoted(tables[0])}", opened.schemas[tables[0]]
                else:
                    sql, described = per_item(opened, flat)
                recipes = made.recipes
                if tables and tables[0] in stored:
                    recipes = {name: own[tables[0]] for name, own in recipes.items()}
                with place.file() as sink:
                    write_result(opened, sql, described, flat, sink, recipes=recipes, models=made.models)
            else:
                with place.folder() as folder:
                    package = Package(folder, pinned, opened)
                    if query is not None:
                        package.add_query(query)
                    else:
                        for table in tables or [name for name in opened.schemas if _corpora(pinned, name)]:
                            package.add_table(table, _corpora(pinned, table))
                    package.add_papers(made)
    return place.address


def _place(dest: str) -> Place:
    if dest.lower().startswith("s3://"):
        from fx.featurestore.exporting.s3 import S3Place

        return S3Place(dest)
    if re.match(r"[A-Za-z][\w+.-]+:(/|$)", dest):
        raise UsageError("fx exports to local paths and to s3://BUCKET/NAME, but to no other address.")
    return LocalPlace(Path(dest).expanduser())


def _flat_format(place: Place, tables: list[str] | None, query: str | None) -> Format | None:
    """None for a folder. Raises if the request cannot be met."""
    suffix = Path(place.address).suffix.lower()
    if tables is not None and query is not None:
        raise UsageError("Give --tables or --query, not both.")
    if tables == []:
        raise UsageError("--tables names no table. Leave it out to export them all.")
    if suffix in _FLAT_FORMATS and len(tables or ()) > 1:
        raise UsageError(f"{place.address} can hold one table. Name only one, give a --query, or export to a folder.")
    if suffix in _OTHER_FILE_SUFFIXES:
        raise UsageError(f"fx exports to a folder, a .csv or a .parquet file, but not to {suffix}.")
    return _FLAT_FORMATS.get(suffix)


def _wanted(flat: Format | None, tables: list[str] | None, query: str | None) -> Callable[[str], bool]:
    if query is not None:
        return may_need(query)
    names = tables or (PER_ITEM if flat else None)
    return lambda table: names is None or table in names


def _corpora(pinned: Snapshot, table: str) -> list[str]:
    """Those that have rows in a table or a view."""
    return list(pinned.files[sources(table, pinned.catalog, pinned.corpus)[0] if table in pinned.views else table])
