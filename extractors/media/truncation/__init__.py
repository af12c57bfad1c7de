"""Whether a video or sound file is cut off, by its container's structure alone. FFmpeg takes a cut for the end."""

import re
from collections.abc import Callable
from pathlib import Path

from fx.extractors.media.truncation import chunks, packets
from fx.extractors.media.truncation.bytes import Bytes

HEAD_BYTES = 1024
# By how the file starts. The first that matches counts.
_CHECKS: dict[bytes, Callable[[Bytes], bool]] = {
    rb".{4}(ftyp|moov|mdat|wide|free|skip|styp)": chunks.mp4,
    rb"\x1a\x45\xdf\xa3": chunks.matroska,
    rb"RIFF.{4}AVI ": chunks.avi,
    rb"(RIFF|RF64|BW64).{4}WAVE": chunks.wav,
    rb"FORM.{4}AIF[FC]": chunks.aiff,
    rb"riff\x2e\x91\xcf\x11": chunks.w64,
    rb"\x30\x26\xb2\x75": chunks.asf,
    rb"\x06\x0e\x2b\x34": chunks.mxf,
    rb"GIF8": chunks.gif,
    rb"FLV\x01": packets.flv,
    rb"OggS": packets.ogg,
    rb"\0\0\x01\xba": packets.program_stream,
    rb"\x1f\x07\0": packets.dv,
    rb"ID3|\xff[\xe0-\xff]": packets.sound_frames,
    rb".{0,203}G(.{187}G.{187}G.{187}|.{191}G.{191}G.{191}|.{203}G.{203}G.{203})G": packets.transport_stream,
}


def is_container(head: bytes) -> bool:
    """Whether a file that starts with these `HEAD_BYTES` can hold video or sound."""
    return _check_for(head) is not None


def is_truncated(path: Path) -> bool:
    """False wherever a whole file could look the same."""
    with path.open("rb") as file:
        check = _check_for(file.read(HEAD_BYTES))
        return check is not None and check(Bytes(file))


def ends_in_zeros(path: Path) -> bool:
    """As does a download that reserved its space and never finished."""
    with path.open("rb") as file:
        content = Bytes(file)
        return not content.read(max(0, content.size - HEAD_BYTES), HEAD_BYTES).strip(b"\0")


def _check_for(head: bytes) -> Callable[[Bytes], bool] | None:
    return next((check for start, check in _CHECKS.items() if re.match(start, head, re.DOTALL)), None)
