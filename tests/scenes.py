"""Pictures and clips with known contents."""

from fractions import Fraction
from functools import cache

import av
import cv2
import numpy as np
from PIL import Image
from skimage import data

BACKGROUND = (190, 200, 205)
# In the cut-out below: the middle of the face, and its width from ear to ear.
FACE_CENTRE, FACE_WIDTH = (105, 118), 92

# With AVX-512, x264's macroblock tree gives other bytes on every run, and threads give others on every machine.
_X264 = {"crf": "14", "preset": "veryfast", "mbtree": "0", "threads": "1"}


@cache
def bust(person=0):
    """A head and shoulders. Each number is someone else: mirrored, and in other colours."""
    pixels = data.astronaut()[:300, 120:330]
    if person % 2:
        pixels = pixels[:, ::-1]
    tint = [(1, 1, 1), (0.55, 0.62, 0.8), (0.8, 0.95, 0.55)][person % 3]
    return (pixels * tint).astype(np.uint8)


def scene(*people, size=(480, 270)):
    """Each person is (number, x, y, face width); later ones stand in front."""
    frame = np.full((size[1], size[0], 3), BACKGROUND, np.uint8)
    for person, x, y, width in people:
        scale = width / FACE_WIDTH
        pixels = cv2.GaussianBlur(bust(person), (0, 0), 0.4 / scale) if scale < 0.7 else bust(person)
        transform = np.array([[scale, 0, x - scale * FACE_CENTRE[0]], [0, scale, y - scale * FACE_CENTRE[1]]])
        cv2.warpAffine(pixels, transform, size, frame, borderMode=cv2.BORDER_TRANSPARENT)
    return frame


def write_image(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **options)
    return path


def write_video(path, frames, rate=25, *, times=None, codec="libx264", prepare=None, convert=None, **options):
    """`times` are in milliseconds. `prepare` gets the stream, and `convert` each frame."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(f"file:{path}", "w", container_options=options) as container:
        stream = None
        for index, pixels in enumerate(frames):
            if stream is None:
                quality = dict(_X264) if codec == "libx264" else {}
                stream = container.add_stream(codec, rate, quality, width=pixels.shape[1], height=pixels.shape[0])
                stream.bit_rate = 4_000_000
                if times:
                    stream.codec_context.time_base = Fraction(1, 1000)
                if prepare:
                    prepare(stream)
            frame = av.VideoFrame.from_ndarray(pixels, format="rgb24")
            frame = convert(frame) if convert else frame
            if times:
                frame.pts, frame.time_base = times[index], Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path
