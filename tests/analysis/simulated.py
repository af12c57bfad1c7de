"""Stores with simulated features and labels, and no media."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from fx.extractors.columns import to_arrow
from fx.featurestore import Store
from fx.featurestore.imported import editing
from fx.schemas import ITEMS, LABEL_VALUES
from fx.schemas.table import ITEM, Table, column


def item_names(count):
    return [f"{index:05d}.jpg" for index in range(count)]


def simulate(features=None, labels=None, *, corpus="sim", hashes=None, complete=None, settings=None, count=None):
    """A corpus in ./fx-store with a row of `features` for each item, in the table `made`, and `labels` by column.

    `features` is a matrix, which becomes the list `x`, or a mapping of columns.
    """
    columns = features if isinstance(features, dict) else {} if features is None else {"x": features}
    items = item_names(count or len(next(iter({**columns, **(labels or {})}.values()))))
    store = Store()
    Path(corpus).mkdir(exist_ok=True)
    store.add_corpus(corpus, corpus)
    facts = {"kind": ["image"] * len(items), "hash": hashes or [f"{corpus}{item}" for item in items]}
    put_rows(store, corpus, ITEMS, items, facts | {"complete": [True] * len(items) if complete is None else complete})
    if columns:
        made = Table("made", "item", (ITEM, *(column(name, _type(values), "") for name, values in columns.items())))
        put_rows(store, corpus, made, items, columns, settings)
    put_labels(store, corpus, items, labels or {})
    return store


def put_rows(store, corpus, table, items, columns, settings=None):
    """`items` names each row's item. Columns that are not given are NULL."""
    arrays = [
        to_arrow(columns[field.name], field.type) if field.name in columns else pa.nulls(len(items), field.type)
        for field in table.columns[1:]
    ]
    rows = pa.record_batch([pa.array(items), *arrays], schema=table.arrow)
    recipe = {} if table is ITEMS else {"feature": table.name, "version": 1, "settings": settings or {}}
    store.declare(corpus, {table: recipe})
    with store.writer(corpus, {}) as writer:
        for item, start, count in zip(*np.unique(items, return_index=True, return_counts=True), strict=True):
            writer.put(str(item), "", {table: [rows.slice(start, count)]})


def put_labels(store, corpus, items, labels):
    rows = [
        {"item": item, "name": name, "text" if isinstance(value, str) else "number": value}
        for name, values in labels.items()
        for item, value in zip(items, values.tolist() if isinstance(values, np.ndarray) else values, strict=True)
        if value is not None
    ]
    with editing(store, corpus) as edit:
        edit.write(LABEL_VALUES, pa.Table.from_pylist(rows, LABEL_VALUES.arrow))


def score(scores, metric, target=None, subset=None):
    """The one row of `scores` with this metric."""
    [row] = [
        row
        for row in scores.to_pylist()
        if row["metric"] == metric and target in (None, row["target"]) and subset in (None, row["subset"])
    ]
    return row


def _type(values):
    values = np.asarray(values)
    if values.dtype.kind in "OU":
        return pa.string()
    return pa.list_(pa.float32(), values.shape[1]) if values.ndim > 1 else pa.float32()
