"""The paper's low-level features the straightforward way, with scikit-image, SciPy, PyWavelets and OpenCV.

    python aesthetics_peer.py WORKERS PHOTOGRAPH...

These are the tests' reference functions, except that OpenCV and scikit-image stand in wherever the reference is slow
only in order to be exact. It looks for no faces or bodies, and writes nothing.
"""

import os
import sys
from pathlib import Path

# Before NumPy starts its threads: there is one process a core.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from multiprocessing import Pool

import cv2
import numpy as np
from PIL import Image
from skimage import color, feature

from tests.aesthetics import reference

# Any table costs the same to look up, and the real one cannot be shipped.
NAME_TABLE = np.arange(32**3) % 11


def colourfulness(rgb: np.ndarray) -> float:
    weights = (reference.histogram_64(rgb), np.full(64, 1 / 64))
    ours, uniform = (np.column_stack([shares, reference.BIN_LUV]).astype(np.float32) for shares in weights)
    return cv2.EMD(ours, uniform, cv2.DIST_L2)[0]


def regions(rgb: np.ndarray) -> list[float]:
    luv = cv2.cvtColor(reference.shrunk(rgb, 128, Image.Resampling.BOX), cv2.COLOR_RGB2Luv)
    until = (cv2.TERM_CRITERIA_MAX_ITER | cv2.TERM_CRITERIA_EPS, 20, 0.1)
    return reference.linked_regions(cv2.pyrMeanShiftFiltering(luv, 7, 6.5, maxLevel=0, termcrit=until).astype(float))


def describe(path: str) -> np.ndarray:
    rgb = np.asarray(Image.open(path).convert("RGB"))
    working, square = reference.working_image(rgb), reference.square_image(rgb)
    y8, gist = reference.grey(square), reference.gist(square)
    return np.hstack(
        [
            reference.paper_scalars(working, y8, color.rgb2hsv(working), gist, NAME_TABLE, colourfulness, regions),
            reference.block_colours(color.rgb2hsv(square)),
            reference.lbp_histograms(feature.local_binary_pattern(y8, 8, 2).astype(int)),
            gist,
            reference.dense_sift(y8),
        ]
    )


if __name__ == "__main__":
    with Pool(int(sys.argv[1])) as pool:
        print(len(pool.map(describe, sys.argv[2:], chunksize=1)))
