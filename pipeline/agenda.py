"""The work that remains, as assignments, and what follows from each answer."""

import itertools
import tempfile
from collections import deque
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from fx.extractors.item import Extraction
from fx.extractors.passages import Passage, Reading
from fx.pipeline.messages import Advance, Assignment, Outcome, ReadAgain, Result, Step, Survey, Whole
from fx.pipeline.plan import Task
from fx.pipeline.recipes import Setup
from fx.pipeline.sharing import SharedVideo
from fx.pipeline.tally import Tally

_LARGE_SHARE = 0.02


class Agenda:
    def __init__(self, tasks: list[Task], setup: Setup, workers: int, scratch: Path, tally: Tally) -> None:
        self._setup, self._scratch, self._tally = setup, scratch, tally
        self._workers = workers
        self._bytes_left = sum(task.file.size for task in tasks)
        self._tasks = deque(_ordered(tasks, _LARGE_SHARE * self._bytes_left / self._workers))
        self._begun: deque[Assignment] = deque()
        """These go first, so that few items are ever half done."""
        self._numbers = itertools.count()
        self._shared: dict[str, SharedVideo] = {}

    def __len__(self) -> int:
        """How many assignments wait for a worker."""
        return len(self._begun) + len(self._tasks)

    def take(self) -> Assignment | None:
        while self._begun:
            if self.needs(assignment := self._begun.popleft()):
                return assignment
        if not self._tasks:
            return None
        task = self._tasks.popleft()
        # Sharing costs a little, so it is for a file that would still be read when other workers have nothing left.
        may_divide = task.file.size * self._workers > self._bytes_left
        self._bytes_left -= task.file.size
        return Assignment(next(self._numbers), task, Whole(may_divide), self._scratch)

    def put_back(self, assignments: Iterable[Assignment]) -> None:
        self._begun.extendleft(reversed(list(assignments)))

    def needs(self, assignment: Assignment) -> bool:
        """False for a part of a video that has failed, or has been divided anew."""
        if assignment.scratch == self._scratch:
            return True
        video = self._shared.get(assignment.task.item)
        return video is not None and video.folder == assignment.scratch and video.needs(assignment.step)

    def advance(self, assignment: Assignment, advance: Advance) -> None:
        item, step = assignment.task.item, assignment.step
        if isinstance(step, Whole):
            self._tally.advance(item, advance.frames, advance.share)
        elif isinstance(step, Passage) and self.needs(assignment):
            self._shared[item].advance(step, advance.frames, advance.share)
            self._tally.advance(item, *self._shared[item].progress())

    def settle(self, assignment: Assignment, result: Result) -> Outcome | None:
        """The item's outcome, if this was its last step."""
        if not self.needs(assignment):
            return None
        task, step = assignment.task, assignment.step
        if isinstance(result, Survey):
            folder = Path(tempfile.mkdtemp(dir=self._scratch))
            self._shared[task.item] = SharedVideo(result, self._setup.job(task.features), self._workers, folder)
            self._follow(assignment, self._shared[task.item].first_steps())
        elif isinstance(result, Extraction):
            self._follow(assignment, self._shared[task.item].take_undivided(result))
        elif isinstance(step, Passage) and (isinstance(result, Reading) or step.seeks):
            reading = result if isinstance(result, Reading) else None
            self._follow(assignment, self._shared[task.item].take_reading(step, reading))
        else:
            if video := self._shared.pop(task.item, None):
                video.discard()
            if isinstance(result, ReadAgain):
                self._begun.appendleft(Assignment(next(self._numbers), task, Whole(False), self._scratch, True))
                return None
            assert isinstance(result, Outcome)
            return result
        return None

    def _follow(self, before: Assignment, steps: list[Step]) -> None:
        folder = self._shared[before.task.item].folder
        self._begun.extend(replace(before, number=next(self._numbers), step=step, scratch=folder) for step in steps)


def _ordered(tasks: list[Task], large: float) -> list[Task]:
    """By name, which keeps Parquet's statistics useful; but large files first, so that none is left to run alone."""
    return sorted(tasks, key=lambda task: (-task.file.size if task.file.size > large else 0, task.item))
