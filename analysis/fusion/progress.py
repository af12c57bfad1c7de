"""Signs of life from work that can take hours within one fit."""

import sys
import time

_EVERY_S = 30


class Occasionally:
    """Writes a line to stderr only when it has been silent for a while, so that quick work stays quiet."""

    def __init__(self) -> None:
        self._last = time.monotonic()

    def say(self, line: str) -> None:
        if time.monotonic() - self._last > _EVERY_S:
            self._last = time.monotonic()
            print(line, file=sys.stderr)
