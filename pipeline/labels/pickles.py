"""Read a pickle of plain data. Nothing that it names is imported or called: NumPy's scalars get stand-ins."""

import pickle
import struct
from collections import OrderedDict
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

from fx.featurestore.sheet_files import check_size
from fx.schemas.exceptions import UsageError

_FORMATS = {"f8": "d", "f4": "f", "i8": "q", "i4": "i"}


class _NumberType:
    """In place of `numpy.dtype`."""

    def __init__(self, code: str, *flags: object) -> None:
        self._format = f"<{_FORMATS[code]}"

    def __setstate__(self, state: tuple) -> None:
        self._format = (">" if state[1] == ">" else "<") + self._format[1]

    def scalar(self, content: str | bytes) -> float:
        return float(struct.unpack(self._format, _bytes(content) if isinstance(content, str) else content)[0])


def _bytes(text: str, *encoding: object) -> bytes:
    return text.encode("latin-1")


_STAND_INS: dict[str, Any] = {
    "numpy.dtype": _NumberType,
    "numpy.core.multiarray.scalar": _NumberType.scalar,
    "numpy._core.multiarray.scalar": _NumberType.scalar,
    "_codecs.encode": _bytes,
    "collections.OrderedDict": lambda pairs=(): OrderedDict(pairs),
}


# The unpickler that is written in C lets ten bytes of a file claim gigabytes of memory.
class _Unpickler(pickle._Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if f"{module}.{name}" not in _STAND_INS:
            raise pickle.UnpicklingError(f"it asks to run {module}.{name}, and fx runs nothing from a file")
        # A new object each time, because a pickle can set attributes on what it is given.
        return partial(_STAND_INS[f"{module}.{name}"])


def read_pickle(path: Path) -> object:
    """Python 2's strings are read as Latin-1."""
    check_size(path, path.stat().st_size)
    content = BytesIO(path.read_bytes())
    try:
        return _Unpickler(content, encoding="latin-1").load()
    except Exception as error:  # A damaged pickle can raise nearly anything.
        cause = error if isinstance(error, pickle.UnpicklingError) else "it is damaged, or no pickle"
        raise UsageError(f"{path} cannot be read: {cause}. Download it again, or move it out of the folder.") from None
