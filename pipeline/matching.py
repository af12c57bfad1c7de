"""Find the item that a name in a user's table means."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path, PurePosixPath

ITEM_COLUMNS = ("file", "filename", "file name", "item", "image", "video", "recording", "path", "id")


class ItemNames:
    """A name may leave out the suffix and the leading folders, and may differ in letter case."""

    def __init__(self, items: Collection[str], folder: Path) -> None:
        self._items, self._prefix = items, f"{folder.absolute().as_posix()}/"
        self._by_key: dict[str, list[str]] = defaultdict(list)
        for item in sorted(items):
            # A recording that is the corpus's whole folder goes by that folder's name.
            parts = PurePosixPath(_key(folder.name if item == "." else item)).parts
            tails = ["/".join(parts[start:]) for start in range(len(parts))]
            for key in {*tails, *(tail.rpartition(".")[0] for tail in tails)} - {""}:
                self._by_key[key].append(item)

    def matches(self, text: str) -> list[str]:
        """None, one, or if the name is ambiguous several."""
        name = text.replace("\\", "/").removeprefix(self._prefix).removeprefix("./").removesuffix("/")
        return [name] if name in self._items else self._by_key.get(_key(name), [])


def _key(name: str) -> str:
    # macOS stores accents apart from their letters, and spreadsheets do not.
    return unicodedata.normalize("NFC", name).casefold()
