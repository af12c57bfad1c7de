"""Temporary folders inside the store, each kept alive by a lock that dies with its process."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from fx.featurestore.journal import settled
from fx.featurestore.layout import Layout


@contextmanager
def workspace(layout: Layout) -> Iterator[Path]:
    """A new folder on the tables' file system, so that files can be renamed and linked between the two."""
    layout.workspaces.mkdir(exist_ok=True)
    _sweep(layout)
    folder = layout.workspaces / secrets.token_hex(8)
    # Locked before it exists, so that no sweep finds it unowned.
    with _owning(layout, folder):
        folder.mkdir()
        yield folder


def _sweep(layout: Layout) -> None:
    for folder in layout.workspaces.iterdir():
        if folder.is_dir():
            with suppress(Timeout, PermissionError), _owning(layout, folder):
                pass


@contextmanager
def _owning(layout: Layout, folder: Path) -> Iterator[None]:
    """Hold a folder's lock, and delete both afterwards. Raises `Timeout` if its owner is alive."""
    lock_path = folder.with_suffix(".lock")
    with FileLock(lock_path, timeout=0, thread_local=False):
        try:
            yield
        finally:
            # An unfinished commit may need parts that are staged here. If it cannot be finished, they stay.
            with suppress(OSError):
                if layout.journal.exists():
                    with settled(layout):
                        pass
                shutil.rmtree(folder, ignore_errors=True)
                lock_path.unlink(missing_ok=True)
