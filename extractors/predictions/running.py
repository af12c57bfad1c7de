"""Show a network the faces or the frames that its manifest asks for."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fx.extractors.faces.alignment import align
from fx.extractors.media.picture import Picture, Region, Size, planar_batch
from fx.extractors.models.described import DescribedModel
from fx.extractors.models.model import Infer
from fx.extractors.window import Window

FaceView = tuple[Picture, np.ndarray, Region]
"""A face's picture, its (2, 68) landmarks or NaN, and its box."""


def face_views(window: Window) -> list[FaceView]:
    return [
        (frame.picture, landmarks, face.box)
        for (frame, _, face), landmarks in zip(window.faces, window.landmarks, strict=True)
    ]


def face_crop(view: FaceView, scale: float, size: Size) -> np.ndarray:
    """The aligned face as (height, width, 3). An input that is not square sees more of the surroundings."""
    picture, landmarks, box = view
    square = align(landmarks, box, scale)
    pixel = square.width / min(size)
    return picture.sample(replace(square, width=pixel * size[0], height=pixel * size[1]), size, smooth=True)


def predict_faces(model: DescribedModel, views: Sequence[FaceView], infer: Infer) -> list[np.ndarray]:
    """For each of the manifest's outputs, a row of values a face."""
    return _predict(model, [face_crop(view, model.manifest.scale, model.manifest.pixels) for view in views], infer)


def predict_frames(model: DescribedModel, pictures: Sequence[Picture], infer: Infer) -> list[np.ndarray]:
    """The same for whole pictures, each stretched to the input's size."""
    samples = [picture.sample(picture.whole, model.manifest.pixels, smooth=True) for picture in pictures]
    return _predict(model, samples, infer)


def likeliest(classes: Sequence[str], probabilities: np.ndarray) -> list[str | None]:
    measured = np.isfinite(probabilities).all(axis=1)
    return [classes[best] if known else None for best, known in zip(probabilities.argmax(1), measured, strict=True)]


def _predict(model: DescribedModel, samples: Sequence[np.ndarray], infer: Infer) -> list[np.ndarray]:
    if not samples:
        return [np.empty((0, len(output.value_columns)), np.float32) for output in model.manifest.outputs]
    return infer(model, planar_batch(samples))
