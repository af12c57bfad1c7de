"""An export as a folder: tables in Parquet, and the papers that let another team use and verify them."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import pyarrow as pa

from fx.featurestore.codebook import codebook
from fx.featurestore.exporting.flat import write_result
from fx.featurestore.exporting.places import Folder
from fx.featurestore.exporting.provenance import TERMS, Provenance
from fx.featurestore.formats import Format, write_rows
from fx.featurestore.layout import partition
from fx.featurestore.parts import count_rows
from fx.featurestore.query import Session
from fx.featurestore.rows import table_of
from fx.featurestore.snapshot import Snapshot
from fx.featurestore.sql import literal, quoted

_MODELS = pa.schema(dict.fromkeys(("name", *TERMS, "sha256", "tables"), pa.string()))
_README = """\
# Features extracted with fx

This folder holds measurements and labels, but no pictures or sound. Reading it does not need fx.

| table | a row per | rows |
|---|---|--:|
{tables}

```python
pandas.read_parquet("{example}")
```

In R, use `arrow::open_dataset("{example}")`. A folder named `corpus=NAME` gives its files the column `corpus`. Tables
join on the columns that they share of `corpus`, `item`, `frame` and `track`. What could not be measured is missing,
never 0.

| file | holds |
|---|---|
| `codebook.csv` | each column's type, unit, range and meaning |
| `provenance.json` | each table's extractor, settings and models, and each run's versions and device |
| `models.csv` | the source, licence and citation of each network that the tables depend on |
| `SHA256SUMS` | checksums: verify them with `sha256sum -c SHA256SUMS` |

Read the licences in `models.csv` before you use or pass on the data: some allow research only. The values describe how
people appear, and are not for decisions about individuals. They may still be personal data.
"""


class Package:
    def __init__(self, folder: Folder, pinned: Snapshot, session: Session) -> None:
        self._folder, self._pinned, self._session = folder, pinned, session
        self._schemas: dict[str, pa.Schema] = {}
        self._rows: dict[str, int] = {}
        self._checksums: dict[str, str] = {}

    def add_table(self, table: str, corpora: list[str]) -> None:
        """`corpora` are those that have rows in it. A stored table's parts are copied, so the footers go with them."""
        schema = self._schemas[table] = self._session.schemas[table]
        self._rows[table] = 0
        if not corpora:
            self._add_result(table, f"{table}/empty.parquet", f"from {quoted(table)}", schema)
        for corpus in corpora:
            place = partition(table, corpus)
            if table in self._pinned.views:
                sql = f"select * exclude (corpus) from {quoted(table)} where corpus = {literal(corpus)} order by 1"
                self._add_result(table, f"{place}/part-00000.parquet", sql, schema)
                continue
            for index, part in enumerate(self._pinned.files[table][corpus]):
                with self._file(f"{place}/part-{index:05d}.parquet") as sink, part.open("rb") as source:
                    shutil.copyfileobj(source, sink)
                self._rows[table] += count_rows(part)

    def add_query(self, sql: str) -> None:
        self._schemas["query.parquet"] = self._add_result("query.parquet", "query.parquet", sql, pa.schema([]))

    def add_papers(self, made: Provenance) -> None:
        """The checksums come last, so an export that has them is whole."""
        for name, rows in (("codebook.csv", codebook(self._schemas)), ("models.csv", table_of(made.models, _MODELS))):
            with self._file(name) as sink:
                write_rows(rows.to_reader(), Format.CSV, sink)
        tables = "\n".join(
            f"| `{table}` | {(schema.metadata or {}).get(b'row', b'result').decode()} | {self._rows[table]:,} |"
            for table, schema in self._schemas.items()
        )
        example = "summary" if "summary" in self._schemas else next(iter(self._schemas))
        self._add_text("provenance.json", made.to_json())
        self._add_text("README.md", _README.format(tables=tables, example=example))
        self._add_text("SHA256SUMS", "".join(f"{digest}  {name}\n" for name, digest in sorted(self._checksums.items())))

    def _add_result(self, table: str, name: str, sql: str, described: pa.Schema) -> pa.Schema:
        import pyarrow.parquet as pq

        with self._file(name) as sink:
            schema = write_result(self._session, sql, described, Format.PARQUET, sink)
            self._rows[table] = self._rows.get(table, 0) + pq.read_metadata(sink).num_rows
        return schema

    def _add_text(self, name: str, text: str) -> None:
        with self._file(name) as sink:
            sink.write(text.encode())

    @contextmanager
    def _file(self, name: str) -> Iterator[IO[bytes]]:
        with self._folder(name) as sink:
            yield sink
            sink.seek(0)
            self._checksums[name] = hashlib.file_digest(sink, "sha256").hexdigest()  # type: ignore[call-overload]
