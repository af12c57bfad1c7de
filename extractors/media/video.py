"""Video files, decoded in one pass."""

import errno
import math
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition

from fx.extractors.media.clock import timed
from fx.extractors.media.display import Display
from fx.extractors.media.picture import Picture
from fx.extractors.media.source import MediaError, Source

# FFmpeg goes by content, and a playlist named .mp4 would make it open other files.
_OPEN_OPTIONS = {
    "format_whitelist": "mov,matroska,avi,mpegts,mpeg,mpegvideo,asf,flv,ogg,mxf,dv,h264,hevc,m4v,gif",
    "protocol_whitelist": "file",
}
# These say nothing about the file, so its rows are not kept as all that it has.
_DISK_FAULTS = (errno.ESTALE, errno.ETIMEDOUT, errno.ENOTCONN, errno.ENODEV)
_ASSUMED_RATE = 25
_LONGEST_B_RUN = 16
_DURATION_SLACK_S = 0.25


class VideoFile(Source):
    kind = "video"

    def __init__(self, path: Path) -> None:
        self._path = path

    def frames(self) -> Iterator[tuple[float, Picture]]:
        try:
            container = av.open(f"file:{self._path}", container_options=_OPEN_OPTIONS, metadata_errors="ignore")
        except av.FFmpegError as error:
            raise MediaError(f"not a video that can be opened, or cut off before its index: {error.strerror}") from None
        with container:
            stream = _main_stream(container)
            # Workers already fill the cores, and frame threads only add overhead.
            stream.codec_context.thread_count = 1
            time_base = Fraction(stream.time_base or 1)
            period = 1 / float(stream.guessed_rate or stream.average_rate or _ASSUMED_RATE)
            lookahead = _LONGEST_B_RUN if container.format.name == "avi" else 3
            stamped = ((frame.pts, frame) for frame in self._decode(container, stream))
            display = None
            for t, frame in timed(stamped, time_base, period, lookahead):
                display = display or Display(frame, stream.sample_aspect_ratio)
                self.duration = t + (frame.duration * float(time_base) if frame.duration > 0 else period)
                yield t, display.picture(frame)
        if display is None:
            raise MediaError(f"no frame decodes: {self.damage or 'the video stream is empty'}")

    def _decode(self, container: InputContainer, stream: av.VideoStream) -> Iterator[av.VideoFrame]:
        for packet in self._packets(container, stream):
            try:
                frames = stream.decode(packet)
            except av.FFmpegError as error:
                self._note_damage(error.strerror)
                continue
            for frame in frames:
                if frame.is_corrupt:
                    self._note_damage("a frame has decoding errors")
                yield frame

    def _packets(self, container: InputContainer, stream: av.VideoStream) -> Iterator[av.Packet | None]:
        """The stream's packets, and then None to drain the decoder."""
        ends: dict[int, int] = {}
        try:
            for packet in container.demux():
                if not packet.size:
                    continue
                index = packet.stream_index
                ends[index] = max(ends.get(index, 0), (packet.pts or packet.dts or 0) + (packet.duration or 0))
                if index == stream.index:
                    self.progress = (packet.pos or 0) / (container.size or 1)
                    if packet.is_corrupt:
                        self._note_damage("a packet is incomplete")
                    yield packet
        except av.FFmpegError as error:
            if error.errno in _DISK_FAULTS:
                raise MediaError(f"the file could not be read to its end: {error.strerror}") from None
            self._note_damage(error.strerror)
        yield None
        if _is_cut_short(container, stream, ends):
            self.damage = f"the file is truncated: it breaks off after {self.duration or 0:.1f} s"

    def _note_damage(self, reason: str | None) -> None:
        self.damage = self.damage or f"the video is damaged near {self.duration or 0:.1f} s: {reason}"


def _main_stream(container: InputContainer) -> av.VideoStream:
    streams = [stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic]
    if not streams:
        raise MediaError("the file has no video stream")
    if streams[0].codec_context is None:
        raise MediaError("there is no decoder for this video's codec")
    return streams[0]


def _is_cut_short(container: InputContainer, stream: av.VideoStream, ends: dict[int, int]) -> bool:
    """Whether the header promises more than the file holds. `ends` is how far each stream's packets reached.

    Frame counts alone do not tell: an edit list hides frames of a whole MP4 file.
    """
    if any(entry.pos + entry.size > (container.size or math.inf) for entry in stream.index_entries[-1:]):
        return True
    if container.format.name == "avi":
        return (stream.frames - ends.get(stream.index, 0)) * (stream.time_base or 0) > _DURATION_SLACK_S
    if container.format.name in ("matroska,webm", "flv") and container.duration:
        reached = max((end * (container.streams[index].time_base or 0) for index, end in ends.items()), default=0)
        return container.duration / av.time_base - reached > _DURATION_SLACK_S
    return False
