"""What every decoder gives."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

from fx.extractors.media.picture import Picture
from fx.schemas.exceptions import FxError


class MediaError(FxError):
    """A file that cannot be read. It costs that item, not the run."""


class Source(ABC):
    """One file's frames, read once. The attributes are final when the frames have all been read."""

    kind: str
    duration: float | None = None
    progress = 0.0
    """Roughly what share of the file has been read."""
    damage: str | None = None
    """Why the frames are not the whole recording, if they are not."""

    @abstractmethod
    def frames(self) -> Iterator[tuple[float, Picture]]:
        """Seconds since the first frame, strictly increasing, and the picture."""
