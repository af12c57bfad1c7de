"""The stored features of evenly spaced frames."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from fx.analysis.features.averaging import as_numbers
from fx.analysis.fusion.shelf import Shelf
from fx.featurestore import Store
from fx.featurestore.main_person import main_person_rows

_Frame = TypeVar("_Frame")


def evenly(frames: Sequence[_Frame], count: int) -> list[_Frame]:
    """The middle one of each of `count` equal parts, or all if there are fewer."""
    count = min(count, len(frames))
    return [frames[(2 * part + 1) * len(frames) // (2 * count)] for part in range(count)]


class Vectors:
    """Of at most `count` frames of each item. Where faces were embedded, the main person's."""

    def __init__(self, store: Store, corpora: tuple[str, ...], table: str, count: int) -> None:
        self.table, self.shelf = table, Shelf()
        self._frames: dict[str, list[int]] = {}
        schema = store.schemas([table])[table]
        self.width: int = schema.field("vector").type.list_size
        rows = f"(select corpus || '/' || item as key, frame, vector from ({main_person_rows(table, schema)}))"
        for corpus in corpora:
            listed = store.query(f"select key, list(frame order by frame) from {rows} group by key", corpus=corpus)
            wanted = {key: set(evenly(frames, count)) for key, frames in zip(*listed.to_pydict().values(), strict=True)}
            with store.stream(f"from {rows} where vector is not null", corpus=corpus) as reader:
                for batch in filter(len, reader):
                    places = zip(batch["key"].to_pylist(), batch["frame"].to_pylist(), strict=True)
                    for (key, frame), vector in zip(places, as_numbers(table, batch["vector"]), strict=True):
                        if frame in wanted.get(key, ()):
                            self.shelf[key, frame] = vector
                            self._frames.setdefault(key, []).append(frame)

    def frames(self, key: str, count: int) -> list[int]:
        return evenly(sorted(self._frames.get(key, ())), count)

    def frame(self, key: str, frame: int) -> np.ndarray:
        return self.shelf[key, frame]

    def read(self, key: str, count: int) -> np.ndarray:
        return np.stack([self.frame(key, frame) for frame in self.frames(key, count)])
