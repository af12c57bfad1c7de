"""What every decoder gives."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator

import numpy as np

from fx.extractors.media.picture import Picture
from fx.schemas.exceptions import FxError

SAMPLE_RATE = 16_000


class MediaError(FxError):
    """A file that cannot be read. It costs that item, not the run."""


class Source(ABC):
    """One item's frames, read once. `kind`, `duration` and `damage` are final when the frames have all been read."""

    kind: str
    is_timed = True
    """False for a sequence whose rate is unknown. Its times then only keep the frames in order."""
    has_colour = True
    has_depth = False
    has_masks = False
    on_sound: Callable[[np.ndarray], None] | None = None
    """If set beforehand, it gets the sound while the frames are read: one channel at `SAMPLE_RATE`, from time 0."""
    skip_to = 0.0
    """If set beforehand, frames may be left out until shortly before this time. Those that come keep their times."""
    sound_only = False
    """If set beforehand, frames after the first may be left out."""
    duration: float | None = None
    progress = 0.0
    """Roughly what share of the file has been read."""
    damage: str | None = None
    """Why the frames are not the whole recording, if they are not."""

    def expected_duration(self) -> float:
        """Roughly, without decoding; 0 for a source that workers cannot share."""
        return 0.0

    def can_seek(self, duration: float) -> bool:
        """Whether `skip_to` is likely to save most of the decoding."""
        return False

    @abstractmethod
    def count_frames(self) -> int:
        """How many frames to expect, without decoding them."""

    @abstractmethod
    def frames(self) -> Iterator[tuple[float, Picture]]:
        """Seconds since the first frame, strictly increasing, and the picture."""
