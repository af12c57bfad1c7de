"""Keep the `interaction` table in step with the stored motion, distance and events."""

import itertools
from collections.abc import Callable

import numpy as np

from fx.extractors.columns import to_batch
from fx.extractors.interaction.extractor import Interaction
from fx.extractors.interaction.features import interaction_features
from fx.featurestore import Store
from fx.pipeline.files import text_hash
from fx.pipeline.recipes import Setup
from fx.schemas.interaction import EVENTS, INTERACTION
from fx.schemas.motion import DISTANCE, MOTION

_ITEMS_A_QUERY = 200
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
    stale = iter(sorted(item for item, mark in marks.items() if held.get(item) != mark and includes(item)))
    with store.writer(corpus, {}) as writer:
        while items := list(itertools.islice(stale, _ITEMS_A_QUERY)):
            found = {
                row.pop("item"): row for row in store.query(_SERIES, {"corpus": corpus, "items": items}).to_pylist()
            }
            for item in items:
                batches = []
                if item in found:
                    series = {name: np.array(values or [], float) for name, values in found[item].items()}
                    values = interaction_features(**series, max_delay_s=setup.settings[Interaction.name].max_delay)
                    columns = {"item": [item], **{name: np.array([value]) for name, value in values.items()}}
                    batches.append(to_batch(INTERACTION, columns))
                writer.put(item, marks[item], {INTERACTION: batches})
