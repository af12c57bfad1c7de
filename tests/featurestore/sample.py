"""Two small tables whose rows follow from an item's name and version, and ways to read them back."""

import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from fx.featurestore import Store
from fx.schemas import ERRORS, LABEL_VALUES
from fx.schemas.table import ITEM, Table, column

_KEYS = (ITEM, column("n", pa.int32(), "Counts rows.", range=">= 0"), column("version", pa.int32(), "Which put."))
SPEEDS = Table("speeds", "step", (*_KEYS, column("speed", pa.float32(), "How fast.", unit="m/s")))
POINTS = Table("points", "step", (*_KEYS, column("xy", pa.list_(pa.float32(), 2), "Where.", unit="px")))
RECIPES = {SPEEDS: {"version": 1}, POINTS: {"version": 1}}


def rows(table, item, version=1, count=2):
    def value(n):
        return {"speed": n / 4} if table.name == "speeds" else {"xy": [n, version]}

    return [{"item": item, "n": n, "version": version, **value(n)} for n in range(count)]


def batch(table, item, version=1, count=2):
    return pa.RecordBatch.from_pylist(rows(table, item, version, count), table.arrow)


def put(writer, item, version=1, count=2, tables=(SPEEDS, POINTS)):
    batches = {table: iter([batch(table, item, version, count)]) for table in tables}
    writer.put(item, f"v{version}", batches, drop=["errors"])


def put_error(writer, item):
    failure = pa.RecordBatch.from_pylist([{"item": item, "cause": "unreadable", "run": "r"}], ERRORS.arrow)
    writer.put(item, "v0", {ERRORS: [failure]})


def fill(store, *items, corpus="clips", **options):
    with store.writer(corpus, {"run": "r"}) as writer:
        for item in items:
            put(writer, item, **options)


def expected(table, versions, corpus="clips", count=2):
    """The rows of a table that holds these versions of these items."""
    return in_order(
        {"corpus": corpus, **row} for item, version in versions.items() for row in rows(table, item, version, count)
    )


def in_order(found):
    return sorted(found, key=lambda row: (row["corpus"], row["item"], row.get("n")))


def parts(store, table):
    return sorted((store.path / table).rglob("*.parquet"))


def bare(store, table):
    """A table's rows, read without fx."""
    return in_order(pq.read_table(store.path / table).to_pylist()) if parts(store, table) else []


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@contextmanager
def process(code, *arguments):
    """Python code in a process of its own, with `store` open and these helpers at hand. It is killed on leaving."""
    prelude = (
        f"import sys; sys.path.insert(0, {str(Path(__file__).parents[2])!r})\n"
        "from tests.featurestore.sample import *\nstore = Store(sys.argv[1])\n"
    )
    command = [sys.executable, "-u", "-c", prelude + code, *map(str, arguments)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
        try:
            yield child
        finally:
            child.kill()


def new_store(path, *corpora):
    store = Store(path)
    for name in corpora:
        folder = Path("media", name)
        folder.mkdir(parents=True, exist_ok=True)
        store.add_corpus(name, folder)
        store.declare(name, RECIPES)
    return store


def put_rows(store, table, found, corpus="clips", recipe=None):
    """Store rows given as dictionaries, in any table."""
    store.declare(corpus, {table: recipe or {}})
    by_key = {}
    for row in found:
        by_key.setdefault(row[table.key], []).append(row)
    with store.writer(corpus, {"run": "r"}) as writer:
        for key, own in by_key.items():
            writer.put(key, "", {table: [pa.RecordBatch.from_pylist(own, table.arrow)]})


def put_values(store, values, corpus="clips", table=LABEL_VALUES):
    """Import `{item: {name: value}}`."""
    found = [
        {table.key: key, "name": name, "text" if isinstance(value, str) else "number": value}
        for key, named in values.items()
        for name, value in named.items()
    ]
    put_rows(store, table, found, corpus, {"imported": True})
