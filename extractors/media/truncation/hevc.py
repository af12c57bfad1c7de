"""FFmpeg's HEVC decoder reads past the end of a cut frame without a word, and a transport stream states no sizes."""

import contextlib
import re

import av

from fx.extractors.media.limits import FRAME_PIXELS

_FILLER = b"\xa5\x5a\xc3" * 64
_SLICE = re.compile(rb"\0\0\x01[\0-\x3f]")
_PREAMBLE = re.compile(rb"\0\0\x01[\x40\x42\x44\x4e]")
"""Parameter sets and messages, which come before a frame's slices."""


def is_unfinished(stream: av.VideoStream, keyframe: av.Packet, last: av.Packet) -> bool:
    """A whole frame decodes alike whatever follows it. `keyframe` is the latest one."""

    def pixels(after: bytes) -> list[bytes]:
        decoder = av.CodecContext.create("hevc", "r")
        decoder.thread_count, decoder.extradata = 1, stream.codec_context.extradata
        decoder.options = {"flags": "+output_corrupt", "max_pixels": str(FRAME_PIXELS)}
        frames = []
        for data in *([] if keyframe is last else [bytes(keyframe)]), bytes(last) + after, None:
            with contextlib.suppress(av.FFmpegError):
                frames += decoder.decode(av.Packet(data) if data else None)
        return [frame.to_ndarray(format="rgb24").tobytes() for frame in frames]

    if not _SLICE.search(bytes(last)):
        return _PREAMBLE.search(bytes(last)) is not None
    plain = pixels(b"")
    # The frames in between are left out, so make sure that they are not what makes the difference.
    return pixels(_FILLER) != plain == pixels(b"")
