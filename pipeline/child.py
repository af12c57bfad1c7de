"""A helper process that exchanges pickled messages with its parent over its standard streams.

Unlike multiprocessing, this does not import the user's script again, so `extract` works in any script or notebook.
"""

import contextlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import IO, Any

# The parent alone answers Ctrl-C.
_BOOT = "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN); import {0}; {0}.main()"
# One process a core leaves nothing for libraries' own threads.
_SINGLE_THREADED = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)
# Keep freed frames for the next ones instead of faulting their pages in again, and use huge pages: a tenth quicker.
_MALLOC_TUNING = (f"mmap_threshold={32 << 20}", f"trim_threshold={128 << 20}", "hugetlb=1")
_MALLOC = {"GLIBC_TUNABLES": ":".join(f"glibc.malloc.{tuning}" for tuning in _MALLOC_TUNING)}


@dataclass(frozen=True)
class Ended:
    """A child's last message, sent on its behalf."""

    how: str


Inbox = queue.Queue[tuple["Child", Any]]


class Child:
    """Runs `main` of a module. What it sends arrives in `inbox`."""

    def __init__(self, module: str, inbox: Inbox) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _BOOT.format(module)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={
                **_MALLOC,
                **os.environ,
                **_SINGLE_THREADED,
                "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
            },
        )
        assert self._process.stdin and self._process.stdout
        self._input = self._process.stdin
        threading.Thread(target=self._listen, args=(self._process.stdout, inbox), daemon=True).start()

    def send(self, message: Any) -> None:
        with contextlib.suppress(OSError):  # It has ended, and the inbox will say so.
            _write(self._input, message)

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        with contextlib.suppress(OSError):
            self._input.close()

    def _listen(self, output: IO[bytes], inbox: Inbox) -> None:
        with output:
            for message in _read(output):
                inbox.put((self, message))
        self._process.kill()
        code = self._process.wait()
        inbox.put((self, Ended(signal.Signals(-code).name if code < 0 else f"exit code {code}")))


def connect_to_parent() -> tuple[queue.SimpleQueue[Any], Callable[[Any], None]]:
    """In the child: the parent's messages, and a function to send one. The child ends as soon as its parent does."""
    output, lock = os.fdopen(os.dup(1), "wb"), threading.Lock()
    os.dup2(2, 1)  # A library's print must not land among the messages.
    messages: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def listen() -> None:
        try:
            for message in _read(os.fdopen(os.dup(0), "rb")):
                messages.put(message)
        except Exception:
            sys.excepthook(*sys.exc_info())
        os._exit(1)

    def send(message: Any) -> None:
        try:
            with lock:
                _write(output, message)
        except BrokenPipeError:
            os._exit(1)

    threading.Thread(target=listen, daemon=True).start()
    return messages, send


def _write(stream: IO[bytes], message: Any) -> None:
    stream.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    stream.flush()


def _read(stream: IO[bytes]) -> Iterator[Any]:
    with contextlib.suppress(EOFError, pickle.UnpicklingError):
        while True:
            yield pickle.load(stream)
