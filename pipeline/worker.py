"""A worker process: decodes items and runs their extractors."""

import os
import pickle
import sys
import threading
import time
import warnings
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any

import numpy as np

from fx.extractors.models.engine import Engine
from fx.extractors.models.model import Infer, Model
from fx.extractors.models.sessions import runtime
from fx.pipeline.child import connect_to_parent
from fx.pipeline.messages import Advance, Answer, Fatal, Ready, WorkerOrders
from fx.pipeline.shared_engine import RemoteEngine
from fx.pipeline.steps import Attempt
from fx.schemas.exceptions import FxError

_PULSE_S = 0.25


class _Lane:
    """Works on one assignment after another."""

    def __init__(self, orders: WorkerOrders, send: Callable[[Any], None]) -> None:
        self._orders, self._send = orders, send
        self._engine: Infer = RemoteEngine(orders.engine) if orders.engine else Engine.on(None, orders.models)
        self._attempt: Attempt | None = None
        self._last_sign: object = None
        self._is_inferring = False

    def work(self, assignments: SimpleQueue[bytes]) -> None:
        try:
            while True:
                self._attempt = attempt = Attempt(pickle.loads(assignments.get()), self._orders, self._infer)
                self._send(Answer(attempt.assignment.number, attempt.run()))
                self._attempt = None
        except (FxError, OSError) as error:
            self._send(Fatal(error))
        except BaseException:
            sys.excepthook(*sys.exc_info())
        os._exit(1)

    def pulse(self) -> None:
        """Tell the parent if the work has moved on. A network may take long, but always comes to an end."""
        if attempt := self._attempt:
            advance = Advance(attempt.assignment.number, attempt.frames, attempt.share)
            if self._is_inferring or (advance, attempt.beats) != self._last_sign:
                self._last_sign = advance, attempt.beats
                self._send(advance)

    def _infer(self, model: Model, pictures: np.ndarray) -> list[np.ndarray]:
        self._is_inferring = True
        try:
            return self._engine(model, pictures)
        finally:
            self._is_inferring = False


def main() -> None:
    # Pillow warns of odd metadata and of pictures that are merely large.
    warnings.filterwarnings("ignore", module="PIL")
    messages, send = connect_to_parent()
    if messages.empty():
        runtime()
    try:
        orders: WorkerOrders = pickle.loads(messages.get())
        if orders.expected:
            orders.expected.check()
        lanes = [_Lane(orders, send) for _ in range(orders.lanes)]
    except FxError as error:
        send(Fatal(error))
        return
    except (ImportError, AttributeError) as error:
        send(Fatal(FxError(f"A worker cannot load an extractor ({error}). Install it wherever workers run.")))
        return
    send(Ready())

    def keep_pulse() -> None:
        while True:
            time.sleep(_PULSE_S)
            for lane in lanes:
                lane.pulse()

    threading.Thread(target=keep_pulse, daemon=True).start()
    for lane in lanes[1:]:
        threading.Thread(target=lane.work, args=(messages,), daemon=True).start()
    lanes[0].work(messages)
