"""Make a small corpus from scikit-image's photographs: `python examples/make_corpus.py FOLDER`."""

import math
import sys
from collections.abc import Callable
from pathlib import Path

import av
import cv2
import numpy as np
from PIL import Image
from skimage import data

WIDTH, HEIGHT, RATE = 640, 360, 25


def placed(photograph: np.ndarray, x: float, tilt: float = 0.0) -> np.ndarray:
    """A frame with the photograph's face at `x`, tilted by that many degrees."""
    face = (225, 120)
    transform = cv2.getRotationMatrix2D(face, tilt, 0.9)
    transform[:, 2] += (x - face[0], 130 - face[1])
    return cv2.warpAffine(photograph, transform, (WIDTH, HEIGHT), borderValue=(200, 200, 200))


def write_clip(path: Path, seconds: int, draw: Callable[[float], np.ndarray]) -> None:
    with av.open(path, "w") as container:
        stream = container.add_stream("mpeg4", RATE, width=WIDTH, height=HEIGHT, bit_rate=2_000_000)
        for index in range(seconds * RATE):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(draw(index / RATE), format="rgb24")))
        container.mux(stream.encode())


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    astronaut = data.astronaut()
    for name, pixels in {"astronaut": astronaut, "cat": data.chelsea(), "coffee": data.coffee()}.items():
        Image.fromarray(pixels).save(folder / f"{name}.jpg", quality=90)
    write_clip(folder / "swaying.mp4", 4, lambda t: placed(astronaut, 320 + 40 * math.sin(2 * t), 12 * math.sin(3 * t)))
    write_clip(folder / "entering.mp4", 3, lambda t: placed(astronaut, -200 + 180 * t))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
