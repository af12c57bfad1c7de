"""Keep arrays that may not fit in memory, and read each input once for all the models that want it."""

import tempfile
import weakref
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import IO, Any, TypeVar

import numpy as np

_Made = TypeVar("_Made")
_IN_MEMORY_BYTES = 256 << 20
_SHARED: ContextVar[dict[Hashable, Any] | None] = ContextVar("shared", default=None)


class Shelf:
    """The first arrays stay in memory. The rest go to a temporary file without a name, which no crash leaves behind."""

    def __init__(self) -> None:
        self._arrays: dict[Hashable, np.ndarray] = {}
        self._places: dict[Hashable, tuple[int, tuple[int, ...], np.dtype]] = {}
        self._file: IO[bytes] | None = None
        self.bytes = 0

    @property
    def is_in_memory(self) -> bool:
        return self._file is None

    def __contains__(self, key: Hashable) -> bool:
        return key in self._arrays or key in self._places

    def __setitem__(self, key: Hashable, array: np.ndarray) -> None:
        self.bytes += array.nbytes
        if self.bytes <= _IN_MEMORY_BYTES:
            self._arrays[key] = array.copy()
            return
        if self._file is None:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
            weakref.finalize(self, self._file.close)
        self._places[key] = self._file.seek(0, 2), array.shape, array.dtype
        self._file.write(array.tobytes())

    def __getitem__(self, key: Hashable) -> np.ndarray:
        if self._file is None or key not in self._places:
            return self._arrays[key]
        start, shape, kind = self._places[key]
        self._file.seek(start)
        return np.frombuffer(self._file.read(kind.itemsize * int(np.prod(shape))), kind).reshape(shape)


@contextmanager
def sharing_inputs() -> Iterator[None]:
    """The models that are set up inside the block share what they read."""
    token = _SHARED.set({})
    try:
        yield
    finally:
        _SHARED.reset(token)


def shared(make: Callable[..., _Made], *arguments: Hashable) -> _Made:
    known = _SHARED.get()
    if known is None:
        return make(*arguments)
    if (make, arguments) not in known:
        known[make, arguments] = make(*arguments)
    return known[make, arguments]
