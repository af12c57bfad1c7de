"""Rewriting one corpus's parts of one table: taking items out, and merging."""

from collections.abc import Callable, Mapping, Set
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from fx.featurestore.journal import Change, State
from fx.featurestore.merging import fullness, next_merge
from fx.featurestore.parts import PartBuilder, read_ledger, staging_part

if TYPE_CHECKING:
    import numpy as np


class Partition:
    """Remembers eight bytes for each item, so that a commit need not read every footer again."""

    def __init__(self, table: str, corpus: str, staging: Path) -> None:
        self._table, self._corpus, self._staging = table, corpus, staging
        self._hashes: dict[Path, np.ndarray] = {}

    def new_part(self, state: State) -> AbstractContextManager[PartBuilder]:
        recipe = state.catalog.corpus(self._corpus).recipes.get(self._table)
        return staging_part(self._staging, state.catalog.schema(self._table), recipe)

    def remove_items(self, change: Change, items: Set[str]) -> None:
        self._catch_up(change)
        if not self._hashes:
            return
        wanted = _sorted_hashes(items)
        for part, hashes in self._hashes.items():
            if (hashes.take(hashes.searchsorted(wanted), mode="clip") == wanted).any():
                self.remove_from(change, part, items)

    def remove_from(self, change: Change, part: Path, items: Set[str]) -> None:
        if any(entry.item not in items for entry in read_ledger(part)):
            self._rewrite(change, [part], without=items)
        else:
            change.remove(part)

    def merge_some(self, change: Change, choose: Callable[[Mapping[Path, float]], list[Path]] = next_merge) -> bool:
        """Add one merge to the change, if one is due."""
        self._catch_up(change)
        parts = choose({part: fullness(part.stat().st_size, len(held)) for part, held in self._hashes.items()})
        if parts:
            self._rewrite(change, parts)
        return bool(parts)

    def _rewrite(self, change: Change, parts: list[Path], without: Set[str] = frozenset()) -> None:
        with self.new_part(change) as builder:
            for part in parts:
                builder.copy(part, without=without)
        change.remove(*parts)
        change.add(self._table, self._corpus, builder.path)

    def _catch_up(self, state: State) -> None:
        known = self._hashes
        self._hashes = {
            part: known[part] if part in known else _sorted_hashes({entry.item for entry in read_ledger(part)})
            for part in state.parts(self._table, self._corpus)
        }


def _sorted_hashes(items: Set[str]) -> "np.ndarray":
    import numpy as np

    return np.sort(np.fromiter(map(hash, items), np.int64, len(items)))
