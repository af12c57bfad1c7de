"""Find cuts, jump cuts too, as changes of the picture that stand out from the changes around them."""

from collections import deque
from collections.abc import Iterable, Iterator

import cv2

from fx.extractors.window import Frame

_THUMBNAIL = (64, 36)
# Repeated frames make every other change, or three in four, zero; so several neighbours count on each side.
_BEFORE, _AFTER = 6, 3
_STANDS_OUT = 3.0
# Mean absolute differences of brightness, out of 255.
_SLIGHT, _DRASTIC = 4.0, 30.0


def mark_shots(frames: Iterable[Frame]) -> Iterator[Frame]:
    """The same frames, with `starts_shot` set."""
    before: deque[float] = deque(maxlen=_BEFORE)
    waiting: deque[tuple[Frame, float]] = deque()

    def decide() -> Frame:
        frame, change = waiting.popleft()
        frame.changes_before = tuple(before)
        usual = max(before, default=0.0)
        settles = change > _STANDS_OUT * max((later for _, later in waiting), default=0.0)
        is_cut = change > max(_SLIGHT, _STANDS_OUT * usual) and (settles or (change > _DRASTIC and bool(before)))
        # A cut must not hide the next one, yet a camera that goes on swinging must stop counting as cuts.
        before.append(2 * usual + 1 if is_cut else change)
        frame.starts_shot = is_cut
        return frame

    previous = None
    for frame in frames:
        thumbnail = frame.picture.thumbnail(_THUMBNAIL)
        if previous is None:
            frame.starts_shot = True
            yield frame
        else:
            waiting.append((frame, cv2.norm(thumbnail, previous, cv2.NORM_L1) / thumbnail.size))
            if len(waiting) > _AFTER:
                yield decide()
        previous = thumbnail
    while waiting:
        yield decide()
