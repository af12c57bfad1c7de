"""Video and audio files, decoded in one pass."""

import errno
import math
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition, Stream

from fx.extractors.media.clock import timed
from fx.extractors.media.display import Display
from fx.extractors.media.picture import Picture
from fx.extractors.media.sound import SoundTrack
from fx.extractors.media.source import MediaError, Source

# FFmpeg goes by content, and a playlist named .mp4 would make it open other files.
_OPEN_OPTIONS = {
    "format_whitelist": "mov,matroska,avi,mpegts,mpeg,mpegvideo,asf,flv,ogg,mxf,dv,h264,hevc,m4v,gif,"
    "wav,w64,flac,mp3,aac,aiff",
    "protocol_whitelist": "file",
}
# These say nothing about the file, so its rows are not kept as all that it has.
_DISK_FAULTS = (errno.ESTALE, errno.ETIMEDOUT, errno.ENOTCONN, errno.ENODEV)
_ASSUMED_RATE = 25
_LONGEST_B_RUN = 16
_DURATION_SLACK_S = 0.25


class VideoFile(Source):
    """A file with sound only has no frames, and is of the kind `audio`."""

    kind = "video"
    period = 1 / _ASSUMED_RATE
    """The nominal time between frames."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._pixel_aspect: Fraction | None = None

    def count_frames(self) -> int:
        with self._open() as container:
            stream = _picture_stream(container)
            return (
                sum(bool(packet and not packet.is_discard) for packet in self._packets(container, stream))
                if stream
                else 0
            )

    def frames(self) -> Iterator[tuple[float, Picture]]:
        display = None
        for t, frame in self.decoded():
            display = display or Display(frame, self._pixel_aspect)
            yield t, display.picture(frame)

    def decoded(self) -> Iterator[tuple[float, av.VideoFrame]]:
        """The frames as the decoder gives them."""
        with self._open() as container:
            if stream := _picture_stream(container):
                yield from self._video(container, stream)
            elif container.streams.audio:
                self._audio(container, container.streams.audio[0])
            else:
                raise MediaError("the file has neither picture nor sound")
        if not self.duration:
            raise MediaError(f"nothing in it decodes: {self.damage or 'its stream is empty'}")

    def _open(self) -> InputContainer:
        try:
            return av.open(f"file:{self._path}", container_options=_OPEN_OPTIONS, metadata_errors="ignore")
        except av.FFmpegError as error:
            raise MediaError(
                f"not a video or sound that opens, or cut off before its index: {error.strerror}"
            ) from None

    def _video(self, container: InputContainer, stream: av.VideoStream) -> Iterator[tuple[float, av.VideoFrame]]:
        # Workers already fill the cores, and frame threads only add overhead.
        stream.codec_context.thread_count = 1
        time_base, self._pixel_aspect = Fraction(stream.time_base or 1), stream.sample_aspect_ratio
        self.period = 1 / float(stream.guessed_rate or stream.average_rate or _ASSUMED_RATE)
        lookahead = _LONGEST_B_RUN if container.format.name == "avi" else 3
        stamped = ((frame.pts, frame) for frame in self._decode(container, stream))
        for t, frame in timed(stamped, time_base, self.period, lookahead):
            self.duration = t + (frame.duration * float(time_base) if frame.duration > 0 else self.period)
            yield t, frame

    def _audio(self, container: InputContainer, stream: av.AudioStream) -> None:
        self.kind = "audio"
        sound = SoundTrack(stream, self.on_sound or (lambda _: None))
        sound.start_clock(float((stream.start_time or 0) * (stream.time_base or 0)))
        for packet in self._packets(container, stream):
            sound.feed(packet)
            self.duration = sound.seconds

    def _decode(self, container: InputContainer, stream: av.VideoStream) -> Iterator[av.VideoFrame]:
        sounds = container.streams.audio
        sound = SoundTrack(sounds[0], self.on_sound) if sounds and self.on_sound else None
        is_first = True
        for packet in self._packets(container, stream, sound):
            try:
                frames = stream.decode(packet)
            except av.FFmpegError as error:
                self._note_damage(error.strerror)
                continue
            for frame in frames:
                if sound and is_first:
                    sound.start_clock(float((frame.pts or 0) * (stream.time_base or 0)))
                is_first = False
                if frame.is_corrupt:
                    self._note_damage("a frame has decoding errors")
                yield frame
        if sound:
            sound.feed(None)

    def _packets(
        self, container: InputContainer, stream: Stream, sound: SoundTrack | None = None
    ) -> Iterator[av.Packet | None]:
        """The stream's packets, and then None to drain the decoder. Those of `sound` are fed to it on the way."""
        ends: dict[int, int] = {}
        try:
            for packet in container.demux():
                if not packet.size:
                    continue
                index = packet.stream_index
                ends[index] = max(ends.get(index, 0), (packet.pts or packet.dts or 0) + (packet.duration or 0))
                if index == stream.index:
                    self.progress = (packet.pos or 0) / (container.size or 1)
                    # FFmpeg also flags the last packet of a whole WAV file, for being shorter than the others.
                    if packet.is_corrupt and stream.type == "video":
                        self._note_damage("a packet is incomplete")
                    yield packet
                elif sound and index == sound.stream.index:
                    sound.feed(packet)
        except av.FFmpegError as error:
            if error.errno in _DISK_FAULTS:
                raise MediaError(f"the file could not be read to its end: {error.strerror}") from None
            self._note_damage(error.strerror)
        yield None
        if _is_cut_short(container, stream, ends):
            self.damage = f"the file is truncated: it breaks off after {self.duration or 0:.1f} s"

    def _note_damage(self, reason: str | None) -> None:
        self.damage = self.damage or f"the file is damaged near {self.duration or 0:.1f} s: {reason}"


def _picture_stream(container: InputContainer) -> av.VideoStream | None:
    stream = next((one for one in container.streams.video if not one.disposition & Disposition.attached_pic), None)
    if stream and stream.codec_context is None:
        raise MediaError("there is no decoder for this video's codec")
    return stream


def _is_cut_short(container: InputContainer, stream: Stream, ends: dict[int, int]) -> bool:
    """Whether the header promises more than the file holds. `ends` is how far each stream's packets reached.

    Frame counts alone do not tell: an edit list hides frames of a whole MP4 file.
    """
    if any(entry.pos + entry.size > (container.size or math.inf) for entry in stream.index_entries[-1:]):
        return True
    if container.format.name == "avi":
        return (stream.frames - ends.get(stream.index, 0)) * (stream.time_base or 0) > _DURATION_SLACK_S
    if container.format.name in ("matroska,webm", "flv", "flac") and container.duration:
        reached = max((end * (container.streams[index].time_base or 0) for index, end in ends.items()), default=0)
        return container.duration / av.time_base - reached > _DURATION_SLACK_S
    return False
