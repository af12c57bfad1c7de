"""A file's bytes, by position."""

import os
from typing import BinaryIO, Literal


class Bytes:
    """Reading past the end gives fewer bytes, or none."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.size = file.seek(0, os.SEEK_END)

    def read(self, start: int, count: int) -> bytes:
        self._file.seek(min(start, self.size))
        return self._file.read(count)

    def number(self, start: int, count: int, order: Literal["big", "little"] = "big") -> int:
        return int.from_bytes(self.read(start, count), order)
