"""Apply a saved fusion model, without PyTorch."""

from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from fx.analysis.fusion.inputs import audible, check_sound, load_inputs
from fx.analysis.fusion.plan import ATTRIBUTES, FEATURES, PIXELS, PLAN, SOUND, Plan
from fx.analysis.fusion.progress import Occasionally
from fx.analysis.saved import Card
from fx.featurestore import Store
from fx.schemas.exceptions import FxError


def predict_fusion(store: Store, corpus: str, card: Card, session: Any) -> tuple[np.ndarray, np.ndarray]:
    """The keys of the items that have the model's inputs, and for each the median over its frames."""
    plan = msgspec.json.decode(session.get_modelmeta().custom_metadata_map[PLAN], type=Plan)
    count = plan.test_frames
    inputs = load_inputs(store, (corpus,), plan.streams, vectors=0 if plan.finetuned else count, pixels=plan.finetuned)
    arranged = [features.arranged(names) for features, names in zip(inputs.attributes, plan.columns, strict=True)]
    inputs = replace(inputs, attributes=arranged)
    if inputs.sounds:
        check_sound(store, (corpus,), "The model needs it.")
    for features in arranged:
        if np.isnan(features.values).all():
            raise FxError(f"No item of corpus {corpus!r} has {features.names[0]}, which the model needs.")
    listed = store.query("select corpus || '/' || item from items where complete order by item", corpus=corpus)
    keys = np.array(listed[0].to_pylist(), object)
    keys = keys[inputs.has(keys)]

    medians, progress = np.empty((len(keys), sum(target.width for target in card.targets))), Occasionally()
    for index, (key, row) in enumerate(zip(keys, inputs.attribute_rows(keys), strict=True)):
        given = {ATTRIBUTES: row[None]} if arranged else {}
        if sight := inputs.pixels or inputs.vectors:
            given[PIXELS if plan.finetuned else FEATURES] = sight.read(key, count)
        if sounds := inputs.sounds:
            given[SOUND] = audible(sounds.shelf[key] if key in sounds.shelf else sounds.read(key))[None]
        medians[index] = np.median(session.run(None, given)[0], axis=0)
        progress.say(f"{index + 1:,}/{len(keys):,} items")
    return keys, medians
