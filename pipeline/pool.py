"""Hand tasks to worker processes, and replace those that die."""

import contextlib
import queue
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fx.extractors.models.model import Model
from fx.pipeline.child import Child, Ended, Inbox
from fx.pipeline.messages import Advance, Assignment, EngineOrders, Fatal, Outcome, Ready, WorkerOrders
from fx.pipeline.plan import Task
from fx.pipeline.recipes import Setup
from fx.schemas.exceptions import FxError

_GPU_LANES = 8
# Behind a file this small a worker holds further ones, so that it never waits for the parent.
_SMALL_FILE, _READ_AHEAD = 256 << 10, 8
_HEARTBEAT_S = 0.5


@dataclass(frozen=True)
class Placement:
    """Where the work runs."""

    workers: int
    lanes: int = 1
    """Items that each worker reads at once, so that one decodes while the others wait for the shared engine."""
    shares_engine: bool = False
    gpu: int | None = None

    @classmethod
    def on_gpu(cls, workers: int) -> "Placement":
        return cls(workers, _GPU_LANES, shares_engine=True, gpu=0)


@dataclass
class _Load:
    tasks: dict[str, Task] = field(default_factory=dict)
    """In the order in which the worker takes them."""
    is_ready: bool = False


class Pool:
    """Entering it loads every network where it is to run, or raises."""

    def __init__(self, folder: Path, setup: Setup, models: set[Model], placement: Placement) -> None:
        self._folder, self._setup, self._models, self._placement = folder, setup, models, placement
        self._inbox: Inbox = queue.Queue()
        self._loads: dict[Child, _Load] = {}
        self._children = contextlib.ExitStack()
        self._waiting: deque[Task] = deque()
        self._suspects: set[str] = set()

    def __enter__(self) -> "Pool":
        with contextlib.ExitStack() as on_failure:
            on_failure.enter_context(self._children)
            address = None
            if self._placement.shares_engine:
                self._start("fx.pipeline.shared_engine", EngineOrders(self._placement.gpu, self._models))
                _, address = self._receive(None)
            self._orders = WorkerOrders(self._folder, self._setup, self._models, self._placement.lanes, address)
            for _ in range(self._placement.workers):
                self._start_worker()
            while not any(load.is_ready for load in self._loads.values()):
                self._receive(None)
            on_failure.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._children.close()

    def run(self, tasks: Iterable[Task], scratch: Path) -> Iterator[Advance | Outcome | None]:
        """One outcome a task, with advances between them, and None whenever all has been quiet for a moment."""
        self._waiting.extend(tasks)
        while self._waiting or any(load.tasks for load in self._loads.values()):
            self._dispatch(scratch)
            try:
                child, message = self._receive(_HEARTBEAT_S)
            except queue.Empty:
                yield None
                continue
            if isinstance(message, Ended):
                yield from self._bury(child, message.how)
            elif isinstance(message, Outcome):
                del self._loads[child].tasks[message.item]
                self._dispatch(scratch)
                yield message
            elif isinstance(message, Advance):
                yield message

    def _start(self, module: str, orders: Any) -> Child:
        child = Child(module, self._inbox)
        self._children.callback(child.stop)
        child.send(orders)
        return child

    def _start_worker(self) -> None:
        self._loads[self._start("fx.pipeline.worker", self._orders)] = _Load()

    def _receive(self, timeout: float | None) -> tuple[Child, Any]:
        child, message = self._inbox.get(timeout=timeout)
        load = self._loads.get(child)
        if isinstance(message, Fatal):
            raise message.error
        if isinstance(message, Ended) and not (load and load.is_ready):
            what = "A worker could not start" if load else "The process that runs the networks has ended"
            raise FxError(f"{what} ({message.how}). Finished items are kept; if memory ran out, lower --workers.")
        if isinstance(message, Ready):
            self._loads[child].is_ready = True
        return child, message

    def _dispatch(self, scratch: Path) -> None:
        while self._waiting:
            child, load = min(self._loads.items(), key=lambda pair: len(pair[1].tasks))
            if not self._has_room(load, self._waiting[0]):
                return
            task = self._waiting.popleft()
            load.tasks[task.item] = task
            child.send(Assignment(task, scratch))

    def _has_room(self, load: _Load, task: Task) -> bool:
        if load.tasks and (task.item in self._suspects or not self._suspects.isdisjoint(load.tasks)):
            return False
        reads_ahead = all(held.file.size < _SMALL_FILE for held in (task, *load.tasks.values()))
        return len(load.tasks) < self._placement.lanes + reads_ahead * _READ_AHEAD

    def _bury(self, child: Child, how: str) -> Iterator[Outcome]:
        """An item is blamed only if it was alone in the worker's hands; otherwise each is tried again alone."""
        tasks = list(self._loads.pop(child).tasks.values())
        in_hand = tasks[: self._placement.lanes]
        if len(in_hand) == 1:
            yield Outcome(tasks.pop(0).item, f"the worker ended with {how}: a decoder crashed, or memory ran out")
        else:
            self._suspects.update(task.item for task in in_hand)
        self._waiting.extendleft(reversed(tasks))
        self._start_worker()
