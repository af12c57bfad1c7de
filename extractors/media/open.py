"""Choose an item's decoder."""

import re
from pathlib import Path

from fx.extractors.media.kinds import IMAGE_SUFFIXES
from fx.extractors.media.recordings import Recording
from fx.extractors.media.rgbd_settings import RgbdSettings
from fx.extractors.media.source import MediaError, Source
from fx.extractors.media.truncation import HEAD_BYTES, is_container

_IMAGE_START = re.compile(
    rb"\xff\xd8\xff|\x89PNG|GIF8|RIFF.{4}WEBP|II\*\0|MM\0\*|.{4}ftyp(hei[cxms]|hev[cx]|mif1|msf1|avi[fs])", re.DOTALL
)
_JPEG_START, _JPEG_END = b"\xff\xd8\xff", b"\xff\xd9"


def open_media(path: Path) -> Source:
    """Imports only the decoder that is needed, which saves a small job a noticeable part of its time."""
    if _is_image(path):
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


def _is_image(path: Path) -> bool:
    """By content, since downloads often have the wrong suffix."""
    is_named_so = path.suffix.lower() in IMAGE_SUFFIXES
    with path.open("rb") as file:
        if not (head := file.read(HEAD_BYTES)):
            raise MediaError("the file is empty")
        if not is_named_so and head.startswith(_JPEG_START) and _JPEG_END + _JPEG_START in head + file.read(1 << 24):
            raise MediaError("it is a run of JPEG pictures without times: put them in a container such as AVI")
    return bool(_IMAGE_START.match(head)) or (is_named_so and not is_container(head))
