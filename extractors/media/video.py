"""Video and audio files, decoded in one pass."""

import errno
import math
from collections import deque
from collections.abc import Callable, Iterator
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition, Stream

from fx.extractors.media.clock import timed
from fx.extractors.media.display import Display
from fx.extractors.media.limits import FRAME_PIXELS, check_size
from fx.extractors.media.picture import Picture
from fx.extractors.media.seeking import Keyframe, keyframe_before, packets_from, stamp_of
from fx.extractors.media.sound import SoundTrack
from fx.extractors.media.source import MediaError, Source
from fx.extractors.media.truncation import ends_in_zeros, hevc, is_truncated

# FFmpeg goes by content, and a playlist named .mp4 would make it open other files.
_OPEN_OPTIONS = {
    "format_whitelist": "mov,matroska,avi,mpegts,mpeg,mpegvideo,asf,flv,ogg,mxf,dv,h264,hevc,m4v,gif,"
    "wav,w64,flac,mp3,aac,aiff",
    "protocol_whitelist": "file",
    "enable_drefs": "0",
}
# Decoders then refuse a larger frame before they allocate it, whatever the container claims.
_DECODER_OPTIONS = {"max_pixels": str(FRAME_PIXELS)}
# These say nothing about the file, so its rows are not kept as all that it has.
_DISK_FAULTS = (errno.ESTALE, errno.ETIMEDOUT, errno.ENOTCONN, errno.ENODEV)
_ASSUMED_RATE = 25
_LONGEST_B_RUN = 16
# After a seek, the order of timestamps and the search for cuts take some frames to settle.
_SETTLING_FRAMES, _SETTLING_S = 32, 2
_LONGEST_RUN_UP_S = 30
_DURATION_SLACK_S = 0.25
_LAST_PACKETS = 5
"""The decoder reports a fault up to this many packets late, as it puts frames in order."""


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

    def expected_duration(self) -> float:
        with self._open() as container:
            if not (stream := _picture_stream(container)):
                return 0.0
            stated = (stream.duration or 0) * (stream.time_base or 0) or (container.duration or 0) / av.time_base
            rate = stream.guessed_rate or _ASSUMED_RATE
        # Browsers write WebM without a duration.
        return float(stated or self.count_frames() / rate)

    def has_sound(self) -> bool:
        with self._open() as container:
            return any(stream.codec_context for stream in container.streams.audio[:1])

    def listen(self, on_sound: Callable[[np.ndarray], None]) -> None:
        """Give the sound alone, on the picture's clock."""
        self.on_sound, self.sound_only = on_sound, True
        if self.has_sound():
            deque(self.decoded(), maxlen=0)

    def can_seek(self, duration: float) -> bool:
        keyframe = self._keyframe_before(duration / 2)
        return keyframe is not None and duration / 2 - keyframe.seconds < _LONGEST_RUN_UP_S

    def frames(self) -> Iterator[tuple[float, Picture]]:
        display = None
        for t, frame in self.decoded():
            display = display or Display(frame, self._pixel_aspect)
            yield t, display.picture(frame, self._pixel_aspect)

    def decoded(self) -> Iterator[tuple[float, av.VideoFrame]]:
        """The frames as the decoder gives them."""
        with self._open() as container:
            if stream := _picture_stream(container):
                yield from self._video(container, stream)
            elif container.streams.audio:
                self._audio(container, container.streams.audio[0])
            else:
                self.damage = "the file has neither picture nor sound"
        if is_truncated(self._path):
            self._note_truncation()
        if not self.duration:
            raise MediaError(f"nothing in it decodes: {self.damage or 'its stream is empty'}")

    def _open(self, **options: str) -> InputContainer:
        try:
            return av.open(
                f"file:{self._path}",
                options=_DECODER_OPTIONS,
                container_options=_OPEN_OPTIONS | options,
                metadata_errors="ignore",
            )
        except av.FFmpegError as error:
            if is_truncated(self._path):
                raise MediaError("the file is truncated: it breaks off before its index, so nothing decodes") from None
            raise MediaError(f"not a video or sound that opens, or it has no index: {error.strerror}") from None

    def _check_size(self, stream: av.VideoStream) -> None:
        size = stream.width, stream.height
        if not all(size):
            # A decoder that refuses a size also forgets it, so ask the container alone.
            with self._open(codec_whitelist="none") as container:
                stated = _picture_stream(container) or stream
                size = stated.width, stated.height
        check_size(size, FRAME_PIXELS)

    def _video(self, container: InputContainer, stream: av.VideoStream) -> Iterator[tuple[float, av.VideoFrame]]:
        self._check_size(stream)
        stream.codec_context.options = dict(_DECODER_OPTIONS)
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
        if container.format.name == "flac" and sound.lacks_stated_samples:
            self._note_truncation()

    def _decode(self, container: InputContainer, stream: av.VideoStream) -> Iterator[av.VideoFrame]:
        sounds = container.streams.audio
        sound = SoundTrack(sounds[0], self.on_sound) if sounds and self.on_sound else None
        is_first, width = True, stream.width
        keyframe = last = None
        since_damage = 0
        for packet in self._packets(container, stream, sound):
            since_damage += self.damage is not None
            if packet:
                keyframe, last = packet if packet.is_keyframe else keyframe, packet
            if self.sound_only and not is_first:
                continue
            try:
                frames = stream.decode(packet)
            except av.FFmpegError as error:
                self._note_damage(error.strerror)
                continue
            for frame in frames:
                if sound and is_first:
                    sound.start_clock(float((frame.pts or 0) * (stream.time_base or 0)))
                if frame.width != width and not is_first:
                    self._pixel_aspect = stream.codec_context.sample_aspect_ratio or self._pixel_aspect
                is_first, width = False, frame.width
                if frame.is_corrupt:
                    self._note_damage("a frame has decoding errors")
                yield frame
        if sound:
            sound.feed(None)
        # A transport stream that is cut between two of its packets shows that only in its last frame.
        if container.format.name == "mpegts" and last:
            is_last_damaged = self.damage and since_damage <= _LAST_PACKETS
            if is_last_damaged or (stream.name == "hevc" and keyframe and hevc.is_unfinished(stream, keyframe, last)):
                self._note_truncation()

    def _packets(
        self, container: InputContainer, stream: Stream, sound: SoundTrack | None = None
    ) -> Iterator[av.Packet | None]:
        """The stream's packets, and then None to drain the decoder. Those of `sound` are fed to it on the way."""
        ends: dict[int, int] = {}
        try:
            for packet in self._demux(container, stream):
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
        if _indexes_more(container) or (_promises_more(container, stream, ends) and ends_in_zeros(self._path)):
            self._note_truncation()

    def _demux(self, container: InputContainer, stream: Stream) -> Iterator[av.Packet]:
        """A seek waits until the first frame has set the clock and the display, as it does without one."""
        packets = container.demux()
        for packet in packets if self.skip_to > 0 else ():
            if self.duration and packet.stream_index == stream.index:
                keyframe = self._keyframe_before(self.skip_to - max(_SETTLING_S, _SETTLING_FRAMES * self.period))
                if keyframe and keyframe.stamp > (stamp_of(packet) or 0):
                    packets = packets_from(container, stream, keyframe)
                else:
                    yield packet
                break
            yield packet
        yield from packets

    def _keyframe_before(self, seconds: float) -> Keyframe | None:
        with self._open() as container:
            stream = _picture_stream(container)
            return keyframe_before(container, stream, seconds) if stream else None

    def _note_truncation(self) -> None:
        self.damage = f"the file is truncated: it breaks off after {self.duration or 0:.1f} s"

    def _note_damage(self, reason: str | None) -> None:
        self.damage = self.damage or f"the file is damaged near {self.duration or 0:.1f} s: {reason}"


def _picture_stream(container: InputContainer) -> av.VideoStream | None:
    stream = next((one for one in container.streams.video if not one.disposition & Disposition.attached_pic), None)
    if stream and stream.codec_context is None:
        raise MediaError("there is no decoder for this video's codec")
    return stream


def _indexes_more(container: InputContainer) -> bool:
    """Whether a stream's index points past the file's end."""
    size = container.size or math.inf
    last = (entry for stream in container.streams for entry in stream.index_entries[-1:])
    return container.format.name.startswith("mov") and any(entry.pos + entry.size > size for entry in last)


def _promises_more(container: InputContainer, stream: Stream, ends: dict[int, int]) -> bool:
    """Whether the header's duration lies beyond `ends`, how far each stream's packets reached. Whole files' can too."""
    if container.format.name == "avi":
        return (stream.frames - ends.get(stream.index, 0)) * (stream.time_base or 0) > _DURATION_SLACK_S
    if container.format.name not in ("matroska,webm", "flv"):
        return False
    reached = max((end * (container.streams[index].time_base or 0) for index, end in ends.items()), default=0)
    return (container.duration or 0) / av.time_base - reached > _DURATION_SLACK_S
