"""The process that owns the GPU, and the workers' line to it.

Each clip being read waits for one answer at a time. Whatever requests have gathered while the GPU was busy, from all
clips of all workers, become its next batches.
"""

import contextlib
import os
import pickle
import queue
import secrets
import threading
from collections.abc import Callable
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Connection, Listener

import numpy as np

from fx.extractors.models.engine import Engine, Request
from fx.extractors.models.model import Model
from fx.extractors.models.sessions import NetworkError
from fx.pipeline.child import connect_to_parent
from fx.pipeline.messages import EngineAddress, EngineOrders, Fatal
from fx.schemas.exceptions import FxError

_BACKLOG = 1024


class RemoteEngine:
    """Stands in for an `Engine`."""

    def __init__(self, engine: EngineAddress) -> None:
        self._line = Client(engine.address, authkey=engine.key)
        self._turn = threading.Lock()

    def __call__(self, model: Model, pictures: np.ndarray) -> list[np.ndarray]:
        try:
            with self._turn:
                self._line.send((model, pictures))
                answer = self._line.recv()
        except (EOFError, OSError):
            os._exit(1)  # The pool starts another engine, with workers of its own.
        if isinstance(answer, NetworkError):
            raise answer
        return answer


def serve(engine: Engine, announce: Callable[[EngineAddress], None]) -> None:
    """Answer requests for ever, on a local socket that only holders of the key can use."""
    key = secrets.token_bytes()
    listener = Listener(authkey=key, backlog=_BACKLOG)
    waiting: queue.SimpleQueue[tuple[Connection, Request]] = queue.SimpleQueue()

    def listen(line: Connection) -> None:
        with contextlib.suppress(EOFError, OSError):
            while True:
                waiting.put((line, line.recv()))

    def accept() -> None:
        while True:
            with contextlib.suppress(AuthenticationError, EOFError, ConnectionError):
                threading.Thread(target=listen, args=(listener.accept(),), daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
    announce(EngineAddress(str(listener.address), key))
    while True:
        lines, requests = zip(waiting.get(), *(waiting.get() for _ in range(waiting.qsize())), strict=True)
        try:
            answers: list = engine.answer(requests)
        except NetworkError as error:
            answers = [error] * len(lines)
        for line, answer in zip(lines, answers, strict=True):
            with contextlib.suppress(OSError):  # That worker has died, and the pool deals with it.
                line.send(answer)


def main() -> None:
    messages, send = connect_to_parent()
    orders: EngineOrders = pickle.loads(messages.get())
    try:
        if orders.expected:
            orders.expected.check()
        engine = Engine.on(orders.gpu, orders.models)
    except FxError as error:
        send(Fatal(error))
    else:
        serve(engine, send)
