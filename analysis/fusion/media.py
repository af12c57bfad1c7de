"""The waveform and the pixels, which the store does not hold, from the corpus's own files."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fx.analysis.fusion.progress import Occasionally
from fx.analysis.fusion.shelf import Shelf
from fx.analysis.fusion.vectors import evenly
from fx.extractors.media.hashing import file_hash
from fx.extractors.media.source import SAMPLE_RATE, MediaError
from fx.extractors.media.video import VideoFile
from fx.featurestore import Store
from fx.schemas.exceptions import FxError

# Of a longer recording, this many evenly spaced excerpts are heard.
_EXCERPTS, _EXCERPT_S = 12, 5


class _Item(NamedTuple):
    kind: str
    hash: str
    duration: float | None
    n_frames: int | None


class Files:
    """By `corpus/item`. A file is used only if it is still the one that was extracted."""

    def __init__(self, store: Store, corpora: tuple[str, ...]) -> None:
        self._folders = {corpus: store.corpus(corpus).folder for corpus in corpora}
        self._checked: set[str] = set()
        query = f"select corpus || '/' || item, {', '.join(_Item._fields)} from items where complete order by item"
        self.items = {
            key: _Item(*facts)
            for corpus in corpora
            for key, *facts in zip(*store.query(query, corpus=corpus).to_pydict().values(), strict=True)
        }

    def may_sound(self, key: str) -> bool:
        return key in self.items and self.items[key].kind in ("video", "audio")

    @cached_property
    def has_sound(self) -> bool:
        """Whether any file has a sound track. A missing file is an error only if no other has one."""
        keys = sorted(filter(self.may_sound, self.items), key=lambda key: not self._place(key).is_file())
        return any(_has_sound(self._present(key)) for key in keys)

    def path(self, key: str) -> Path:
        path = self._present(key)
        if key not in self._checked:
            if file_hash(path) != self.items[key].hash:
                corpus = key.partition("/")[0]
                raise FxError(f"{path} has changed since it was extracted. Run `fx extract --corpus {corpus}`.")
            self._checked.add(key)
        return path

    def _place(self, key: str) -> Path:
        corpus, _, item = key.partition("/")
        return self._folders[corpus] / item

    def _present(self, key: str) -> Path:
        if not (path := self._place(key)).is_file():
            corpus = key.partition("/")[0]
            raise FxError(
                f"{path} is missing, and a fusion model takes sound, and pixels to fine-tune, from the files.\n"
                f"Run `fx corpus move {corpus} PATH`, or train with --features that leave out audio."
            )
        return path


def _has_sound(path: Path) -> bool:
    try:
        return VideoFile(path).has_sound()
    except MediaError as error:
        raise FxError(f"{path} cannot be read: {error}. Run `fx extract` again.") from None


class Sounds:
    """Each item's waveform at 16 kHz, or that of one half."""

    def __init__(self, files: Files, half: int | None) -> None:
        self._files, self._half, self.shelf = files, half, Shelf()

    def has(self, keys: Iterable[str]) -> np.ndarray:
        progress, found = Occasionally(), []
        for key in keys:
            found.append(len(self.kept(key)) > 0)
            progress.say(f"Read the sound of {len(found):,} items")
        return np.array(found, bool)

    def kept(self, key: str) -> np.ndarray:
        if key not in self.shelf:
            self.shelf[key] = self.read(key)
        return self.shelf[key]

    def read(self, key: str) -> np.ndarray:
        """Empty for an item without sound. Half precision keeps 11 bits of each sample, however quiet."""
        parts, heard = [np.empty(0, np.float16)], 0
        if not self._files.may_sound(key):
            return parts[0]
        stretches = self._stretches(round((self._files.items[key].duration or 0) * SAMPLE_RATE))

        def hear(samples: np.ndarray) -> None:
            nonlocal heard
            for start, end in stretches:
                if start < heard + len(samples) and heard < end:
                    parts.append(samples[max(0, start - heard) : end - heard].clip(-1, 1).astype(np.float16))
            heard += len(samples)

        VideoFile(self._files.path(key)).listen(hear)
        return np.concatenate(parts)

    def _stretches(self, total: int) -> list[tuple[int, int]]:
        start, end = (0, total) if self._half is None else (self._half * total // 2, (self._half + 1) * total // 2)
        length = _EXCERPT_S * SAMPLE_RATE
        if end - start <= _EXCERPTS * length:
            return [(start, end)]
        return [(at, at + length) for at in np.linspace(start, end - length, _EXCERPTS, dtype=int).tolist()]


class Pixels:
    """Frames as ResNet-50 saw them for `embeddings_resnet50`: (3, 224, 224), 8-bit RGB."""

    def __init__(self, files: Files) -> None:
        self._files, self.shelf = files, Shelf()

    def frames(self, key: str, count: int) -> list[int]:
        item = self._files.items.get(key)
        return evenly(range(item.n_frames or 0), count) if item and item.kind in ("image", "video") else []

    def keep(self, keys: Iterable[str], count: int) -> None:
        progress = Occasionally()
        for done, key in enumerate(keys, 1):
            frames = self.frames(key, count)
            if any((key, frame) not in self.shelf for frame in frames):
                for frame, pixels in zip(frames, self.read(key, count), strict=True):
                    self.shelf[key, frame] = pixels
            progress.say(f"Read the frames of {done:,} items")

    def frame(self, key: str, frame: int) -> np.ndarray:
        return self.shelf[key, frame]

    def read(self, key: str, count: int) -> np.ndarray:
        from fx.extractors.embeddings.extractors import central_square as central_square
        from fx.extractors.media.open import open_media
        from fx.extractors.media.picture import planar_batch

        wanted, pictures = set(self.frames(key, count)), open_media(self._files.path(key)).frames()
        return planar_batch([central_square(picture) for at, (_, picture) in enumerate(pictures) if at in wanted])
