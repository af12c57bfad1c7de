"""All that a fusion model is given about each item."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fx.analysis.features import Features, load_features
from fx.analysis.fusion.media import Files, Pixels, Sounds
from fx.analysis.fusion.shelf import shared
from fx.analysis.fusion.streams import Kind, Stream
from fx.analysis.fusion.vectors import Vectors
from fx.extractors.media.source import SAMPLE_RATE
from fx.featurestore import Store
from fx.schemas.exceptions import FxError

_SHORTEST_SOUND = SAMPLE_RATE // 4


@dataclass(frozen=True)
class Inputs:
    vectors: Vectors | None
    pixels: Pixels | None
    sounds: Sounds | None
    attributes: list[Features]

    @cached_property
    def widths(self) -> list[int]:
        return [len(features.names) for features in self.attributes]

    def has(self, keys: np.ndarray) -> np.ndarray:
        """An item needs the first of frames, sound and any attribute that the model takes. It may lack the others."""
        sights = [sight for sight in (self.vectors, self.pixels) if sight]
        if sights:
            return np.array([all(sight.frames(key, 1) for sight in sights) for key in keys], bool)
        if self.sounds:
            return self.sounds.has(keys)
        return np.any([features.has(keys) for features in self.attributes], axis=0)

    def attribute_rows(self, keys: np.ndarray) -> np.ndarray:
        """With NaN for what an item lacks."""
        rows = np.full((len(keys), sum(self.widths)), np.nan, "f4")
        for features, end in zip(self.attributes, np.cumsum(self.widths), strict=True):
            has = features.has(keys)
            rows[has, end - len(features.names) : end] = features.of(keys[has])
        return rows


def load_inputs(
    store: Store, corpora: tuple[str, ...], streams: Sequence[Stream], *, vectors: int, pixels: bool
) -> Inputs:
    """`vectors` is how many frames' features to keep of each item."""
    table = next((stream.specs[0] for stream in streams if stream.kind is Kind.FRAMES), None)
    sound = next((stream for stream in streams if stream.kind is Kind.SOUND), None)
    return Inputs(
        shared(Vectors, store, corpora, table, vectors) if table and vectors else None,
        shared(Pixels, shared(Files, store, corpora)) if pixels else None,
        shared(Sounds, shared(Files, store, corpora), sound.half) if sound else None,
        [shared(_attribute, store, corpora, stream.specs) for stream in streams if stream.kind is Kind.ATTRIBUTE],
    )


def check_sound(store: Store, corpora: tuple[str, ...], advice: str) -> None:
    if not shared(Files, store, corpora).has_sound:
        raise FxError(f"No file of corpus {corpora[0]!r} has sound. {advice}")


def audible(samples: np.ndarray, length: int = 0) -> np.ndarray:
    """Repeated up to `length`, or to the least that the network takes. No sound is silence."""
    return np.resize(samples, max(len(samples), length, _SHORTEST_SOUND)).astype("f4")


def _attribute(store: Store, corpora: tuple[str, ...], specs: tuple[str, ...]) -> Features:
    return load_features(store, corpora, list(specs))
