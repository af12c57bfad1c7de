"""The item to be shown, and its media, provided that they are still what was measured."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from fx.extractors.media.open import open_item
from fx.extractors.media.recordings import Recording
from fx.extractors.media.rgbd_settings import RGBD, RgbdSettings
from fx.extractors.media.source import Source
from fx.extractors.settings import build_settings
from fx.featurestore import Store
from fx.featurestore.catalog import Recipe
from fx.featurestore.sql import literal
from fx.pipeline.files import content_hash, list_folder
from fx.pipeline.matching import ItemNames
from fx.schemas.exceptions import FxError, UsageError
from fx.schemas.records import ERRORS, ITEMS

_LISTED = 4


class Media:
    """A corpus's files."""

    def __init__(self, store: Store, corpus: str) -> None:
        self.store, self.corpus = store, corpus
        self.folder = store.corpus(corpus).folder
        self.recipes: dict[str, Recipe] = store.recipes(corpus)

    @property
    def fps(self) -> float | None:
        return next((recipe["fps"] for recipe in self.recipes.values() if "fps" in recipe), None)

    def open(self, item: str, kind: str, digest: str) -> Source:
        try:
            recording = self._recordings.get(item) if kind == RGBD else None
            is_same = (kind != RGBD or recording) and content_hash(self.folder, item, recording) == digest
        except FileNotFoundError:
            raise FxError(
                f"{item!r} is no longer in {self.folder}.\n"
                f"Mount the disk, or run `fx corpus move {self.corpus} NEW_FOLDER`."
            ) from None
        if not is_same:
            raise FxError(
                f"{item!r} has changed since it was measured, so the stored rows would not fit its frames.\n"
                f"Run `fx extract --corpus {self.corpus}` first."
            )
        settings = build_settings(RGBD, RgbdSettings, self.recipes[ITEMS.name].get("settings", {}))
        return open_item(self.folder, item, recording, settings)

    def check_destination(self, path: Path) -> None:
        """A picture or a clip may be written into the corpus's folder, but not over its media."""
        if not path.exists():
            return
        target, names = path.resolve(), self.items()
        if target.is_relative_to(self.folder):
            names.update(member for recording in self._recordings.values() for member in recording.members)
        alike = (name for name in names if name.rpartition("/")[2] in (path.name, target.name))
        if any((self.folder / name).resolve() == target for name in alike):
            raise UsageError(f"{path} is one of the files of corpus {self.corpus}. Choose another name.")

    def items(self) -> set[str]:
        """Also those that failed."""
        return {item for table in (ITEMS, ERRORS) for item in self.store.contents(self.corpus, table.name)}

    @cached_property
    def _recordings(self) -> dict[str, Recording]:
        files = list_folder(self.folder, leave_out=self.store.path).files
        return {item: file.recording for item, file in files.items() if file.recording}


@dataclass(frozen=True)
class Subject:
    media: Media
    item: str
    kind: str
    width: int | None
    height: int | None
    duration: float | None
    n_frames: int | None
    complete: bool
    hash: str

    @classmethod
    def named(cls, media: Media, name: str) -> "Subject":
        item = _find(media, name)
        columns = "item, kind, width, height, duration, n_frames, complete, hash"
        rows = media.store.query(f"select {columns} from items where item = {literal(item)}", corpus=media.corpus)
        if not rows:
            causes = media.store.query(f"select cause from errors where item = {literal(item)}", corpus=media.corpus)
            raise FxError(f"Nothing is stored for {item!r}, which failed: {causes[0][0]}.")
        return cls(media, **rows.to_pylist()[0])

    @property
    def is_timed(self) -> bool:
        return self.duration is not None and self.kind != "image"

    def has(self, table: str) -> bool:
        return table in self.media.recipes

    def rows(self, table: str) -> str:
        """A subquery with the item's own rows."""
        return f"(select * exclude (corpus, item) from {table} where item = {literal(self.item)})"

    def query(self, sql: str) -> list[dict[str, Any]]:
        return self.media.store.query(sql, corpus=self.media.corpus).to_pylist()

    def open(self) -> Source:
        return self.media.open(self.item, self.kind, self.hash)


def _find(media: Media, name: str) -> str:
    items = media.items()
    if name in items:
        return name
    if not items:
        raise FxError(f"Corpus {media.corpus} has nothing to show yet. Run `fx extract --corpus {media.corpus}`.")
    found = ItemNames(items, media.folder).matches(name)
    if len(found) == 1:
        return found[0]
    if found:
        raise UsageError(f"{name!r} could mean {len(found)} items: {_some(found)}. Give more of its path.")
    alike = [item for item in items if name.casefold() in item.casefold()]
    raise UsageError(f"Corpus {media.corpus} has no item {name!r}. It has {_some(sorted(alike or items))}.")


def _some(items: list[str]) -> str:
    return ", ".join(map(repr, items[:_LISTED])) + f" and {len(items) - _LISTED:,} more" * (len(items) > _LISTED)
