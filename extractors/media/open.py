"""Choose a file's decoder."""

from pathlib import Path

from fx.extractors.media.kinds import VIDEO_SUFFIXES
from fx.extractors.media.source import MediaError, Source


def open_media(path: Path) -> Source:
    """Imports only the decoder that is needed, which saves a small job a noticeable part of its time."""
    if path.stat().st_size == 0:
        raise MediaError("the file is empty")
    if path.suffix.lower() in VIDEO_SUFFIXES:
        from fx.extractors.media.video import VideoFile

        return VideoFile(path.absolute())
    from fx.extractors.media.still import ImageFile

    return ImageFile(path)
