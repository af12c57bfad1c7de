"""Atomic changes to a store, and consistent looks at it.

A commit is the next catalog, with the parts to delete and to publish listed in it. Writing that as the journal
decides the commit; whoever holds the lock next can finish it. The last step renames the journal to be the catalog.
"""

import errno
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from filelock import FileLock

from fx.featurestore.catalog import Catalog, load_catalog
from fx.featurestore.durable import sync_file, sync_folder, write_atomically
from fx.featurestore.layout import PRIVATE, Layout, partition
from fx.schemas.exceptions import FxError

Result = TypeVar("Result")

_FOUND_IN_EMPTY_FOLDERS = frozenset({PRIVATE, ".DS_Store", "Thumbs.db", "desktop.ini", "lost+found"})
_CANNOT_WRITE = frozenset({errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOSPC, errno.EDQUOT})
_MAX_LOOKS = 100


class State:
    """A store as one commit leaves it, whether or not that commit's renames have all happened."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        try:
            self.catalog, self.unfinished = load_catalog(layout.journal), True
        except FileNotFoundError:
            self.catalog, self.unfinished = load_catalog(layout.catalog), False

    def parts(self, table: str, corpus: str) -> list[Path]:
        """The files that hold a corpus's rows of a table, oldest first."""
        folder = self.layout.root / partition(table, corpus)
        found: dict[str, Path] = {}
        with suppress(FileNotFoundError):
            found = {path.name: path for path in folder.iterdir() if path.suffix == ".parquet" and path.name[0] != "."}
        if self.unfinished:
            self._foresee(folder, found)
        return [found[name] for name in sorted(found)]

    def _foresee(self, folder: Path, found: dict[str, Path]) -> None:
        root = self.layout.root
        for old in map(root.joinpath, self.catalog.removed):
            if old.parent == folder:
                found.pop(old.name, None)
        for name, staged in self.catalog.added.items():
            new = root / name
            if new.parent == folder:
                found[new.name] = root / staged if (root / staged).exists() else new


class Change(State):
    """The store under its lock. Edit `catalog`, name parts to add and remove, then `commit`."""

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout)
        self.catalog.commit += 1
        self.catalog.removed, self.catalog.added = [], {}

    def add(self, table: str, corpus: str, staged: Path) -> None:
        self.catalog.added[f"{partition(table, corpus)}/{staged.stem}.parquet"] = self.layout.relative(staged)

    def remove(self, *parts: Path) -> None:
        self.catalog.removed.extend(map(self.layout.relative, parts))

    def commit(self) -> None:
        layout = self.layout
        staged = [layout.root / name for name in self.catalog.added.values()]
        for path in staged:
            sync_file(path)
        for folder in {path.parent for path in staged}:
            sync_folder(folder)
        write_atomically(layout.journal, [self.catalog.to_json()], aside=layout.journal.with_suffix(".tmp"))
        _finish(layout, self.catalog)

    def is_decided(self) -> bool:
        """Whether the commit will stand, even if `commit` was cut short."""
        return State(self.layout).catalog.commit == self.catalog.commit


def create(layout: Layout) -> None:
    """Make the store if there is none. A folder that holds other things is never taken over."""
    # Listed first: tables appear only after the catalog, so another process's new store is never taken for clutter.
    names = {path.name for path in layout.root.iterdir()} if layout.root.is_dir() else set()
    if layout.catalog.is_file():
        return
    if names - _FOUND_IN_EMPTY_FOLDERS or layout.root.is_file():
        raise FxError(f"{layout.root} is neither an fx store nor an empty folder. Give --store a new or empty folder.")
    layout.private.mkdir(parents=True, exist_ok=True)
    with _lock(layout):
        if not layout.catalog.is_file():
            write_atomically(layout.catalog, [Catalog().to_json()], aside=layout.catalog.with_suffix(".tmp"))
            sync_folder(layout.root)


@contextmanager
def changing(layout: Layout) -> Iterator[Change]:
    _check_exists(layout)
    with settled(layout):
        yield Change(layout)


@contextmanager
def settled(layout: Layout) -> Iterator[None]:
    """Hold the lock, having finished any commit that was cut short."""
    with _lock(layout):
        if layout.journal.exists():
            _finish(layout, load_catalog(layout.journal))
        yield


def read(layout: Layout, look: Callable[[State], Result]) -> Result:
    """What `look` makes of one commit's state. It is called again if another commit gets in its way.

    The first try takes no lock, so readers and writers seldom wait for each other.
    """
    _check_exists(layout)
    for attempt in range(_MAX_LOOKS):
        with ExitStack() as held:
            if attempt or layout.journal.exists():
                with unless_read_only():
                    held.enter_context(settled(layout))
            state = State(layout)
            try:
                result = look(state)
            except FileNotFoundError:
                if not state.unfinished and _is_current(state):
                    raise
            else:
                if _is_current(state):
                    return result
    raise FxError(f"The store at {layout.root} kept changing while it was read. Try again.")


@contextmanager
def unless_read_only() -> Iterator[None]:
    """Skip the rest of the block if it turns out that the store cannot be written to."""
    try:
        yield
    except OSError as error:
        if error.errno not in _CANNOT_WRITE:
            raise


def _is_current(state: State) -> bool:
    return State(state.layout).catalog.commit == state.catalog.commit


def _check_exists(layout: Layout) -> None:
    if not layout.catalog.is_file():
        raise FxError(f"There is no fx store at {layout.root}. Make one with `fx extract PATH`, or give --store.")


def _lock(layout: Layout) -> FileLock:
    return FileLock(layout.lock, poll_interval=0.01)


def _finish(layout: Layout, catalog: Catalog) -> None:
    """Every step can be repeated. Old parts go before new ones come, so that no reader meets an item twice."""
    removed = [layout.root / name for name in catalog.removed]
    for path in removed:
        path.unlink(missing_ok=True)
    thinned = {path.parent for path in removed if path.parent.exists()}
    for folder in thinned:
        sync_folder(folder)

    added = {layout.root / name: layout.root / staged for name, staged in catalog.added.items()}
    for path, staged in added.items():
        # If someone deleted it after a crash, its items count as missing and are computed again.
        if staged.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            staged.rename(path)
    for folder in {folder for path in added if path.exists() for folder in path.parents[:3]}:
        sync_folder(folder)

    for folder in thinned:
        with suppress(OSError):  # Only empty folders go.
            folder.rmdir()
            folder.parent.rmdir()
    layout.journal.replace(layout.catalog)
    sync_folder(layout.private)
