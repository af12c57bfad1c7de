"""`predict`: apply a saved model to a corpus."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from fx.analysis.cohort import EACH_ITEM, Cohort, load_cohort
from fx.analysis.features import load_features
from fx.analysis.report import opened
from fx.analysis.request import FUSION
from fx.analysis.results import prediction_table, store_results
from fx.analysis.saved import Card, open_model
from fx.analysis.setups import check_same_setup, setup_of
from fx.analysis.targets import Target
from fx.featurestore import AnyStore, Store
from fx.featurestore.trained import model_names, model_path
from fx.schemas.exceptions import FxError
from fx.schemas.results import PREDICTIONS

_ROWS_AT_ONCE = 1024


@dataclass(frozen=True)
class Predicted:
    predictions: pa.Table
    items: int
    left_out: Mapping[str, int]
    was_trained_here: bool


def predict(model: str | os.PathLike[str], corpus: str, *, store: AnyStore = None) -> Predicted:
    """`model` is a name in the store, or an `.onnx` file. The rows join any held-out ones in `predictions`."""
    store = opened(store)
    cohort = load_cohort(store, [corpus], EACH_ITEM)
    path = _find(store, model)
    card, session = open_model(path)
    check_same_setup(card.recipes, f"model {path.stem!r}", setup_of(store, corpus, card.recipes), corpus)
    if card.request["model"] == FUSION:
        from fx.analysis.fusion import predict_fusion

        keys, values = predict_fusion(store, corpus, card, session)
    else:
        keys, values = _predict_rows(store, corpus, card, session)
    rows = {key: row for row, key in enumerate(keys)}
    cohort = cohort.keep(np.array([key in rows for key in cohort.keys]), "without features")
    targets = [_with_truth(target, cohort) for target in card.targets]
    table = prediction_table(path.stem, cohort.keys, targets, values[[rows[key] for key in cohort.keys]])
    held_out = store.query("from predictions where model = ? and fold is not null", [path.stem], corpus)
    store_results(store, corpus, path.stem, {PREDICTIONS: pa.concat_tables([held_out.cast(table.schema), table])})
    return Predicted(table, len(cohort), cohort.left_out, held_out.num_rows > 0)


def _find(store: Store, model: str | os.PathLike[str]) -> Path:
    known, given = model_names(store.path), Path(model)
    if str(model) in known:
        return model_path(store.path, str(model))
    if not (given.suffix.lower() == ".onnx" and given.is_file()):
        advice = f"The models are: {', '.join(known)}." if known else "Train one with `fx train`."
        raise FxError(f"There is no model {str(model)!r}. {advice}")
    if given.stem in known and model_path(store.path, given.stem).read_bytes() != given.read_bytes():
        raise FxError(f"The store has another model named {given.stem!r}. Rename the file.")
    return given


def _predict_rows(store: Store, corpus: str, card: Card, session: Any) -> tuple[np.ndarray, np.ndarray]:
    features = load_features(store, [corpus], card.request["features"], list(card.classes))
    sources = {name.partition(".")[0] for name in features.names}
    if absent := [name for name in card.inputs if name.partition(".")[0] not in sources]:
        raise FxError(f"No item of corpus {corpus!r} has {absent[0]}, which the model needs.")
    values = features.arranged(card.inputs).values
    starts = range(0, len(values), _ROWS_AT_ONCE)
    return features.keys, np.vstack(
        [session.run(None, {"features": values[at : at + _ROWS_AT_ONCE]})[0] for at in starts]
    )


def _with_truth(target: Target, cohort: Cohort) -> Target:
    """With the corpus's own labels, where they are of the same kind."""
    labels = cohort.labels.get(target.name, np.full(len(cohort), np.nan))
    if target.classes:
        places = {name: place for place, name in enumerate(target.classes)}
        labels = np.array([places.get(label, np.nan) for label in labels], float)
    return replace(target, values=labels if labels.dtype != object else np.full(len(cohort), np.nan))
