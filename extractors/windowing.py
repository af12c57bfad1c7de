"""Group a file's frames into windows, whose ends are where the tracker searches."""

from collections.abc import Iterable, Iterator
from itertools import chain

from fx.extractors.ahead import ahead
from fx.extractors.faces.tracker import Tracker
from fx.extractors.window import Frame, Window

RESTART_S = 60.0
"""Tracking starts afresh at each multiple of this time, so no stretch of a recording depends on the one before."""
_MAX_PIXELS = 64_000_000
_PIXELS_AHEAD, _FRAMES_AHEAD = 34_000_000, 30
# A second window of larger frames would take much memory and save little, since decoding them is most of the work.
_LARGEST_TRACKED_AHEAD = 1920 * 1080
# With nobody to follow there is time to search more often, and to catch shorter appearances.
_IDLE_SPEED_UP = 4


def tracked_windows(
    frames: Iterable[Frame], tracker: Tracker | None, seconds: float, *, in_threads: bool = False
) -> Iterator[Window]:
    """Windows of at most `seconds` that never span a cut. Each start of tracking is a window of one frame.

    `in_threads` lets decoding, tracking and the caller's work on the windows all go on at once.
    """
    frames = iter(frames)
    if not in_threads or (first := next(frames, None)) is None:
        return _windows(frames, tracker, seconds)
    pixels = first.picture.width * first.picture.height
    decoded = ahead(chain([first], frames), min(max(_PIXELS_AHEAD // pixels, 1), _FRAMES_AHEAD))
    windows = _windows(decoded, tracker, seconds)
    return ahead(windows, 1) if pixels <= _LARGEST_TRACKED_AHEAD else windows


def _windows(frames: Iterable[Frame], tracker: Tracker | None, seconds: float) -> Iterator[Window]:
    if tracker and tracker.searches_every_frame:
        seconds = 0
    held: list[Frame] = []
    stretch, began = 0, 0.0

    def close() -> Iterator[Window]:
        if held:
            window = Window(held.copy())
            held.clear()
            if tracker:
                tracker.annotate(window)
            yield window

    for frame in frames:
        restarts = frame.starts_shot or frame.t // RESTART_S > stretch
        if restarts:
            yield from close()
            stretch, began = int(frame.t // RESTART_S), frame.t
            if tracker:
                tracker.restart()
        held.append(frame)
        span = seconds / _IDLE_SPEED_UP if tracker and tracker.is_idle else seconds
        is_full = len(held) * frame.picture.width * frame.picture.height >= _MAX_PIXELS
        if restarts or is_full or frame.t - began >= span:
            yield from close()
            began = frame.t
    yield from close()
