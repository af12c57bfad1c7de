"""Where everything is, below a store's folder."""

from dataclasses import dataclass
from pathlib import Path

PRIVATE = "_fx"


def partition(table: str, corpus: str) -> str:
    """The folder of one corpus's rows in one table, relative to the store."""
    return f"{table}/corpus={corpus}"


@dataclass(frozen=True)
class Layout:
    root: Path

    @property
    def private(self) -> Path:
        """Holds all that is not a table, where no reader of a table looks."""
        return self.root / PRIVATE

    @property
    def catalog(self) -> Path:
        return self.private / "catalog.json"

    @property
    def journal(self) -> Path:
        return self.private / "journal.json"

    @property
    def lock(self) -> Path:
        return self.private / "lock"

    @property
    def workspaces(self) -> Path:
        return self.private / "work"

    def stamps(self, corpus: str) -> Path:
        return self.private / "stamps" / f"{corpus}.json"

    def set_aside(self, corpus: str | None = None) -> Path:
        """Where a repair keeps the files that it takes out of the tables."""
        return self.private / "set_aside" / ("" if corpus is None else f"corpus={corpus}")

    def relative(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()


def enclosing_store(path: Path) -> Path | None:
    """The store that `path` is or lies in, links followed."""
    path = path.resolve()
    return next((folder for folder in (path, *path.parents) if Layout(folder).catalog.is_file()), None)
