"""Keep track of one long video while several workers read its passages."""

import math
import shutil
from pathlib import Path

from fx.extractors.extractor import Division
from fx.extractors.item import Extraction, Job
from fx.extractors.passages import Passage, Reading, divide, features_divided
from fx.extractors.windowing import RESTART_S
from fx.pipeline.messages import Step, Stitch, Survey, Undivided

# More passages even out the workers' loads, but each must first decode its way from a keyframe.
_PASSAGES_A_WORKER = 8


class SharedVideo:
    def __init__(self, survey: Survey, job: Job, workers: int, folder: Path) -> None:
        self.folder = folder
        """For the passages' results."""
        self._survey, self._workers = survey, workers
        self._lacks_undivided = bool(features_divided(job, Division.NONE))
        self._undivided: Extraction | None = None
        self._accepted: list[Reading] = []
        self._due = self._divide(0, seeks=survey.can_seek)
        self._unchecked: dict[Passage, Reading | None] = {}
        self._progress: dict[Passage, tuple[int, float]] = {}

    def first_steps(self) -> list[Step]:
        return [*[Undivided()] * self._lacks_undivided, *self._due]

    def needs(self, step: Step) -> bool:
        return not isinstance(step, Passage) or step in self._due

    def take_undivided(self, extraction: Extraction) -> list[Step]:
        self._undivided, self._lacks_undivided = extraction, False
        return self._last_steps()

    def take_reading(self, passage: Passage, reading: Reading | None) -> list[Step]:
        """The steps that follow from it. `reading` is None for a passage that failed after seeking."""
        self._unchecked[passage] = reading
        self.advance(passage, reading.n_frames if reading else 0, 1.0)
        while self._due and self._due[0] in self._unchecked:
            passage = self._due.pop(0)
            reading = self._unchecked.pop(passage)
            if not reading or (passage.seeks and self._accepted and reading.opening != self._accepted[-1].closing):
                self._progress = {done: so_far for done, so_far in self._progress.items() if done.first < passage.first}
                self._due = self._divide(passage.first, seeks=False)
                return list(self._due)
            self._accepted.append(reading)
            if not reading.closing:
                self._due = []
        return self._last_steps()

    def advance(self, passage: Passage, frames: int, position: float) -> None:
        """`position` is the share of the file that lies before the decoder."""
        start, stop = (min(1, stretch * RESTART_S / self._survey.seconds) for stretch in (passage.first, passage.stop))
        self._progress[passage] = frames, min(max(position, start), stop) - start

    def progress(self) -> tuple[int, float]:
        """The frames done, and their share of the video."""
        values = self._progress.values()
        return sum(frames for frames, _ in values), math.fsum(share for _, share in values)

    def discard(self) -> None:
        """Delete what the passages left. The final rows are files beside their folders, and go as they are stored."""
        for path in self.folder.iterdir():
            if path.is_dir():
                shutil.rmtree(path, ignore_errors=True)

    def _divide(self, first: int, *, seeks: bool) -> list[Passage]:
        return divide(self._survey.seconds, first, self._workers * (_PASSAGES_A_WORKER if seeks else 1), seeks=seeks)

    def _last_steps(self) -> list[Step]:
        if self._due or self._lacks_undivided:
            return []
        return [Stitch(self._survey.content, tuple(self._accepted), self._undivided)]
