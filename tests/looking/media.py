"""Media whose frames can be told apart after they have been drawn on."""

import av
import numpy as np

UNEVEN = "day 1/-6otZ.003.mp4"
HOSTILE = "<script>alert(1)<\\script>\"'=..&amp; <img src=x onerror=alert(1)>.png"
TIMES = [0, 40, 80, 100, 120, 300, 340, 380, 420, 500, 620, 660, 700, 740, 900, 940, 980, 1020]
"""In milliseconds."""
BEEP_S = 1.0


def numbered(pixels, index):
    pixels[-30:, -30:] = 10 * index
    return pixels


def number(pixels):
    """Of a frame drawn at its own size, 480 by 270."""
    return round(pixels[248:262, 458:472].mean() / 10)


def beep(container, *, with_picture):
    """Two seconds of silence, but for a tone that begins at `BEEP_S`."""
    pictures = with_picture and container.add_stream("libx264", 5, width=64, height=64)
    sounds = container.add_stream("aac" if with_picture else "pcm_s16le", 16_000, layout="mono")
    t = np.arange(32_000) / 16_000
    tone = (9000 * np.sin(2 * np.pi * 220 * t) * (t >= BEEP_S) * (t < BEEP_S + 0.3)).astype(np.int16)
    for index, samples in enumerate(np.split(tone, 10)):
        if pictures:
            container.mux(pictures.encode(av.VideoFrame.from_ndarray(np.full((64, 64, 3), 90, np.uint8), "rgb24")))
        block = av.AudioFrame.from_ndarray(samples[None], layout="mono")
        block.sample_rate, block.pts = 16_000, index * len(samples)
        container.mux(sounds.encode(block))
    for stream in container.streams:
        container.mux(stream.encode())
