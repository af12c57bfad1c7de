"""Find the item that a name in a user's table means."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

ITEM_COLUMNS = ("file", "filename", "file name", "item", "image", "video", "recording", "path", "id")


class ItemNames:
    """A name may leave out the suffix and the leading folders, and may differ in letter case."""

    def __init__(self, items: Collection[str], folder: Path) -> None:
        self._items, self._folder = items, folder.absolute()
        self.by_key: dict[str, list[str]] = defaultdict(list)
        """The items that go by each `name_key`."""
        for item in sorted(items):
            for name in self._names(name_key(self._folder.name if item == "." else item)):
                self.by_key[name].append(item)

    def matches(self, text: str) -> list[str]:
        """None, one, or if the name is ambiguous several."""
        name = text.replace("\\", "/").removeprefix(f"{self._folder.as_posix()}/").removeprefix("./").removesuffix("/")
        if name in self._items:
            return [name]
        # A path may start above the corpus's folder, perhaps on another machine.
        below = f"/{name}".partition(f"/{self._folder.name}/")[2]
        found = self.by_key.get(name_key(name)) or (self.matches(below) if below else [])
        same_case = [item for item in found if name in self._names(item)] if len(found) > 1 else []
        return same_case or found

    @staticmethod
    def _names(path: str) -> set[str]:
        parts = path.split("/")
        tails = ["/".join(parts[start:]) for start in range(len(parts))]
        return {*tails, *(tail.rpartition(".")[0] for tail in tails if "." in parts[-1])} - {""}


def name_key(name: str) -> str:
    # macOS stores accents apart from their letters, and spreadsheets do not.
    return unicodedata.normalize("NFC", name).casefold()
