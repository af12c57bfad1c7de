"""Where workers run: what the pool needs of any such place, and this machine as one."""

import contextlib
import os
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from fx.pipeline.child import Child, Deliver

WORKER, ENGINE = "fx.pipeline.worker", "fx.pipeline.shared_engine"
_GPU_LANES = 8


@dataclass(frozen=True)
class Placement:
    """How the workers of one host run the networks."""

    lanes: int = 1
    """Items that each worker reads at once, so that one decodes while the others wait for the shared engine."""
    shares_engine: bool = False
    gpu: int | None = None

    @classmethod
    def of(cls, *, gpu: bool) -> "Placement":
        return cls(_GPU_LANES, shares_engine=True, gpu=0) if gpu else cls()


class Helper(Protocol):
    def send(self, message: bytes) -> None: ...

    def kill(self) -> None: ...


class Hosts(Protocol):
    is_remote: bool

    @property
    def seats(self) -> list[int]:
        """How many workers each host has room for. Those of one host can share an engine."""

    def start(self, host: int, module: str, deliver: Deliver) -> Helper: ...

    def close(self) -> None:
        """End every helper. It can be called again."""


# By thread, because a child dies with the thread that started it.
_spares: dict[int, Child] = {}


@contextlib.contextmanager
def head_start() -> Iterator[None]:
    """Start a worker for the next run on this machine. It loads its libraries while this process loads and plans."""
    if threading.get_ident() not in _spares and (os.cpu_count() or 1) > 1:
        _spares[threading.get_ident()] = Child(WORKER)
    try:
        yield
    finally:
        if spare := _take_spare():
            spare.listen(lambda _: None)
            spare.kill()
            spare.wait()


def _take_spare() -> Child | None:
    return _spares.pop(threading.get_ident(), None)


class ThisMachine:
    is_remote = False

    def __init__(self, workers: int | None) -> None:
        self._workers = workers
        self._children: list[Child] = []

    @cached_property
    def seats(self) -> list[int]:
        return [self._workers or usable_cores()]

    def start(self, host: int, module: str, deliver: Deliver) -> Child:
        child = (module == WORKER and _take_spare()) or Child(module)
        self._children.append(child)
        child.listen(deliver)
        return child

    def close(self) -> None:
        for child in self._children:
            child.kill()
        while self._children:
            self._children.pop().wait()


def usable_cores() -> int:
    import joblib  # It knows of containers' and schedulers' limits.

    return joblib.cpu_count()
