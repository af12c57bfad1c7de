"""Hand assignments to workers, and decide what a worker's death or silence costs."""

import itertools
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from fx.pipeline.agenda import Agenda
from fx.pipeline.child import Ended
from fx.pipeline.crew import Crew, Member
from fx.pipeline.messages import Advance, Answer, Assignment, Outcome, Whole
from fx.schemas.exceptions import FxError

# Behind a file this small a worker holds further ones, so that it never waits for the parent.
_SMALL_FILE, _READ_AHEAD = 256 << 10, 8
_HEARTBEAT_S = 0.5
_SLOWEST_DISK = 5e6
"""Bytes a second. Hashing a file gives no sign of life."""
_LONGEST_START_S = 600
# An assignment fails at its first hang, second crash or fourth lost host.
_STRIKES, _HANG, _CRASH, _LOST_HOST = 4, 4, 2, 1


class _WakingClock:
    """Does not count time in which this process was stopped, or its machine asleep."""

    def __init__(self) -> None:
        self._last, self.now = time.monotonic(), 0.0

    def tick(self) -> None:
        before, self._last = self._last, time.monotonic()
        self.now += min(self._last - before, 2 * _HEARTBEAT_S)


class Pool:
    def __init__(self, crew: Crew, lanes: int, patience: float) -> None:
        self._crew, self._lanes, self._patience = crew, lanes, patience
        self._clock = _WakingClock()
        self._staffed = self._inspected = 0.0
        self._signs: dict[int, float] = {}
        """When each assignment in a worker's hands last moved on."""
        self._suspects: set[int] = set()
        self._strikes: Counter[int] = Counter()

    def await_first(self, wanted: int) -> None:
        """Return once every network has loaded where it is to run, or raise."""
        while not any(worker.is_ready for worker in self._crew.workers):
            self._crew.grow(wanted)
            self._crew.receive(_HEARTBEAT_S)
            self._clock.tick()
            self._check_staffed()

    def run(self, agenda: Agenda) -> Iterator[Outcome | None]:
        """One outcome a task, and None at least every moment between them."""
        while True:
            self._dispatch(agenda)
            held = [one for worker in self._crew.workers for one in worker.held.values()]
            if not agenda and not any(map(agenda.needs, held)):
                return
            self._crew.grow(len(agenda) + len(held))
            outcome = None
            match self._crew.receive(_HEARTBEAT_S):
                case worker, Answer(number, result):
                    outcome = agenda.settle(worker.held.pop(number), result)
                    self._signs.pop(number, None)
                    self._dispatch(agenda)
                case worker, Advance(number) as advance if number in worker.held:
                    self._signs[number] = self._clock.now
                    agenda.advance(worker.held[number], advance)
                case worker, Ended(how, with_host):
                    cause = f"the worker ended with {how}: a decoder crashed, or memory ran out"
                    lost = f"its worker was lost again and again ({how})"
                    outcome = self._bury(agenda, worker, *((lost, _LOST_HOST) if with_host else (cause, _CRASH)))
            yield outcome
            self._clock.tick()
            if self._clock.now - self._inspected >= _HEARTBEAT_S:
                self._inspected = self._clock.now
                self._check_staffed()
                for worker in list(filter(self._hangs, self._crew.workers)):
                    self._crew.dismiss(worker)
                    cause = f"reading it made no progress for {self._patience:g} s: a decoder hangs, or the disk does"
                    yield self._bury(agenda, worker, cause, _HANG)

    def _dispatch(self, agenda: Agenda) -> None:
        workers = self._crew.workers
        # The first worker to start must leave some for the others.
        share = (len(agenda) + sum(len(worker.held) for worker in workers)) / self._crew.seats
        while assignment := agenda.take():
            free = (worker for worker in workers if len(worker.held) < share and self._has_room(worker, assignment))
            if not (worker := min(free, key=lambda worker: len(worker.held), default=None)):
                agenda.put_back([assignment])
                return
            worker.held[assignment.number] = assignment
            worker.send(replace(assignment, has_spare_core=share < 1))

    def _has_room(self, worker: Member, assignment: Assignment) -> bool:
        held = worker.held
        if not worker.is_ready or len(held) >= self._lanes + _READ_AHEAD:
            return False
        if held and (assignment.number in self._suspects or not self._suspects.isdisjoint(held)):
            return False
        return len(held) < self._lanes or all(map(_is_quick, (assignment, *held.values())))

    def _hangs(self, worker: Member) -> bool:
        now = self._clock.now
        return any(
            now - self._signs.setdefault(one.number, now) > self._patience + one.task.file.size / _SLOWEST_DISK
            for one in itertools.islice(worker.held.values(), self._lanes)
        )

    def _check_staffed(self) -> None:
        if any(worker.is_ready for worker in self._crew.workers):
            self._staffed = self._clock.now
        elif self._clock.now - self._staffed > _LONGEST_START_S:
            raise FxError(
                f"No worker has started in {_LONGEST_START_S // 60} minutes. Finished items are kept.\n"
                "On Ray, see whether `ray status` shows free resources."
            )

    def _bury(self, agenda: Agenda, worker: Member, cause: str, strikes: int) -> Outcome | None:
        """An assignment is blamed only if it was alone in the worker's hands; otherwise each is tried again alone."""
        held = list(worker.held.values())
        for number in worker.held:
            self._signs.pop(number, None)
        in_hand = held[: self._lanes]
        if len(in_hand) == 1:
            self._strikes[held[0].number] += strikes
        else:
            self._suspects.update(one.number for one in in_hand)
        failed = held.pop(0) if held and self._strikes[held[0].number] >= _STRIKES else None
        agenda.put_back(held)
        return agenda.settle(failed, Outcome(failed.task.item, cause)) if failed else None


def _is_quick(assignment: Assignment) -> bool:
    return isinstance(assignment.step, Whole) and assignment.task.file.size < _SMALL_FILE
