"""List a corpus's media files, and tell whether they have changed."""

import hashlib
import os
import stat
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import xxhash

from fx.extractors.media.kinds import MEDIA_SUFFIXES

# Left by operating systems and file servers. Names that start with a dot are passed over too.
_JUNK = frozenset({"thumbs.db", "desktop.ini", "__macosx", "@eadir", "$recycle.bin", "system volume information"})


@dataclass(frozen=True, slots=True)
class MediaFile:
    size: int
    stamp: str
    """Changes whenever the content may have. Only then is the file hashed again."""


@dataclass
class Listing:
    files: dict[str, MediaFile] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)
    """Media files, and folders (ending in /), with the reason."""
    unknown: Counter[str] = field(default_factory=Counter)
    """Other files, by suffix."""

    def has_vanished(self, item: str) -> bool:
        """False for what may only be out of reach."""
        if item in self.files or item in self.unreadable:
            return False
        return item.endswith("/") or not any(
            f"{folder.as_posix()}/" in self.unreadable for folder in Path(item).parents
        )


def list_folder(folder: Path, leave_out: Path) -> Listing:
    """Everything below the folder but `leave_out`. Links are followed, unless they lead back to a folder above."""
    listing = Listing()
    waiting = [("", folder, {os.path.realpath(leave_out), os.path.realpath(folder)})]
    while waiting:
        prefix, here, above = waiting.pop()
        try:
            entries = list(os.scandir(here))
        except OSError as error:
            if not prefix:
                raise
            listing.unreadable[_printable(prefix)] = f"the folder cannot be read: {error.strerror}"
            continue
        for entry in entries:
            if entry.name.startswith(".") or entry.name.lower() in _JUNK:
                continue
            if not os.path.isdir(entry):  # noqa: PTH112
                _add(listing, prefix + entry.name, entry.path)
            elif (real := os.path.realpath(entry)) not in above:
                waiting.append((f"{prefix}{entry.name}/", Path(entry), above | {real}))
    return listing


def list_file(folder: Path, item: str) -> Listing:
    listing = Listing()
    _add(listing, item, str(folder / item))
    return listing


def stamp_of(status: os.stat_result) -> str:
    # ctime gives away a replacement that kept size and mtime, as `cp -p` can.
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def content_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()


def _add(listing: Listing, item: str, path: str) -> None:
    suffix = os.path.splitext(item)[1].lower()  # noqa: PTH122 (pathlib would double the time of a rerun)
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError as error:
        if suffix in MEDIA_SUFFIXES:
            listing.unreadable[_printable(item)] = f"the file cannot be read: {error.strerror}"
        elif not suffix:
            # Most likely a link to a folder on a disk that is not mounted.
            listing.unreadable[f"{_printable(item)}/"] = f"the link leads nowhere: {error.strerror}"
        return
    if suffix not in MEDIA_SUFFIXES:
        listing.unknown[_printable(suffix)] += 1
    elif not stat.S_ISREG(status.st_mode):
        listing.unreadable[_printable(item)] = "not a regular file"
    elif _printable(item) != item:
        listing.unreadable[_printable(item)] = "the name is not valid UTF-8; rename it"
    else:
        listing.files[item] = MediaFile(status.st_size, stamp_of(status))


def _printable(name: str) -> str:
    return name.encode(errors="backslashreplace").decode()
