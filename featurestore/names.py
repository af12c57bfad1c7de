"""Which names a corpus and a table may have. Both become folder names, which other tools then read."""

import re
import unicodedata
import zlib
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from fx.schemas.exceptions import UsageError

_MAX_LENGTH = 64
_CORPUS_NAME = re.compile(rf"[A-Za-z][A-Za-z0-9_.-]{{0,{_MAX_LENGTH - 1}}}(?<!\.)")
_TABLE_NAME = re.compile(rf"[a-z][a-z0-9_]{{0,{_MAX_LENGTH - 1}}}")
# Hive readers guess a partition's type, and take these for a date, a number, a truth value or NULL.
_NOT_READ_AS_TEXT = frozenset({"epoch", "false", "inf", "infinity", "nan", "null", "true"})


class DistinctNames:
    """Hands out columns' names that differ by more than case, by numbering those that repeat."""

    def __init__(self, taken: Iterable[str] = (), wanted: Iterable[str] = ()) -> None:
        """A numbered name never takes the place of one that is `wanted` later."""
        self._taken = {name.lower() for name in taken}
        self._wanted = {name.lower() for name in wanted}

    def take(self, name: str) -> str:
        if name.lower() in self._taken:
            numbered = (f"{name}_{number}" for number in count(1))
            name = next(new for new in numbered if new.lower() not in self._taken and new.lower() not in self._wanted)
        self._taken.add(name.lower())
        return name


def check_corpus_name(name: str) -> None:
    if not _CORPUS_NAME.fullmatch(name):
        raise UsageError(
            f"{name!r} cannot name a corpus. Start with a letter and go on with letters, digits, '_', '-' or '.', "
            f"up to {_MAX_LENGTH} in all, as in {_valid_name_like(name)!r}."
        )
    if name.lower() in _NOT_READ_AS_TEXT:
        raise UsageError(
            f"{name!r} cannot name a corpus, because Parquet readers would not take it for text. "
            f"Try {_valid_name_like(name)!r}."
        )


def check_table_name(name: str) -> None:
    if not _TABLE_NAME.fullmatch(name):
        raise UsageError(f"{name!r} cannot name a table. Start with a letter, and use only a-z, 0-9 and '_'.")


def corpus_name_for(folder: Path) -> str:
    """A valid corpus name that resembles the folder's: `My clips` gives `My_clips`, `2024` gives `corpus_2024`."""
    named = folder.resolve() if folder.name in ("", "..") else folder
    return _valid_name_like(named.name)


def _valid_name_like(text: str) -> str:
    unaccented = "".join(char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char))
    name = re.sub(r"[^A-Za-z0-9_.-]+", "_", unaccented).strip("_.-")
    if not name:
        # Keeps two folders apart whose names are in another script.
        name = f"{zlib.crc32(unaccented.encode(errors='replace')):08x}"
        return f"corpus_{name}"
    if not name[0].isalpha() or name.lower() in _NOT_READ_AS_TEXT:
        name = f"corpus_{name}"
    return name[:_MAX_LENGTH].rstrip(".")
