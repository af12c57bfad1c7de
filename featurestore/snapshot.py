"""One commit's files, kept readable while later commits delete them. No lock is held meanwhile."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from fx.featurestore.catalog import Catalog
from fx.featurestore.codebook import table_names
from fx.featurestore.journal import State, read, unless_read_only
from fx.featurestore.layout import Layout
from fx.featurestore.views import view_names, with_sources
from fx.featurestore.workspace import workspace

_DESCRIPTORS = Path("/dev/fd")


@dataclass(frozen=True)
class Snapshot:
    catalog: Catalog
    corpus: str | None
    files: dict[str, dict[str, list[Path]]]
    """By table, then corpus. A corpus that has nothing in a table is left out."""
    origins: dict[Path, Path]
    """The part that each file stands for."""
    views: list[str]
    """Those that are wanted. Their sources are among the files."""

    @property
    def corpora(self) -> list[str]:
        return sorted(self.catalog.corpora) if self.corpus is None else [self.corpus]


@contextmanager
def snapshot(layout: Layout, wanted: Callable[[str], bool], corpus: str | None = None) -> Iterator[Snapshot]:
    """Pin the tables whose names are `wanted`, in one corpus or all."""
    read(layout, lambda state: corpus is None or state.catalog.corpus(corpus))
    with ExitStack() as held:
        links = None
        with unless_read_only():
            links = held.enter_context(workspace(layout))
        pins: dict[Path, Path] = {}

        def look(state: State) -> Snapshot:
            files: dict[str, dict[str, list[Path]]] = {}
            for table in filter(with_sources(wanted, state.catalog, corpus), table_names(state.catalog)):
                files[table] = {}
                for name in sorted(state.catalog.corpora) if corpus is None else [corpus]:
                    for part in state.parts(table, name):
                        if part not in pins:
                            pins[part] = _pin(part, links and links / str(len(pins)), held)
                        files[table].setdefault(name, []).append(pins[part])
            views = list(filter(wanted, view_names(state.catalog)))
            return Snapshot(state.catalog, corpus, files, {pin: part for part, pin in pins.items()}, views)

        yield read(layout, look)


def _pin(part: Path, link: Path | None, held: ExitStack) -> Path:
    """A path that outlives the part's own: a hard link, or where none can be made an open descriptor."""
    if link is not None:
        with suppress(OSError):
            link.hardlink_to(part)
            return link
    if not _DESCRIPTORS.is_dir():
        return part
    _allow_many_open_files()
    descriptor = os.open(part, os.O_RDONLY)
    held.callback(os.close, descriptor)
    return _DESCRIPTORS / str(descriptor)


def _allow_many_open_files() -> None:
    """The usual soft limits, 256 and 1,024, are fewer than a large store's parts."""
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    ample = 10_240 if hard == resource.RLIM_INFINITY else hard
    if 0 <= soft < ample:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (ample, hard))
