"""Thin a video's frames to a rate."""

import math

# Matroska rounds timestamps to milliseconds, which can put a frame just before its tick.
_ROUNDING_S = 0.001


class Sampler:
    """Takes the first frame at or after each multiple of 1 / rate seconds; with no rate, every frame."""

    def __init__(self, rate: float | None) -> None:
        self._rate = rate
        self._last_tick = -1

    def takes(self, t: float) -> bool:
        """Call it once for each frame, in order."""
        if not self._rate:
            return True
        tick = math.floor((t + _ROUNDING_S) * self._rate)
        is_new, self._last_tick = tick > self._last_tick, tick
        return is_new
