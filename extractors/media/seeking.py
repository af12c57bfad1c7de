"""Find where decoding can begin, short of a given time."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import dropwhile

import av
from av.container import InputContainer
from av.stream import Stream

# Containers without an index, such as transport streams, land on any packet, and the next keyframe may be too late.
_STEPS_BACK_S = (0, 2, 8, 32)


@dataclass(frozen=True)
class Keyframe:
    seek_to: int
    stamp: int
    """Both in the stream's time base."""
    seconds: float
    """Roughly, since the stream's start."""


def keyframe_before(container: InputContainer, stream: Stream, seconds: float) -> Keyframe | None:
    """It moves the container. None if the container cannot say."""
    base, start = float(stream.time_base or 1), stream.start_time or 0
    target = start + round(seconds / base)
    with contextlib.suppress(av.FFmpegError):
        for back in _STEPS_BACK_S:
            seek_to = max(start, target - round(back / base))
            container.seek(seek_to, stream=stream)
            for packet in container.demux(stream):
                if (stamp := stamp_of(packet)) is None:
                    continue
                if stamp > target:
                    break
                if packet.is_keyframe:
                    return Keyframe(seek_to, stamp, (stamp - start) * base)
    return None


def packets_from(container: InputContainer, stream: Stream, keyframe: Keyframe) -> Iterator[av.Packet]:
    container.seek(keyframe.seek_to, stream=stream)
    return dropwhile(lambda packet: packet.stream_index != stream.index or not packet.is_keyframe, container.demux())


def stamp_of(packet: av.Packet) -> int | None:
    return packet.dts if packet.pts is None else packet.pts
