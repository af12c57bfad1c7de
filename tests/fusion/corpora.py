"""Simulated corpora of clips, whose labels can be made to depend on any stream."""

import wave
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fx.featurestore import Store
from fx.pipeline.files import content_hash
from fx.schemas.embeddings import EMBEDDINGS_RESNET50
from fx.schemas.faces import FACES
from fx.schemas.predictions import ATTRIBUTES, EMOTION_CLASSES, EMOTIONS
from fx.schemas.records import ITEMS
from fx.schemas.table import PER_FACE, Table, column
from tests.analysis.simulated import put_labels, put_rows

RATE = 16_000
ATTRACTIVENESS = Table("attractiveness", "face", (*PER_FACE, column("attractiveness", pa.float32(), "From 1 to 5.")))
ETHNICITY = Table(
    "ethnicity",
    "face",
    (
        *PER_FACE,
        *(column(f"race_{name}", pa.float32(), "", range="0 to 1") for name in "ab"),
        column("race", pa.string(), "", range="a, b"),
    ),
)


class Clips(NamedTuple):
    """What is true of each clip. `smiles` has whether it is happy in each half; `look` moves its frames' vectors."""

    store: Store
    corpus: str
    items: list[str]
    look: np.ndarray
    smiles: np.ndarray
    age: np.ndarray
    is_female: np.ndarray
    is_b: np.ndarray
    beauty: np.ndarray

    def label(self, **labels):
        subjects = [f"s{index // 2}" for index in range(len(self.items))]
        put_labels(self.store, self.corpus, self.items, {"subject": subjects, **labels})


def clips(count, frames=4, *, corpus="sim", seed=0, store=None, visual=True):
    """Two clips a subject, without media. In each frame a sad, old bystander stands by."""
    random, store = np.random.default_rng(seed), store or Store()
    folder = store.path.with_name(corpus)
    folder.mkdir()
    store.add_corpus(corpus, folder)
    items = [f"{index:04d}.mp4" for index in range(count)]
    facts = {"kind": "video" if frames > 1 else "image", "n_frames": frames, "duration": frames / 2, "complete": True}
    put_rows(store, corpus, ITEMS, items, {name: [fact] * count for name, fact in facts.items()} | {"hash": items})

    def of_subject(values):
        return np.repeat(values, 2)[:count]

    age, beauty = of_subject(random.uniform(15, 70, count)), of_subject(random.uniform(1.1, 4.9, count))
    is_female, is_b = of_subject(random.random(count) < 0.5), of_subject(random.random(count) < 0.3)
    look, smiles = random.normal(size=count), random.random((count, 2)) < 0.5
    owner, frame = np.divmod(np.arange(count * frames), frames)
    if visual:
        mixing = np.random.default_rng(0).normal(size=(24, 2048))
        hidden = np.column_stack([2 * look, random.normal(size=(count, 23))])[owner]
        vectors = (hidden + 0.3 * random.normal(size=hidden.shape)) @ mixing
        keys = {"frame": frame, "t": frame / 2}
        put_rows(store, corpus, EMBEDDINGS_RESNET50, [items[at] for at in owner], keys | {"vector": vectors})

    owner, frame, is_main = np.repeat(owner, 2), np.repeat(frame, 2), np.tile([False, True], len(owner))
    shown = np.where(is_main, np.where(smiles[owner, 2 * frame // frames], "happiness", "neutral"), "sadness")
    sure = random.uniform(0.55, 0.99, len(owner))
    tables = {
        FACES: {"is_main": is_main},
        EMOTIONS: {name: np.where(shown == name, sure, (1 - sure) / 6) for name in EMOTION_CLASSES},
        ATTRIBUTES: {"age": np.where(is_main, age[owner], 90), "p_female": 0.1 + 0.8 * is_female[owner]},
        ATTRACTIVENESS: {"attractiveness": np.where(is_main, beauty[owner], 1)},
        ETHNICITY: {"race_a": 1.0 - is_b[owner], "race_b": 1.0 * is_b[owner], "race": np.where(is_b[owner], "b", "a")},
    }
    keys = {"frame": frame, "t": frame / 2, "track": is_main.astype(int)}
    for table, columns in tables.items():
        put_rows(store, corpus, table, [items[at] for at in owner], keys | columns)
    return Clips(store, corpus, items, look, smiles, age, is_female, is_b, beauty)


def tones(pitches, seconds=0.5, *, corpus="tones"):
    """WAV files, each with a row of `pitches` one after the other, in noise. Returns the store and the items."""
    random, store, folder = np.random.default_rng(0), Store(), Path(corpus)
    folder.mkdir()
    store.add_corpus(corpus, folder)
    items = [f"{index:04d}.wav" for index in range(len(pitches))]
    for item, own in zip(items, pitches, strict=True):
        times = np.arange(round(seconds * RATE)) / RATE
        samples = 0.3 * np.sin(2 * np.pi * np.repeat(own, len(times) // len(own)) * times)
        with wave.open(str(folder / item), "wb") as file:
            file.setparams((1, 2, RATE, 0, "NONE", ""))
            file.writeframes((32767 * (samples + 0.02 * random.normal(size=len(times)))).astype("<i2").tobytes())
    facts = {
        name: [fact] * len(items) for name, fact in {"kind": "audio", "duration": seconds, "complete": True}.items()
    }
    put_rows(store, corpus, ITEMS, items, facts | {"hash": [content_hash(folder, item, None) for item in items]})
    return store, items
