"""A helper process that exchanges messages with its parent over its standard streams.

Unlike multiprocessing, this does not import the user's script again, so `extract` works in any script or notebook.
"""

import contextlib
import ctypes
import gc
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import IO, Any

# The parent alone answers Ctrl-C. Imports leave no garbage worth looking for.
_BOOT = "import gc, signal; signal.signal(signal.SIGINT, signal.SIG_IGN); gc.disable(); import {0}; {0}.main()"
# One process a core leaves nothing for libraries' own threads.
_SINGLE_THREADED = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)
# Keep freed frames for the next ones instead of faulting their pages in again, and use huge pages: a tenth quicker.
_MALLOC_TUNING = (f"mmap_threshold={32 << 20}", f"trim_threshold={128 << 20}", "hugetlb=1")
_MALLOC = {"GLIBC_TUNABLES": ":".join(f"glibc.malloc.{tuning}" for tuning in _MALLOC_TUNING)}
_LENGTH_BYTES = 8
_PR_SET_PDEATHSIG = 1
# A process that waits for a dead disk cannot even be killed.
_DYING_S = 2
_FAREWELL_S = 30


@dataclass(frozen=True)
class Ended:
    """A child's last message, sent on its behalf."""

    how: str
    with_host: bool = False
    """Whether what it ran on was lost, which is seldom its work's fault."""


Deliver = Callable[[bytes | Ended], None]


class Child:
    """Runs `main` of a module. Messages are pickles, and stay so here, because some are only passed on."""

    def __init__(self, module: str) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _BOOT.format(module)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**_MALLOC, **os.environ, **_SINGLE_THREADED, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        )
        # A child that hangs stops reading, and must not hold up its parent.
        self._outbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        threading.Thread(target=self._feed, daemon=True).start()

    def listen(self, deliver: Deliver) -> None:
        """Call it once. `deliver` is called from another thread."""
        threading.Thread(target=self._drain, args=(deliver,), daemon=True).start()

    def send(self, message: bytes) -> None:
        self._outbox.put(message)

    def kill(self) -> None:
        self._process.kill()

    def wait(self, seconds: float = _DYING_S) -> None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(seconds)

    def _feed(self) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError), self._process.stdin as stream:  # It has ended, and `deliver` will hear.
            while (message := self._outbox.get()) is not None:
                _write(stream, message)

    def _drain(self, deliver: Deliver) -> None:
        assert self._process.stdout
        with self._process.stdout as stream:
            for message in _read(stream):
                deliver(message)
        self._outbox.put(None)
        self.wait()
        self.kill()
        code = self._process.wait()
        deliver(Ended(signal.Signals(-code).name if code < 0 else f"exit code {code}"))


def connect_to_parent(farewell: Any = None) -> tuple[queue.SimpleQueue[bytes], Callable[[Any], None]]:
    """In the child: the parent's pickles, and a function to send an object. The child ends when its parent does.

    One that must clean up names a `farewell`. That is then its last message, and it has a while to end by itself.
    """
    gc.freeze()
    gc.enable()
    if sys.platform == "linux" and not farewell:
        # The thread below cannot run while a decoder that hangs holds the interpreter.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    output, lock = os.fdopen(os.dup(1), "wb"), threading.Lock()
    os.dup2(2, 1)  # A library's print must not land among the messages.
    messages: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        for message in _read(os.fdopen(os.dup(0), "rb")):
            messages.put(message)
        if farewell:
            messages.put(pickle.dumps(farewell))
            time.sleep(_FAREWELL_S)
        os._exit(1)

    def send(message: Any) -> None:
        pickled = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
        with lock, contextlib.suppress(BrokenPipeError):  # The parent has ended, as `listen` finds.
            _write(output, pickled)

    threading.Thread(target=listen, daemon=True).start()
    return messages, send


def _write(stream: IO[bytes], message: bytes) -> None:
    stream.write(len(message).to_bytes(_LENGTH_BYTES) + message)
    stream.flush()


def _read(stream: IO[bytes]) -> Iterator[bytes]:
    while len(head := stream.read(_LENGTH_BYTES)) == _LENGTH_BYTES:
        length = int.from_bytes(head)
        if len(message := stream.read(length)) < length:
            return
        yield message
