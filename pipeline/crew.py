"""Start workers and their engines on the hosts, and hear from them."""

import pickle
import queue
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

from fx.pipeline.child import Ended
from fx.pipeline.hosts import ENGINE, WORKER, Helper, Hosts, Placement
from fx.pipeline.messages import Assignment, EngineAddress, EngineOrders, Fatal, Ready, WorkerOrders
from fx.schemas.exceptions import FxError

_MOST_FAILURES = 3
"""For each seat of a host, how often a worker may fail to start; and how often its engine may end."""


@dataclass(eq=False)
class Member:
    """A worker or an engine."""

    host: int
    helper: Helper = field(init=False)
    is_ready: bool = False
    address: EngineAddress | None = None
    held: dict[int, Assignment] = field(default_factory=dict)
    """By number, in the order in which the worker takes them."""

    def send(self, message: Any) -> None:
        self.helper.send(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))


class Crew:
    def __init__(self, hosts: Hosts, placement: Placement, orders: WorkerOrders) -> None:
        self._hosts, self._placement, self._orders = hosts, placement, orders
        self._inbox: queue.SimpleQueue[tuple[Member, bytes | Ended]] = queue.SimpleQueue()
        self._engines: dict[int, Member] = {}
        self._false_starts: Counter[int] = Counter()
        self._engine_ends: Counter[int] = Counter()
        self.workers: list[Member] = []

    @property
    def seats(self) -> int:
        return sum(self._hosts.seats)

    def grow(self, wanted: int) -> None:
        """Start workers until there are this many, or no seat is free."""
        if wanted and not (self.workers or self._hosts.is_remote or self._placement.shares_engine):
            # It need not wait while the cores are counted.
            self.workers.append(self._start(0, WORKER, self._orders))
        if len(self.workers) >= min(wanted, self.seats):
            return
        taken = Counter(worker.host for worker in self.workers)
        free = sorted(
            (rank, host) for host, count in enumerate(self._hosts.seats) for rank in range(taken[host], count)
        )
        for _, host in free[: wanted - len(self.workers)]:
            if not self._placement.shares_engine:
                self.workers.append(self._start(host, WORKER, self._orders))
            elif host not in self._engines:
                orders = EngineOrders(self._placement.gpu, self._orders.models, self._orders.expected)
                self._engines[host] = self._start(host, ENGINE, orders)
            elif address := self._engines[host].address:
                self.workers.append(self._start(host, WORKER, replace(self._orders, engine=address)))

    def receive(self, timeout: float) -> tuple[Member, Any] | None:
        """The next message of a worker at work, if there is one in time. Raises what stops the run."""
        try:
            member, pickled = self._inbox.get(timeout=timeout)
        except queue.Empty:
            return None
        message = pickled if isinstance(pickled, Ended) else pickle.loads(pickled)
        if isinstance(message, Fatal):
            raise message.error
        if isinstance(message, EngineAddress):
            member.address = message
        elif isinstance(message, Ready):
            member.is_ready, self._false_starts[member.host] = True, 0
        elif member is self._engines.get(member.host):
            self._lose_engine(member, message)
        elif member in self.workers:
            if isinstance(message, Ended):
                self._lose_worker(member, message)
            return member, message
        return None

    def dismiss(self, worker: Member) -> None:
        """Kill it, and hear no more of it."""
        worker.helper.kill()
        self.workers.remove(worker)

    def _start(self, host: int, module: str, orders: Any) -> Member:
        member = Member(host)
        member.helper = self._hosts.start(host, module, lambda message: self._inbox.put((member, message)))
        member.send(orders)
        return member

    def _lose_worker(self, worker: Member, ended: Ended) -> None:
        self.workers.remove(worker)
        self._false_starts[worker.host] += not worker.is_ready
        if self._false_starts[worker.host] >= _MOST_FAILURES * self._hosts.seats[worker.host]:
            raise _failure("A worker could not start", ended)

    def _lose_engine(self, engine: Member, ended: Ended) -> None:
        del self._engines[engine.host]
        self._engine_ends[engine.host] += not (ended.with_host and engine.address)
        if self._engine_ends[engine.host] >= _MOST_FAILURES:
            raise _failure("The process that runs the networks keeps ending", ended)
        for worker in self.workers:
            if worker.host == engine.host:
                worker.helper.kill()


def _failure(what: str, ended: Ended) -> FxError:
    fix = "check that every node has this fx" if ended.with_host else "if memory ran out, lower --workers"
    return FxError(f"{what} ({ended.how}).\nFinished items are kept; {fix}.")
