"""Rows of `scores` and `predictions`, and their way into the store."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from fx.analysis.cohort import Cohort
from fx.analysis.targets import Target, spans
from fx.analysis.validation import HeldOut
from fx.extractors.columns import to_arrow
from fx.featurestore import Store
from fx.schemas.results import PREDICTIONS, SCORES
from fx.schemas.table import CORPUS, Table

# What a model is was settled when it was trained, so these tables never go stale.
_RECIPE = {"results": 1}


def from_rows(rows: Sequence[Mapping[str, Any]], schema: pa.Schema | None = None) -> pa.Table:
    """NaN becomes NULL. Without a schema, each column has the type of its first value."""
    if schema is None:
        first = {name: next((row[name] for row in rows if row[name] is not None), "") for name in rows[0]}
        schema = pa.schema({name: _type_of(value) for name, value in first.items()})
    return pa.Table.from_arrays(
        [to_arrow([row[field.name] for row in rows], field.type) for field in schema], schema=schema
    )


def score_table(model: str, rows: Iterable[Mapping[str, Any]]) -> pa.Table:
    return from_rows([{"model": model, **row} for row in rows], SCORES.arrow)


def held_out_table(model: str, cohort: Cohort, held: HeldOut) -> pa.Table:
    repeats, rows = np.nonzero(held.fold >= 0)
    tested = cohort.take(rows)
    return prediction_table(
        model, tested.keys, tested.targets, held.predicted[repeats, rows], repeats, held.fold[repeats, rows]
    )


def prediction_table(
    model: str,
    keys: np.ndarray,
    targets: Sequence[Target],
    predicted: np.ndarray,
    repeats: np.ndarray | None = None,
    folds: np.ndarray | None = None,
) -> pa.Table:
    """With `corpus` first. A target's values are the true ones, NaN where those are not known."""
    corpora, _, items = zip(*(key.partition("/") for key in keys), strict=True)
    schema, nothing = PREDICTIONS.arrow.insert(0, CORPUS), [None] * len(keys)
    shared = {"corpus": corpora, "model": [model] * len(keys), "item": items, "repeat": repeats, "fold": folds}
    tables = []
    for target, span in zip(targets, spans(targets), strict=True):
        columns: dict[str, Any] = {**shared, "target": [target.name] * len(keys)}
        if target.classes:
            shares = target.probabilities(predicted[:, span])
            columns["value"], columns["label"] = (
                shares.max(axis=1),
                [target.classes[at] for at in shares.argmax(axis=1)],
            )
            columns["actual_label"] = [None if np.isnan(at) else target.classes[int(at)] for at in target.values]
        else:
            columns["value"], columns["actual"] = predicted[:, span.start], target.values
        arrays = [
            to_arrow(nothing if columns.get(field.name) is None else columns[field.name], field.type)
            for field in schema
        ]
        tables.append(pa.Table.from_arrays(arrays, schema=schema))
    return pa.concat_tables(tables)


def store_results(
    store: Store, corpus: str, model: str, tables: Mapping[Table, pa.Table], drop: Iterable[str] = ()
) -> None:
    """Replace the model's rows in the corpus, in one commit."""
    store.declare(corpus, dict.fromkeys(tables, _RECIPE))
    batches = {table: rows.select(table.arrow.names).cast(table.arrow).to_batches() for table, rows in tables.items()}
    with store.writer(corpus, {}) as writer:
        writer.put(model, "", batches, drop)


def _type_of(value: object) -> pa.DataType:
    return pa.string() if isinstance(value, str) else pa.from_numpy_dtype(np.asarray(value).dtype)
