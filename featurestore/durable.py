"""Writes that survive a power cut."""

import os
from collections.abc import Iterable
from pathlib import Path


def sync_file(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def sync_folder(folder: Path) -> None:
    """Make the folder's renames and deletions durable. Windows cannot open a folder, and journals them itself."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def write_atomically(path: Path, pieces: Iterable[str], *, aside: Path) -> None:
    """Give `path` the whole text or leave it as it was. `aside` is a free name on the same file system."""
    try:
        with aside.open("w", encoding="utf-8") as file:
            file.writelines(pieces)
        sync_file(aside)
        aside.replace(path)
    finally:
        aside.unlink(missing_ok=True)
    sync_folder(path.parent)
