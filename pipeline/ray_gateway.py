"""The helper process that speaks to Ray. Each host is an actor, which starts the same helpers as this machine would."""

import contextlib
import os
import pickle
import queue
import tempfile
import threading
from collections.abc import Callable
from types import ModuleType
from typing import Any, TypeVar

from fx.pipeline.child import Child, Ended, connect_to_parent
from fx.pipeline.cluster import KILL, LEAVE, SEND, START, Command
from fx.pipeline.ray_connection import confined_ray, connect, last_line, seats
from fx.schemas.exceptions import FxError

Letter = tuple[int, bytes | Ended]
"""A helper's number, and its message."""
Entry = TypeVar("Entry")


class Relay:
    """The actor. Decoders run in its children, so a crash or a hang is dealt with as it is on one machine."""

    def __init__(self) -> None:
        self._children: dict[int, Child] = {}
        self._letters: queue.SimpleQueue[Letter] = queue.SimpleQueue()

    def obey(self, commands: list[Command]) -> None:
        for verb, number, detail in commands:
            if verb == START:
                self._start(number, detail)
            elif verb == SEND:
                self._children[number].send(detail)
            elif verb == KILL:
                self._children[number].kill()

    def collect(self) -> list[Letter]:
        return _all_waiting(self._letters)

    def _start(self, number: int, module: str) -> None:
        self._children[number] = Child(module)
        self._children[number].listen(lambda message: self._letters.put((number, message)))


class _Line:
    """To one actor, for as long as it lives."""

    def __init__(self, ray: ModuleType, actor: Any, send: Callable[[Letter], None]) -> None:
        self._ray, self._actor, self._send = ray, actor, send
        self._commands: queue.SimpleQueue[Command] = queue.SimpleQueue()
        self._living: set[int] = set()
        self._lock = threading.Lock()
        self._is_lost = False
        for work in self._speak, self._listen:
            threading.Thread(target=self._until_lost, args=(work,), daemon=True).start()

    def take(self, command: Command) -> bool:
        """False if the actor is gone."""
        verb, number, _ = command
        with self._lock:
            if verb == START and not self._is_lost:
                self._living.add(number)
            if number in self._living:
                self._commands.put(command)
            return not self._is_lost

    def _speak(self) -> None:
        # One call at a time keeps the commands in order.
        self._ray.get(self._actor.obey.remote(_all_waiting(self._commands)))

    def _listen(self) -> None:
        for number, message in self._ray.get(self._actor.collect.remote()):
            with self._lock:
                if number in self._living:
                    self._send((number, message))
                if isinstance(message, Ended):
                    self._living.discard(number)

    def _until_lost(self, work: Callable[[], None]) -> None:
        try:
            while True:
                work()
        except Exception as error:
            with self._lock:
                self._is_lost = True
                while self._living:
                    self._send((self._living.pop(), Ended(last_line(error)[:200], with_host=True)))
            if self._ray.is_initialized():
                self._ray.kill(self._actor)


def main() -> None:
    # Killed outright, a local cluster would leave its agents running for a minute.
    messages, send = connect_to_parent(farewell=LEAVE)
    os.setsid()  # Nor should a signal to the whole job end it before the parent has.
    # Ray writes warnings and stack dumps there, and its failures reach the user as messages.
    for descriptor in 1, 2:
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    address, workers, gpu = pickle.loads(messages.get())
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="fx-ray-", ignore_cleanup_errors=True))
        try:
            ray = confined_ray()
            stack.callback(ray.shutdown)
            connect(ray, address, workers, gpu, folder)
            counts = seats([node["Resources"] for node in ray.nodes() if node["Alive"]], workers, gpu)
        except FxError as error:
            send(error)
        else:
            send(counts)
            _serve(ray, counts, gpu, messages, send)
    os._exit(0)


def _serve(
    ray: ModuleType, counts: list[int], gpu: bool, messages: queue.SimpleQueue[bytes], send: Callable[[Letter], None]
) -> None:
    relay = ray.remote(num_gpus=int(gpu), max_concurrency=2, scheduling_strategy="SPREAD")(Relay)
    lines: dict[int, _Line] = {}
    while (message := pickle.loads(messages.get())) != LEAVE:
        host, command = message
        while not (host in lines and lines[host].take(command)) and command[0] == START:
            lines[host] = _Line(ray, relay.options(num_cpus=counts[host]).remote(), send)


def _all_waiting(entries: queue.SimpleQueue[Entry]) -> list[Entry]:
    """At least one."""
    return [entries.get(), *(entries.get() for _ in range(entries.qsize()))]
