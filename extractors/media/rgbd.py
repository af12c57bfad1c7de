"""RGB-D recordings: pictures that carry depth in metres, and perhaps the user's mask."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

import numpy as np

from fx.extractors.media.picture import Picture, RgbPicture
from fx.extractors.media.recordings import FrameFiles, Recording
from fx.extractors.media.rgbd_settings import RgbdSettings
from fx.extractors.media.source import MediaError, Source
from fx.extractors.media.still import ImageFile, read_depth_map, read_mask
from fx.extractors.media.video import VideoFile

Content = TypeVar("Content")

_NOMINAL_RATE = 30
"""Paces tracking in a sequence whose rate is unknown. No stored value depends on it being right."""
_SATURATED = 65535
_NEAREST_M = 0.15
_JUDGED_FROM = 0.01
"""The share of a depth map that must have readings for its units to be checked."""


class _WrongUnits(MediaError):
    """It spoils the frames before it too."""


class _DepthSource(Source):
    kind = "rgbd"
    has_depth = True

    def __init__(self, root: Path, recording: Recording, settings: RgbdSettings) -> None:
        self._root, self._recording, self._settings = root, recording, settings
        self._units_checked = False

    def _metres(self, values: np.ndarray) -> np.ndarray:
        """0 where there is no reading."""
        is_reading = np.isfinite(values) & (values > 0) & (values != _SATURATED)
        depth = np.where(is_reading, values, 0).astype(np.float32) / self._settings.units_a_metre
        if not self._units_checked and is_reading.mean() > _JUDGED_FROM:
            self._units_checked = True
            if not _NEAREST_M <= (median := np.median(depth[is_reading])) <= self._settings.farthest:
                raise _WrongUnits(
                    f"with rgbd.units={self._settings.units} its median depth is {median:.3g} m, which is implausible: "
                    "set rgbd.units (TUM data has 5000), or raise rgbd.farthest"
                )
        return depth


class ImageSequence(_DepthSource):
    def __init__(self, root: Path, recording: Recording, settings: RgbdSettings) -> None:
        super().__init__(root, recording, settings)
        self.is_timed = recording.is_timed or settings.fps > 0
        self.has_colour = any(frame.colour for frame in recording.frames)
        self.has_masks = any(frame.mask for frame in recording.frames)

    def count_frames(self) -> int:
        return len(self._recording.frames)

    def frames(self) -> Iterator[tuple[float, Picture]]:
        frames, size = self._recording.frames, None
        rate = 1 if self._recording.is_timed else self._settings.fps or _NOMINAL_RATE
        step = frames[-1].position / (len(frames) - 1) if self._recording.is_timed and frames[1:] else 1
        for index, files in enumerate(frames):
            try:
                picture = self._picture(files)
                if (picture.width, picture.height) != (size := size or (picture.width, picture.height)):
                    raise MediaError(f"{files.colour or files.depth} has another size than the frames before it")
            except MediaError as error:
                if not index or isinstance(error, _WrongUnits):
                    raise
                self.damage = f"the recording breaks off at frame {index}: {error}"
                return
            self.progress = index / len(frames)
            self.duration = (files.position + step) / rate if self.is_timed else None
            yield files.position / rate, picture

    def _picture(self, files: FrameFiles) -> Picture:
        depth = self._metres(self._read(files.depth, read_depth_map)) if files.depth else None
        if files.colour:
            picture = self._read(files.colour, lambda path: next(ImageFile(path).frames())[1])
        else:
            assert depth is not None
            picture = RgbPicture(np.zeros((*depth.shape, 3), np.uint8))
        picture.depth = _fitting(depth, picture, "depth")
        picture.mask = _fitting(self._read(files.mask, read_mask), picture, "mask") if files.mask else None
        return picture

    def _read(self, name: str, read: Callable[[Path], Content]) -> Content:
        try:
            return read(self._root / name)
        except MediaError as error:
            raise MediaError(f"{name}: {error}") from None


class VideoPair(_DepthSource):
    """Each video's clock starts at its own first frame."""

    def __init__(self, root: Path, recording: Recording, settings: RgbdSettings) -> None:
        super().__init__(root, recording, settings)
        assert recording.videos
        self._colour, self._depth = (VideoFile((root / name).absolute()) for name in recording.videos)

    def count_frames(self) -> int:
        return self._colour.count_frames()

    def frames(self) -> Iterator[tuple[float, Picture]]:
        self._colour.on_sound = self.on_sound
        depths = self._depth_frames()
        now, following = next(depths), next(depths, None)
        for t, picture in self._colour.frames():
            while following and abs(following[0] - t) <= abs(now[0] - t):
                now, following = following, next(depths, None)
            is_current = abs(now[0] - t) <= 0.6 * self._depth.period
            picture.depth = _fitting(now[1], picture, "depth") if is_current else None
            self.progress = self._colour.progress
            yield t, picture
        self.duration = self._colour.duration
        self.damage = self._colour.damage or (self._depth.damage and f"in the depth video, {self._depth.damage}")

    def _depth_frames(self) -> Iterator[tuple[float, np.ndarray]]:
        for t, frame in self._depth.decoded():
            if not frame.format.name.startswith("gray16"):
                raise MediaError(f"its depth video is {frame.format.name}; it must be lossless 16-bit grey, as FFV1 is")
            yield t, self._metres(frame.to_ndarray())
        if self._depth.duration is None:
            raise MediaError("its depth video has no frames")


def _fitting(layer: np.ndarray | None, picture: Picture, role: str) -> np.ndarray | None:
    """Any resolution will do, but another shape shows that the layer is not aligned with the picture."""
    if layer is not None and not math.isclose(
        layer.shape[1] / len(layer), picture.width / picture.height, rel_tol=0.02
    ):
        raise MediaError(
            f"its {role} is {layer.shape[1]}x{len(layer)} and its colour {picture.width}x{picture.height}: "
            "align them to one view first"
        )
    return layer
