"""A file's sound as one channel at 16 kHz, in step with the picture's clock."""

import contextlib
from collections.abc import Callable

import av
import numpy as np

from fx.extractors.media.clock import RESTART_S
from fx.extractors.media.source import SAMPLE_RATE, MediaError

_DRIFT_S = 0.04
"""Timestamps that stray further from the count of samples mean a gap, or an overlap."""


class SoundTrack:
    """Hands on samples of which the first lies at time 0. Where sound is missing, they are zeros."""

    def __init__(self, stream: av.AudioStream, on_sound: Callable[[np.ndarray], None]) -> None:
        if stream.codec_context is None:
            raise MediaError("there is no decoder for its sound's codec")
        self.stream, self._on_sound = stream, on_sound
        self._early: list[av.AudioFrame] = []
        self._origin: float | None = None
        self._resampler: tuple[tuple, av.AudioResampler] | None = None
        self._surplus = 0
        self._has_lost_last = False
        self.seconds = 0.0
        """How far the sound has got."""

    @property
    def lacks_stated_samples(self) -> bool:
        """For a format that states its length to the sample, or not at all."""
        stated = float((self.stream.duration or 0) * (self.stream.time_base or 0))
        return stated - self.seconds > 1e-3 if stated else self._has_lost_last

    def start_clock(self, origin: float) -> None:
        """The container's time that counts as 0. Sound waits until it is known."""
        self._origin = origin
        for frame in self._early:
            self._take(frame)
        self._early = []

    def feed(self, packet: av.Packet | None) -> None:
        """None at the end. A packet that does not decode becomes a gap."""
        frames = []
        with contextlib.suppress(av.FFmpegError):
            frames = self.stream.decode(packet)
        if packet is not None:
            self._has_lost_last = not frames
        for frame in frames:
            self._take(frame)
        if packet is None:
            self._resample(None)

    def _take(self, frame: av.AudioFrame) -> None:
        if self._origin is None:
            self._early.append(frame)
            return
        gap = 0.0 if frame.time is None else frame.time - self._origin - self.seconds
        if self.seconds and gap < -RESTART_S:
            self._origin += gap
        elif abs(gap) > _DRIFT_S or not self._resampler:
            self.seconds += gap
            self._surplus -= round(gap * SAMPLE_RATE)
            while self._surplus < 0:
                silence = np.zeros(min(-self._surplus, SAMPLE_RATE), np.float32)
                self._surplus += len(silence)
                self._on_sound(silence)
        form = (frame.format.name, frame.layout.name, frame.sample_rate)
        if not self._resampler or self._resampler[0] != form:
            self._resample(None)
            self._resampler = form, av.AudioResampler("fltp", rate=SAMPLE_RATE)
        self.seconds += frame.samples / frame.sample_rate
        frame.pts = None
        self._resample(frame)

    def _resample(self, frame: av.AudioFrame | None) -> None:
        for block in self._resampler[1].resample(frame) if self._resampler else ():
            samples = np.nan_to_num(block.to_ndarray().mean(axis=0))
            dropped = min(self._surplus, len(samples))
            self._surplus -= dropped
            self._on_sound(samples[dropped:])
