"""Cuts what a quick command spends on starting and ending its process, which is most of a small query's time."""

import atexit
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

ARROWS_EXTRAS = ("pandas", "cloudpickle")
"""Never hide them from a command that loads plug-ins, which may need them."""


@dataclass(frozen=True)
class _Hiding:
    """An import hook."""

    names: tuple[str, ...]

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name in self.names:
            raise ModuleNotFoundError(f"This command runs without {name}.", name=name)


@contextmanager
def lean_process(*unneeded: str) -> Iterator[None]:
    """Hide libraries that Arrow imports where it finds them, and that the command has no use for.

    A process that has Arrow already is someone else's, and is left as it is.
    """
    if "pyarrow" in sys.modules:
        yield
        return
    # Imports make many objects and no garbage, and what is left at the end goes with the process.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    sys.meta_path.insert(0, hook := _Hiding(unneeded))
    try:
        yield
    finally:
        sys.meta_path.remove(hook)
