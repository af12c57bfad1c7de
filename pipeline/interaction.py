"""Keep the `interaction` table in step with the stored motion, distance and events."""

import itertools
from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa

from fx.extractors.columns import to_batch, to_numpy
from fx.extractors.interaction.extractor import Interaction
from fx.extractors.interaction.features import interaction_features
from fx.featurestore import Store
from fx.pipeline.files import text_hash
from fx.pipeline.recipes import Setup
from fx.schemas.interaction import EVENTS, INTERACTION
from fx.schemas.motion import DISTANCE, MOTION

_FRAMES_A_QUERY = 1_000_000
_SERIES = """
with chosen as (from items where corpus = $corpus and kind in ('video', 'rgbd') and item in (select unnest($items))),
moved as (
    select item, list(t order by frame) as times, list(coalesce(qom, 'nan') order by frame) as qom
    from motion semi join chosen using (corpus, item) group by item
), measured as (
    select item, list(distance_m order by frame) as depths from distance semi join chosen using (corpus, item)
    where source = 'depth' and distance_m is not null group by item
), acted as (select item, list(t) as onsets from events semi join chosen using (corpus, item) group by item)
select item, times, qom, depths, onsets
from chosen left join moved using (item) left join measured using (item) left join acted using (item)
"""


def derive_interaction(
    store: Store, corpus: str, setup: Setup, includes: Callable[[str], bool] = lambda _: True
) -> None:
    """Does nothing unless the feature is in the setup. `includes` picks the items."""
    if Interaction.name not in setup.kinds:
        return
    store.declare(corpus, setup.recipes(derived=True), replace=True)
    motion, *others, held = (store.contents(corpus, table.name) for table in (MOTION, DISTANCE, EVENTS, INTERACTION))
    marks = {item: text_hash(repr([mark, *(other.get(item) for other in others)])) for item, mark in motion.items()}
    stale = sorted(item for item, mark in marks.items() if held.get(item) != mark and includes(item))
    with store.writer(corpus, {}) as writer:
        for item, series in _series(store, corpus, stale) if stale else ():
            batches = []
            if series:
                values = interaction_features(**series, max_delay_s=setup.settings[Interaction.name].max_delay)
                columns = {"item": [item], **{name: np.array([value]) for name, value in values.items()}}
                batches.append(to_batch(INTERACTION, columns))
            writer.put(item, marks[item], {INTERACTION: batches})


def _series(store: Store, corpus: str, items: list[str]) -> Iterator[tuple[str, dict[str, np.ndarray]]]:
    """A still has none. Each query scans whole tables, so it takes as many items as memory allows."""
    counted = store.query("select item, coalesce(n_frames, 0) from items", corpus=corpus)
    frames = dict(zip(*counted.to_pydict().values(), strict=True))
    turns = dict(zip(items, np.cumsum([frames.get(item, 0) for item in items]) // _FRAMES_A_QUERY, strict=True))
    for _, group in itertools.groupby(items, turns.get):
        chosen = list(group)
        found = store.query(_SERIES, {"corpus": corpus, "items": chosen})
        places = {item: place for place, item in enumerate(found["item"].to_pylist())}
        for item in chosen:
            names = found.column_names[1:] if item in places else ()
            yield item, {name: _numbers(found[name][places[item]]) for name in names}


def _numbers(cell: pa.ListScalar) -> np.ndarray:
    return to_numpy(cell.values).astype(float) if cell.is_valid else np.zeros(0)
