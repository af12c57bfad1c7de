"""A Ray cluster as the workers' hosts.

Ray runs in a helper process, `fx.pipeline.ray_gateway`. It sets signal handlers and may end its process when the
cluster goes, and neither must happen to the process that writes the store.
"""

import importlib.util
import itertools
import pickle
import queue
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from fx.pipeline.child import Child, Deliver, Ended
from fx.schemas.exceptions import FxError, UsageError

LOCAL = "local"
START, SEND, KILL, LEAVE = "start", "send", "kill", "leave"
Command = tuple[str, int, Any]
"""The verb, the helper's number, and the module to start or the message to send."""

_CONNECTING_S = 120
_LEAVING_S = 10


@dataclass(frozen=True)
class _RemoteHelper:
    gateway: Child
    host: int
    number: int

    def command(self, verb: str, detail: Any = None) -> None:
        self.gateway.send(pickle.dumps((self.host, (verb, self.number, detail))))

    def send(self, message: bytes) -> None:
        self.command(SEND, message)

    def kill(self) -> None:
        self.command(KILL)


class Cluster:
    """It connects only once there is work."""

    is_remote = True

    def __init__(self, address: str, workers: int | None, *, gpu: bool) -> None:
        if not address.strip():
            raise UsageError(f"--ray takes a cluster's HOST:PORT, `auto` or `{LOCAL}`, and is empty.")
        if importlib.util.find_spec("ray") is None:
            raise FxError("--ray needs Ray, which fx's extra `ray` brings. Run `pip install ray`, or leave out --ray.")
        self._request = address.strip(), workers, gpu
        self._gateway: Child | None = None
        self._greeting: queue.SimpleQueue[list[int] | FxError] = queue.SimpleQueue()
        self._listeners: dict[int, Deliver] = {}
        self._numbers = itertools.count()
        self._failure: FxError | None = None

    @cached_property
    def seats(self) -> list[int]:
        self._gateway = Child("fx.pipeline.ray_gateway")
        self._gateway.listen(self._hear)
        self._gateway.send(pickle.dumps(self._request))
        try:
            answer = self._greeting.get(timeout=_CONNECTING_S)
        except queue.Empty:
            answer = FxError(f"Ray did not answer within {_CONNECTING_S} s. Check it with `ray status`.")
        if isinstance(answer, FxError):
            raise answer
        return answer

    def start(self, host: int, module: str, deliver: Deliver) -> _RemoteHelper:
        assert self._gateway
        helper = _RemoteHelper(self._gateway, host, next(self._numbers))
        self._listeners[helper.number] = deliver
        if self._failure:
            raise self._failure
        helper.command(START, module)
        return helper

    def close(self) -> None:
        if gateway := self._gateway:
            self._gateway = None
            gateway.send(pickle.dumps(LEAVE))
            try:
                gateway.wait(_LEAVING_S)
            finally:
                gateway.kill()
                gateway.wait()

    def _hear(self, pickled: bytes | Ended) -> None:
        if isinstance(pickled, Ended):
            self._failure = FxError(
                f"The connection to Ray has ended ({pickled.how}). Finished items are kept.\n"
                "Check the cluster with `ray status`, and run the command again."
            )
            self._greeting.put(self._failure)
            for deliver in list(self._listeners.values()):
                deliver(Ended(pickled.how, with_host=True))
        elif isinstance(message := pickle.loads(pickled), tuple):
            number, content = message
            (self._listeners.pop if isinstance(content, Ended) else self._listeners.__getitem__)(number)(content)
        else:
            self._greeting.put(message)
