"""Make the kinds of file that users have out of one clip, each in a folder of its own."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np
from PIL import Image

_FILES = 2
_SECONDS = 2
# Width, height, frames a second, codec, and how many people stand side by side and above each other.
_VIDEOS = {
    "1080p": (1920, 1080, 30, "libx264", 1),
    "4K": (3840, 2160, 30, "libx264", 1),
    "4 people": (1920, 1080, 30, "libx264", 2),
    "60 fps": (1280, 720, 60, "libx264", 1),
    "HEVC": (1920, 1080, 30, "libx265", 1),
}
_STILLS = {"12 MP": (4000, 3000, 4), "tiny": (96, 72, 1)}


def make_inputs(clip: Path, folder: Path) -> dict[str, Path]:
    """Folders that exist are kept."""
    folders = {name: folder / name.replace(" ", "-") for name in (*_VIDEOS, *_STILLS)}
    for name, place in folders.items():
        if place.exists():
            continue
        place.mkdir(parents=True)
        if name in _VIDEOS:
            width, height, rate, codec, across = _VIDEOS[name]
            for part in range(_FILES):
                frames = islice(_frames(clip), part * 60, part * 60 + rate * _SECONDS)
                tiled = (_resized(np.tile(frame, (across, across, 1)), width, height) for frame in frames)
                _write_video(place / f"{part}.mp4", tiled, width, height, rate, codec)
        else:
            width, height, count = _STILLS[name]
            for index, frame in enumerate(islice(_frames(clip), 0, 40 * count, 40)):
                margin = (frame.shape[1] - frame.shape[0] * 4 // 3) // 2
                pixels = _resized(frame[:, margin : frame.shape[1] - margin], width, height)
                # A camera's grain, without which the file would decode unrealistically fast.
                grain = np.random.default_rng(index).integers(0, 6, pixels.shape, np.uint8)
                Image.fromarray(cv2.add(pixels, grain)).save(place / f"{index}.jpg", quality=92)
    return folders


def _frames(clip: Path) -> Iterator[np.ndarray]:
    with av.open(f"file:{clip}") as container:
        yield from (frame.to_ndarray(format="rgb24") for frame in container.decode(video=0))


def _resized(pixels: np.ndarray, width: int, height: int) -> np.ndarray:
    return cv2.resize(
        pixels, (width, height), interpolation=cv2.INTER_CUBIC if width > pixels.shape[1] else cv2.INTER_AREA
    )


def _write_video(path: Path, frames: Iterable[np.ndarray], width: int, height: int, rate: int, codec: str) -> None:
    """With a gliding tone for its sound."""
    with av.open(f"file:{path}", "w") as container:
        options = {"preset": "veryfast", "crf": "21", "x265-params": "log-level=error"}
        video = container.add_stream(codec, rate, options, width=width, height=height)
        audio = container.add_stream("aac", 48_000, layout="mono")
        for pixels in frames:
            container.mux(video.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
        times = np.arange(48_000 * _SECONDS) / 48_000
        sound = av.AudioFrame.from_ndarray(
            np.sin(2 * np.pi * (120 + 20 * times) * times)[None].astype("f4") / 4, "flt", "mono"
        )
        sound.sample_rate, sound.pts, sound.time_base = 48_000, 0, Fraction(1, 48_000)
        container.mux([*audio.encode(sound), *audio.encode(), *video.encode()])
