"""Runs SQL over a snapshot, in a DuckDB that lives only as long as the query."""

import glob
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from fx.featurestore.codebook import queryable_names, table_schema
from fx.featurestore.parquet import ParquetEncoder
from fx.featurestore.snapshot import Snapshot
from fx.featurestore.sql import literal, quoted
from fx.featurestore.statements import check_only_reads
from fx.featurestore.summary import SUMMARY, summarised
from fx.featurestore.wide import WIDE_VIEWS, wide_view
from fx.schemas.exceptions import FxError

Parameters = Sequence[Any] | Mapping[str, Any] | None
_Call = Callable[[Callable[[], Any]], Any]

_BATCH_ROWS = 8192
_POLL_SECONDS = 0.1
_OFFLINE = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    # Otherwise a mistyped table's name may find one of the caller's Python variables.
    "python_enable_replacements": False,
    # Otherwise memory grows with every byte that is read.
    "enable_external_file_cache": False,
}
_ELEMENT_TYPES = {pa.float32(): "float", pa.float64(): "double", pa.int32(): "integer", pa.int64(): "bigint"}


class Session:
    """A connection in which the snapshot's tables and views can be named."""

    def __init__(self, snapshot: Snapshot, connection: duckdb.DuckDBPyConnection, call: _Call, spill: Path) -> None:
        self._snapshot, self._connection, self._call = snapshot, connection, call
        self.schemas = {table: table_schema(snapshot.catalog, table) for table in snapshot.files}
        """Each one's columns, with their codebook entries."""
        with _explained(snapshot):
            # DuckDB draws its bar on stdout, where the result goes.
            connection.execute("set enable_progress_bar = false")
            for table in snapshot.files:
                connection.execute(f"create view {quoted(table)} as {_view(snapshot, table, spill)}")
            for view in snapshot.views:
                self.schemas[view] = self._add_view(view)
            connection.execute("set lock_configuration = true")

    def _add_view(self, view: str) -> pa.Schema:
        if view == SUMMARY:
            from fx.featurestore.summary.dataset import SummaryDataset

            dataset = SummaryDataset(summarised(self._snapshot.catalog, self._snapshot.corpus), self._snapshot.files)
            self._connection.register(view, dataset)
            return dataset.schema
        schema, sql = wide_view(self._connection, WIDE_VIEWS[view])
        self._connection.execute(f"create view {quoted(view)} as {sql}")
        return schema

    @contextmanager
    def stream(self, sql: str, parameters: Parameters = None) -> Iterator[pa.RecordBatchReader]:
        with _explained(self._snapshot):
            check_only_reads(self._connection, sql)
            reader = self._call(lambda: self._connection.sql(sql, params=parameters).to_arrow_reader(_BATCH_ROWS))
        with reader:
            yield pa.RecordBatchReader.from_batches(reader.schema, _batches(reader, self._call, self._snapshot))


@contextmanager
def session(snapshot: Snapshot) -> Iterator[Session]:
    with (
        tempfile.TemporaryDirectory(prefix="fx-query-") as spill,
        duckdb.connect(config={**_OFFLINE, "temp_directory": spill}) as connection,
        _interruptible(connection) as call,
    ):
        yield Session(snapshot, connection, call, Path(spill))


@contextmanager
def run_query(snapshot: Snapshot, sql: str, parameters: Parameters = None) -> Iterator[pa.RecordBatchReader]:
    with session(snapshot) as opened, opened.stream(sql, parameters) as reader:
        yield reader


def _view(snapshot: Snapshot, table: str, spill: Path) -> str:
    """`corpus` is a constant, not read from paths: a folder above the store may have `=` in its name."""
    schema = table_schema(snapshot.catalog, table).remove(0)
    corpora = snapshot.files[table] or {"": [_empty_file(spill / table, schema)]}
    columns = ", ".join(map(_column, schema))
    return " union all ".join(
        f"select {literal(corpus)} as corpus, {columns} from read_parquet("
        f"[{', '.join(literal(glob.escape(str(file))) for file in files)}], hive_partitioning = false)"
        for corpus, files in corpora.items()
    )


def _column(field: pa.Field) -> str:
    """Parquet has no lists of fixed size. Restoring the size lets a result's lists become columns in CSV."""
    name = quoted(field.name)
    if pa.types.is_fixed_size_list(field.type) and field.type.value_type in _ELEMENT_TYPES:
        return f"{name}::{_ELEMENT_TYPES[field.type.value_type]}[{field.type.list_size}] as {name}"
    return name


def _empty_file(path: Path, schema: pa.Schema) -> Path:
    """Gives a table without rows the very types that it will have with them."""
    with path.open("wb") as sink, ParquetEncoder(sink, schema):
        return path


def _batches(reader: pa.RecordBatchReader, call: _Call, snapshot: Snapshot) -> Iterator[pa.RecordBatch]:
    with _explained(snapshot):
        while (batch := call(lambda: next(reader, None))) is not None:
            yield batch


@contextmanager
def _interruptible(connection: duckdb.DuckDBPyConnection) -> Iterator[_Call]:
    """A way to call DuckDB on another thread. On this one, it would often not notice Ctrl-C until it had finished."""
    with ThreadPoolExecutor(1) as thread:

        def call(work: Callable[[], Any]) -> Any:
            future = thread.submit(work)
            try:
                # Short waits, because the signal may reach one of DuckDB's threads and so not end a long one.
                while wait([future], _POLL_SECONDS).not_done:
                    pass
                return future.result()
            finally:
                while not future.done():
                    connection.interrupt()
                    wait([future], _POLL_SECONDS)

        yield call


@contextmanager
def _explained(snapshot: Snapshot) -> Iterator[None]:
    try:
        yield
    except (duckdb.Error, pa.ArrowException, OSError) as error:  # Arrow reports DuckDB's late errors as OSError.
        if getattr(error, "errno", None):
            raise
        raise FxError(_brief(str(error), snapshot)) from error
    except UnicodeError as error:
        raise FxError("The query is not valid UTF-8 text.") from error


def _brief(message: str, snapshot: Snapshot) -> str:
    lines = [line.strip() for line in message.split("\n\n")[0].splitlines()[:2]]
    if lines and lines[0].startswith("Catalog Error: Table with name"):
        lines[1:] = [f"The tables are: {', '.join(queryable_names(snapshot.catalog))}."]
    brief = "\n".join(lines)
    for pin, part in snapshot.origins.items():
        if str(pin) in brief:
            named = re.sub(rf"{re.escape(str(pin))}(?!\d)", str(part).replace("\\", r"\\"), brief)
            if named != brief:
                return f"{named.splitlines()[0]}\n`fx store check` looks for damaged parts, and says how to mend them."
    return brief
