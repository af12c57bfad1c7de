"""What the names in a user's table stand for: items, subjects or raters, even after Excel or R has changed them."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from fx.extractors.media.kinds import MEDIA_SUFFIXES
from fx.pipeline.matching import ItemNames, name_key
from fx.schemas.exceptions import UsageError

_Lookup = Callable[[str], list[str]]
_WHOLE_NUMBER = re.compile(r"(\d+)(?:\.0)?")


@dataclass(frozen=True)
class Matches:
    found: dict[str, list[str]]
    """What each name could mean. Names that mean nothing are left out."""
    liberty: str = ""
    """How the names had to be changed, as it would follow "matched"."""


class Names:
    """The ids of subjects or raters."""

    def __init__(self, ids: Collection[str]) -> None:
        self._ids = ids

    @cached_property
    def _by_key(self) -> Mapping[str, list[str]]:
        return _grouped((name_key(each), each) for each in sorted(self._ids))

    def match(self, names: Collection[str]) -> Matches:
        """A liberty is taken with all of a table's names or with none, and only if it then matches more of them."""
        best = Matches({name: found for name in names if (found := self._plain(name))})
        if len(best.found) < len(names):
            for liberty, lookup in self._liberties(names, bool(best.found)):
                more = {name: found for name in names if (found := self._plain(name) or lookup(name))}
                if len(more) > len(best.found):
                    best = Matches(more, liberty)
        return best

    def _plain(self, name: str) -> list[str]:
        return [name] if name in self._ids else self._by_key.get(name_key(name), [])

    def _liberties(self, names: Collection[str], some_match: bool) -> Iterator[tuple[str, _Lookup]]:
        # A table that has kept a leading zero anywhere means 1 where it says 1.
        if not any(re.fullmatch(r"[Xx]?0\d+", name) for name in names):
            yield "with leading zeros, as 1 for 001", lambda name: self._by_number.get(_number(name), [])
        yield "", lambda name: self._by_r_name.get(name_key(name), [])

    @cached_property
    def _by_number(self) -> Mapping[str, list[str]]:
        return _grouped((_number(key), each) for key in self._by_key if key.isdigit() for each in self._by_key[key])

    @cached_property
    def _by_r_name(self) -> Mapping[str, list[str]]:
        return _grouped((_r_name(key), each) for key, ids in self._by_key.items() for each in ids)


class FileNames(Names):
    """The paths, names and stems of items."""

    def __init__(self, items: Collection[str], folder: Path) -> None:
        super().__init__(items)
        self._names = ItemNames(items, folder)

    @cached_property
    def _by_key(self) -> Mapping[str, list[str]]:
        return self._names.by_key

    def _plain(self, name: str) -> list[str]:
        return self._names.matches(name)

    def _liberties(self, names: Collection[str], some_match: bool) -> Iterator[tuple[str, _Lookup]]:
        yield from super()._liberties(names, some_match)
        if some_match:
            return
        yield "without their suffixes", lambda name: self._plain(_stem(name))
        paths = [name.replace("\\", "/") for name in names if "/" in name or "\\" in name]
        shared = os.path.commonprefix(paths)  # noqa: RUF071 (it is cut at a slash below)
        for end in (at + 1 for at, char in enumerate(shared) if char == "/"):
            yield f"without {shared[:end]}", self._below(shared[:end])

    def _below(self, folder: str) -> _Lookup:
        return lambda name: self._plain(name.replace("\\", "/").removeprefix(folder))


def subjects_by_pattern(items: Collection[str], pattern: str) -> dict[str, str]:
    """Each item's subject, from its file name or, if the pattern fits no name, from its path."""
    try:
        compiled = re.compile(pattern)
    except re.error as error:
        raise UsageError(f"--id-pattern is not a regular expression: {error}. An example is '^(\\d+)_'.") from None
    group = next((name for name in ("subject", "id") if name in compiled.groupindex), min(compiled.groups, 1))
    for texts in ([item.rpartition("/")[2] for item in items], items):
        matches = zip(items, map(compiled.search, texts), strict=True)
        if subjects := {item: match[group] for item, match in matches if match and match[group]}:
            return subjects
    raise UsageError(f"--id-pattern {pattern} fits no file's name, such as {min(items)!r}.")


def has_media_suffix(name: str) -> bool:
    return f".{name.rpartition('.')[2].lower()}" in MEDIA_SUFFIXES and "." in name


def _stem(name: str) -> str:
    return name.rpartition(".")[0] if has_media_suffix(name) else name


def _number(name: str) -> str:
    match = _WHOLE_NUMBER.fullmatch(name.removeprefix("X"))
    return match[1].lstrip("0") or "0" if match else ""


def _r_name(key: str) -> str:
    """As R's make.names writes a column's title."""
    return re.sub(r"[^\w.]", ".", key if key[:1].isalpha() else f"x{key}")


def _grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = defaultdict(list)
    for key, member in pairs:
        if member not in groups[key][-1:]:
            groups[key].append(member)
    return groups
