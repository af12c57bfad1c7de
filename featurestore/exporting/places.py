"""Where an export goes. Nothing that exists is written over, and a failed export leaves nothing."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import IO, Protocol

from fx.featurestore.destinations import new_file, new_folder

Folder = Callable[[str], AbstractContextManager[IO[bytes]]]
"""Opens a new file below it by its relative name, for writing and for reading back."""


class Place(Protocol):
    @property
    def address(self) -> Path | str:
        """As it may be shown: without credentials."""

    def file(self) -> AbstractContextManager[IO[bytes]]: ...

    def folder(self) -> AbstractContextManager[Folder]: ...


class LocalPlace:
    def __init__(self, path: Path) -> None:
        self.address = path

    def file(self) -> AbstractContextManager[IO[bytes]]:
        return new_file(self.address)

    @contextmanager
    def folder(self) -> Iterator[Folder]:
        with new_folder(self.address) as root:

            def create(name: str) -> IO[bytes]:
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                return (root / name).open("xb+")

            yield create
