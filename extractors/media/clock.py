"""Turn a container's timestamps into strictly increasing seconds."""

import heapq
from collections import deque
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import TypeVar

Frame = TypeVar("Frame")

# A step back of this much is a clock that restarted, as in joined recordings, not a frame out of order.
RESTART_S = 2
_TIE_BREAK_S = 1e-4


def timed(
    stamped: Iterable[tuple[int | None, Frame]], time_base: Fraction, period: float, lookahead: int
) -> Iterator[tuple[float, Frame]]:
    """Seconds since the first frame. Frames keep their order; one without a timestamp follows at `period`."""
    restart = RESTART_S / time_base
    origin: int | None = None
    last_stamp, base, previous = 0, 0.0, -period
    for stamp, frame in _sorted_stamps(stamped, lookahead, restart):
        if stamp is None:
            seconds = previous + period
        else:
            if origin is None or stamp < last_stamp - restart:
                origin, base = stamp, previous + period
            last_stamp = stamp
            seconds = base + (stamp - origin) * time_base.numerator / time_base.denominator
        previous = seconds if seconds > previous else previous + _TIE_BREAK_S
        yield previous, frame


def _sorted_stamps(
    stamped: Iterable[tuple[int | None, Frame]], lookahead: int, restart: Fraction
) -> Iterator[tuple[int | None, Frame]]:
    """The decoder's frames are in presentation order, but AVI labels them in decoding order."""
    frames: deque[Frame] = deque()
    stamps: list[int] = []

    def release(keep: int) -> Iterator[tuple[int, Frame]]:
        while len(frames) > keep:
            yield heapq.heappop(stamps), frames.popleft()

    for stamp, frame in stamped:
        if stamp is None or (stamps and stamps[0] - stamp > restart):
            yield from release(0)
        if stamp is None:
            yield None, frame
            continue
        frames.append(frame)
        heapq.heappush(stamps, stamp)
        yield from release(lookahead)
    yield from release(0)
