"""How far a run has got, and how it ended."""

import time
from dataclasses import dataclass, field

import pyarrow as pa

from fx.pipeline.messages import Advance, Outcome
from fx.pipeline.plan import Task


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
    errors: pa.Table
    """The `item` and `cause` of each failure."""
    frames: int
    seconds: float
    vanished: int
    """Items that keep their rows although their files are gone."""
    pruned: int
    unknown: dict[str, int] = field(default_factory=dict)
    """Files that are not media, by suffix."""

    @property
    def failed(self) -> int:
        return self.errors.num_rows


class Tally:
    """Counts what the workers report."""

    def __init__(self, tasks: list[Task]) -> None:
        self.done = self.frames = 0
        self.causes: dict[str, str] = {}
        self._sizes = {task.item: task.file.size + 1 for task in tasks}
        self._total_bytes = sum(self._sizes.values())
        self._items = self._bytes = 0
        self._under_way: dict[str, Advance] = {}
        self._started = time.monotonic()

    def count(self, message: Advance | Outcome) -> None:
        if isinstance(message, Advance):
            self._under_way[message.item] = message
            return
        self._under_way.pop(message.item, None)
        self._items += 1
        self._bytes += self._sizes[message.item]
        self.frames += (message.facts or {}).get("n_frames") or 0
        if message.cause:
            self.causes[message.item] = message.cause
        else:
            self.done += 1

    def progress(self) -> Progress:
        frames = self.frames + sum(advance.frames for advance in self._under_way.values())
        read = self._bytes + sum(advance.share * self._sizes[item] for item, advance in self._under_way.items())
        return Progress(
            self._items, len(self._sizes), frames, read / (self._total_bytes or 1), time.monotonic() - self._started
        )
