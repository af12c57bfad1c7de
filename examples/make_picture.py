"""Make the README's picture: `python examples/make_picture.py docs/images/show.jpg`.

The clip is scikit-image's photograph of Eileen Collins (NASA, public domain), moved about so that there is a timeline.
"""

import math
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from skimage import data

from fx.pipeline import extract
from fx.pipeline.showing.showing import show

SIZE, FACE, SECONDS, RATE = (480, 560), (225, 120), 8, 25


def moved(photograph: np.ndarray, t: float) -> np.ndarray:
    transform = cv2.getRotationMatrix2D(FACE, 9 * math.sin(1.6 * t), 1.85 + 0.2 * math.sin(0.9 * t - 2))
    transform[:, 2] += (SIZE[0] / 2 + 25 * math.sin(2.3 * t) - FACE[0], 215 - FACE[1])
    return cv2.warpAffine(photograph, transform, SIZE, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)


def main(destination: Path) -> None:
    astronaut = data.astronaut()
    with tempfile.TemporaryDirectory() as scratch:
        clips, store, picture = (Path(scratch, name) for name in ("clips", "store", "shown.png"))
        clips.mkdir()
        clip = cv2.VideoWriter(str(clips / "astronaut.mp4"), cv2.VideoWriter.fourcc(*"mp4v"), RATE, SIZE)
        for index in range(SECONDS * RATE):
            clip.write(moved(astronaut, index / RATE)[..., ::-1])
        clip.release()
        extract(clips, store=store, features="faces,landmarks,emotions,gaze,motion,distance")
        show("clips", "astronaut", picture, store=store, at=4.1, size=SIZE[1])
        with Image.open(picture) as shown:
            shown.save(destination, quality=90, subsampling=0, optimize=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
