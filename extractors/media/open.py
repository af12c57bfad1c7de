"""Choose an item's decoder."""

from pathlib import Path

from fx.extractors.media.kinds import IMAGE_SUFFIXES
from fx.extractors.media.recordings import Recording
from fx.extractors.media.rgbd_settings import RgbdSettings
from fx.extractors.media.source import MediaError, Source


def open_media(path: Path) -> Source:
    """Imports only the decoder that is needed, which saves a small job a noticeable part of its time."""
    if path.stat().st_size == 0:
        raise MediaError("the file is empty")
    if path.suffix.lower() in IMAGE_SUFFIXES:
        from fx.extractors.media.still import ImageFile

        return ImageFile(path)
    from fx.extractors.media.video import VideoFile

    return VideoFile(path.absolute())


def open_item(folder: Path, item: str, recording: Recording | None, settings: RgbdSettings) -> Source:
    if recording is None:
        return open_media(folder / item)
    if recording.problem:
        raise MediaError(recording.problem)
    from fx.extractors.media.rgbd import ImageSequence, VideoPair

    return (VideoPair if recording.videos else ImageSequence)(folder, recording, settings)
