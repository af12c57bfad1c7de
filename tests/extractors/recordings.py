"""Short files in each container, as programs write them."""

import io

import av
import numpy as np

from tests.extractors.test_video import CARD

FRAMES, RATE = 30, 48_000


class Pipe(io.RawIOBase):
    """A muxer cannot go back to fill in sizes, as in a browser or a live recording."""

    def __init__(self, file):
        self.write = file.write

    def writable(self):
        return True


def record(path, video=None, sound=None, *, format=None, piped=False, rate=RATE, **options):
    """1.2 seconds of moving picture, of noise, or of both."""
    random = np.random.default_rng(0)
    with (
        path.open("wb") as file,
        av.open(Pipe(file) if piped else file, "w", format, container_options=options) as container,
    ):
        settings = {"g": "10", "preset": "ultrafast"} | (
            {"x265-params": "log-level=none"} if video == "libx265" else {}
        )
        layout = "yuvj420p" if video == "mjpeg" else "yuv420p"
        pictures = video and container.add_stream(video, 25, settings, width=160, height=96, pix_fmt=layout)
        sounds = sound and container.add_stream(sound, rate, layout="mono", bit_rate=64_000)
        for index in range(FRAMES):
            if pictures:
                pixels = np.roll(CARD, 3 * index, axis=1) + random.integers(0, 24, CARD.shape, np.uint8)
                container.mux(pictures.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
            if sounds:
                frame = av.AudioFrame.from_ndarray(random.integers(-999, 999, (1, rate // 25), np.int16), layout="mono")
                frame.sample_rate, frame.pts = rate, index * (rate // 25)
                container.mux(sounds.encode(frame))
        for stream in container.streams:
            container.mux(stream.encode())
    return path
