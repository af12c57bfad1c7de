"""List a corpus's media files, and tell whether they have changed."""

import os
import stat
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import xxhash

from fx.extractors.media.hashing import file_hash
from fx.extractors.media.kinds import MEDIA_SUFFIXES, VIDEO_SUFFIXES
from fx.extractors.media.recordings import LIST_NAMES, Recording, find_recordings

# Left by operating systems and file servers. Names that start with a dot are passed over too.
_JUNK = frozenset({"thumbs.db", "desktop.ini", "__macosx", "@eadir", "$recycle.bin", "system volume information"})


@dataclass(frozen=True, slots=True)
class MediaFile:
    size: int
    stamp: str
    """Changes whenever the content may have. Only then is the file hashed again."""
    recording: Recording | None = None
    """Set if the item is an RGB-D recording, which has several files."""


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
            # The entry knows its own type, which spares asking the disk about each file twice.
            if not (os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()):  # noqa: PTH112
                _add(listing, prefix + entry.name, entry.path)
            elif (real := os.path.realpath(entry)) not in above:
                waiting.append((f"{prefix}{entry.name}/", Path(entry), above | {real}))
    _gather_recordings(listing, folder)
    return listing


def list_file(folder: Path, item: str) -> Listing:
    """One file, or the recording of which it is the colour video."""
    listing, prefix = Listing(), item[: item.rfind("/") + 1]
    for name in {item, *(prefix + path.name for path in (folder / prefix).glob("[!.]*[dD][eE][pP][tT][hH]*"))}:
        if name == item or Path(name).suffix.lower() in VIDEO_SUFFIXES:
            _add(listing, name, str(folder / name))
    _gather_recordings(listing, folder)
    keep = {item}.intersection
    return Listing(
        {name: listing.files[name] for name in keep(listing.files)},
        {name: listing.unreadable[name] for name in keep(listing.unreadable)},
    )


def current_stamp(folder: Path, item: str, recording: Recording | None) -> str:
    return _joined([_stamp((folder / name).stat()) for name in _members(item, recording)])


def content_hash(folder: Path, item: str, recording: Recording | None) -> str:
    """A recording's also covers its files' names, which set their order."""
    hashes = [file_hash(folder / name) for name in _members(item, recording)]
    return _joined([*hashes, *(Path(name).name for name in recording.members)]) if recording else hashes[0]


def text_hash(text: str) -> str:
    return xxhash.xxh3_128_hexdigest(text.encode())


def _members(item: str, recording: Recording | None) -> tuple[str, ...]:
    return recording.members if recording else (item,)


def _stamp(status: os.stat_result) -> str:
    # ctime gives away a replacement that kept size and mtime, as `cp -p` can.
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def _joined(marks: Sequence[str]) -> str:
    return marks[0] if len(marks) == 1 else text_hash("/".join(marks))


def _is_list(item: str) -> bool:
    return item.rpartition("/")[2].lower() in LIST_NAMES


def _gather_recordings(listing: Listing, folder: Path) -> None:
    for item, recording in find_recordings(folder, listing.files).items():
        members = [listing.files.pop(name) for name in recording.members]
        stamp = _joined([member.stamp for member in members])
        listing.files[item] = MediaFile(sum(member.size for member in members), stamp, recording)
    for name in [name for name in listing.files if _is_list(name)]:
        del listing.files[name]
        listing.unknown[".txt"] += 1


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
    if suffix not in MEDIA_SUFFIXES and not _is_list(item):
        listing.unknown[_printable(suffix)] += 1
    elif not stat.S_ISREG(status.st_mode):
        listing.unreadable[_printable(item)] = "not a regular file"
    elif _printable(item) != item:
        listing.unreadable[_printable(item)] = "the name is not valid UTF-8; rename it"
    else:
        listing.files[item] = MediaFile(status.st_size, _stamp(status))


def _printable(name: str) -> str:
    return name.encode(errors="backslashreplace").decode()
