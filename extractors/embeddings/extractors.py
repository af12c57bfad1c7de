"""The `embeddings` features, one for each network."""

from collections import deque
from dataclasses import dataclass
from typing import ClassVar, Literal

import cv2
import numpy as np

from fx.extractors.extractor import Columns, Division, Extractor, Need
from fx.extractors.media.picture import Picture, planar_batch
from fx.extractors.media.source import Source
from fx.extractors.models.backbones import DINOV2, RESNET50, SIDE, VGG16, Backbone
from fx.extractors.models.model import Infer, Model
from fx.extractors.predictions.running import face_crop, face_views
from fx.extractors.sampling import Sampler
from fx.extractors.settings import setting
from fx.extractors.window import Frame, Window, frame_keys
from fx.schemas.embeddings import EMBEDDINGS, EMBEDDINGS_RESNET50, EMBEDDINGS_VGG16
from fx.schemas.table import Table

FACE_SCALE = 1.3
_OF = "What is embedded: the frame's central square, or each aligned face."


@dataclass(frozen=True)
class FrameSettings:
    of: Literal["frame", "face"] = setting("frame", _OF)
    rate: float = setting(1.0, "Frames a second of video, from those that --fps keeps; 0 takes them all.", minimum=0)
    frames: int = setting(0, "If above 0, this many evenly spaced frames of each video instead.", minimum=0)


@dataclass(frozen=True)
class FaceSettings(FrameSettings):
    of: Literal["frame", "face"] = setting("face", _OF)


class Embeddings(Extractor):
    name = "embeddings"
    version = 1
    summary = "768 DINOv2 features of frames or faces"
    tables = (EMBEDDINGS,)
    Settings: ClassVar[type] = FrameSettings
    network: ClassVar[Backbone] = DINOV2
    is_grey: ClassVar[bool] = False

    def __init__(self, settings: FrameSettings, infer: Infer) -> None:
        super().__init__(settings, infer)
        self._sampler = Sampler(settings.rate)
        self._due: deque[int] = deque()

    @classmethod
    def models(cls, settings: FrameSettings) -> tuple[Model, ...]:
        return (cls.network,)

    @classmethod
    def needs_with(cls, settings: FrameSettings) -> tuple[Need, ...]:
        return (Need.FACES,) if settings.of == "face" else ()

    @classmethod
    def division_with(cls, settings: FrameSettings) -> Division:
        """Evenly spaced frames are chosen by their final numbers."""
        return Division.NONE if settings.frames or cls.__module__ != __name__ else Division.BY_STRETCH

    def begin(self, source: Source) -> bool:
        if self.settings.frames:
            total = source.count_frames()
            count = min(total, self.settings.frames)
            self._due.extend((2 * part + 1) * total // (2 * count) for part in range(count))
        return source.has_colour

    def extract(self, window: Window) -> dict[Table, Columns]:
        chosen = Window([frame for frame in window.sampled if self._takes(frame)])
        if self.settings.of == "face":
            keys, samples = (
                chosen.face_keys(),
                [face_crop(view, FACE_SCALE, (SIDE, SIDE)) for view in face_views(chosen)],
            )
        else:
            samples = [central_square(frame.picture) for frame in chosen.frames]
            keys = {**frame_keys(chosen.frames), "track": [None] * len(samples)}
        if not samples:
            return {}
        if self.is_grey:
            samples = [cv2.merge([cv2.cvtColor(sample, cv2.COLOR_RGB2GRAY)] * 3) for sample in samples]
        return {self.tables[0]: {**keys, "vector": self.infer(self.network, planar_batch(samples))[0]}}

    def _takes(self, frame: Frame) -> bool:
        if not self.settings.frames:
            return self._sampler.takes(frame.t)
        due = len(self._due)
        while self._due and self._due[0] <= frame.index:
            self._due.popleft()
        return len(self._due) < due


class ResNetEmbeddings(Embeddings):
    name = "embeddings_resnet50"
    summary = "2,048 ResNet-50 features of frames or faces"
    tables = (EMBEDDINGS_RESNET50,)
    network = RESNET50


class VggEmbeddings(Embeddings):
    name = "embeddings_vgg16"
    summary = "25,088 VGG16 features of grey faces or frames"
    tables = (EMBEDDINGS_VGG16,)
    Settings = FaceSettings
    network = VGG16
    is_grey = True


def central_square(picture: Picture) -> np.ndarray:
    """Scaled by Pillow's bicubic filter, as the networks' training pictures were."""
    from PIL import Image

    side = min(picture.width, picture.height)
    left, top = (picture.width - side) / 2, (picture.height - side) / 2

    def resize(pixels: np.ndarray) -> list[np.ndarray]:
        box = (left, top, left + side, top + side)
        return [np.asarray(Image.fromarray(pixels).resize((SIDE, SIDE), Image.Resampling.BICUBIC, box))]

    return picture.resized(resize)[0]
