"""Count what the workers report."""

import time

from fx.pipeline.messages import Outcome
from fx.pipeline.plan import Task
from fx.pipeline.report import Progress


class Tally:
    def __init__(self, tasks: list[Task]) -> None:
        self.done = self.frames = self.workers = 0
        self.causes: dict[str, str] = {}
        self._sizes = {task.item: task.file.size + 1 for task in tasks}
        self._total_bytes = sum(self._sizes.values())
        self._items = self._bytes = 0
        self._under_way: dict[str, tuple[int, float]] = {}
        self._started = time.monotonic()

    def advance(self, item: str, frames: int, share: float) -> None:
        self._under_way[item] = max(self._under_way.get(item, (0, 0.0)), (frames, share))

    def count(self, outcome: Outcome) -> None:
        self._under_way.pop(outcome.item, None)
        self._items += 1
        self._bytes += self._sizes[outcome.item]
        self.frames += (outcome.facts or {}).get("n_frames") or 0
        if outcome.cause:
            self.causes[outcome.item] = outcome.cause
        else:
            self.done += 1

    def progress(self) -> Progress:
        frames = self.frames + sum(frames for frames, _ in self._under_way.values())
        read = self._bytes + sum(share * self._sizes[item] for item, (_, share) in self._under_way.items())
        return Progress(
            self._items, len(self._sizes), frames, read / (self._total_bytes or 1), time.monotonic() - self._started
        )
