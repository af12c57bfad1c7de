"""How far a run has got, and how it ended."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass(frozen=True)
class Progress:
    items: int
    total_items: int
    frames: int
    share: float
    """Of the bytes to be read, from 0 to 1."""
    seconds: float

    @property
    def frames_per_second(self) -> float:
        return self.frames / self.seconds if self.seconds else 0.0

    @property
    def seconds_left(self) -> float | None:
        return self.seconds * (1 - self.share) / self.share if self.share else None


@dataclass(frozen=True)
class Report:
    corpus: str
    done: int
    skipped: int
    """Items that were up to date."""
    errors: "pa.Table"
    """The `item` and `cause` of each failure."""
    frames: int
    seconds: float
    vanished: int
    """Items that keep their rows although their files are gone."""
    pruned: int
    unknown: dict[str, int] = field(default_factory=dict)
    """Files that are not media, by suffix."""
    elsewhere: int = 0
    """Files that belong to other shards."""

    @property
    def failed(self) -> int:
        return self.errors.num_rows
