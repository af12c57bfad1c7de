"""An MP4 that browsers and ordinary players open, with each picture at its own time."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from av.container import OutputContainer

from fx.extractors.media.picture import Size
from fx.extractors.media.source import SAMPLE_RATE
from fx.featurestore.destinations import new_file

_TICK = Fraction(1, 90_000)
# Without B-frames, packets come in the order of their pictures.
_QUALITY = {"preset": "superfast", "crf": "21", "bf": "0"}
# By ITU-T H.273. Untagged, players would guess BT.709's matrix for a large picture, and OpenCV's is BT.601's.
_COLOURS = {"colorspace": 6, "color_range": 1, "color_primaries": 1, "color_trc": 1}


class Movie:
    """Times are the recording's. The movie's own begin at its first picture."""

    def __init__(self, container: OutputContainer, size: Size, rate: float, start: float) -> None:
        """No picture will come from before `start`."""
        self._container, self._start = container, start
        self._video: Any = container.add_stream("libx264", options=_QUALITY, width=size[0], height=size[1])
        self._video.time_base = self._video.codec_context.time_base = _TICK
        self._video.codec_context.framerate = Fraction(max(rate, 1)).limit_denominator(1001)
        self._video.codec_context.thread_type = "FRAME"
        for name, code in _COLOURS.items():
            setattr(self._video.codec_context, name, code)
        # A track that gets no samples is left out of the file.
        self._audio = container.add_stream("aac", SAMPLE_RATE, layout="mono", bit_rate=48_000)
        self._origin: float | None = None
        self._waiting: av.VideoFrame | None = None
        self._durations: dict[int, int] = {}
        self._sound = np.zeros(0, np.float32)
        self._sound_from = 0
        """The number, in the recording, of the first sample that waits."""
        self.frames = 0

    @property
    def heard(self) -> float:
        return (self._sound_from + len(self._sound)) / SAMPLE_RATE

    def hear(self, samples: np.ndarray) -> None:
        """All of the recording's sound, from time 0. It waits for the pictures to catch up."""
        self._sound = np.concatenate([self._sound, samples], dtype=np.float32)
        self._take_sound(self._start)

    def add(self, pixels: np.ndarray, t: float) -> None:
        self._origin = t if self._origin is None else self._origin
        planes: Any = cv2.cvtColor(pixels, cv2.COLOR_RGB2YUV_I420)
        frame = av.VideoFrame.from_numpy_buffer(planes, "yuv420p")
        frame.pts, frame.time_base = self._write_until(t), _TICK
        self._waiting = frame
        self.frames += 1

    def end(self, t: float) -> None:
        self._write_until(t)
        self._encode(None)
        self._container.mux(self._audio.encode(None))

    def _write_until(self, t: float) -> int:
        """The picture that waits lasts until then. Returns the tick."""
        assert self._origin is not None
        tick = round((t - self._origin) / _TICK)
        if self._waiting and (began := self._waiting.pts) is not None:
            tick = max(tick, began + 1)
            self._durations[began] = tick - began
            self._encode(self._waiting)
        origin = round(self._origin * SAMPLE_RATE)
        late = max(0, origin - self._sound_from)
        first = self._sound_from + late - origin
        if len(samples := self._take_sound(t)[late:]):
            block = av.AudioFrame.from_ndarray(samples[None], "fltp", "mono")
            block.sample_rate, block.pts = SAMPLE_RATE, first
            self._container.mux(self._audio.encode(block))
        return tick

    def _take_sound(self, t: float) -> np.ndarray:
        taken, self._sound = np.split(self._sound, [max(0, round(t * SAMPLE_RATE) - self._sound_from)])
        self._sound_from += len(taken)
        return taken

    def _encode(self, frame: av.VideoFrame | None) -> None:
        for packet in self._video.encode(frame):
            packet.duration = self._durations.pop(packet.pts)
            self._container.mux(packet)


@contextmanager
def new_movie(path: Path, size: Size, rate: float, start: float) -> Iterator[Movie]:
    # FFmpeg moves the index to the front, where a browser needs it, only in a file that it has opened itself.
    with (
        new_file(path, overwrite=True) as sink,
        av.open(f"file:{sink.name}", "w", "mp4", container_options={"movflags": "+faststart"}) as container,
    ):
        yield Movie(container, size, rate, start)
