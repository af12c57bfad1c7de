"""The `emotions` feature."""

from dataclasses import dataclass
from types import MappingProxyType

import numpy as np

from fx.extractors.extractor import Columns, Division
from fx.extractors.models.manifest import Output
from fx.extractors.predictions.replaceable import ReplaceableNetwork
from fx.extractors.predictions.running import likeliest
from fx.extractors.settings import setting
from fx.schemas.predictions import EMOTION_CLASSES, EMOTIONS

# As FER2013, AffectNet and RAF-DB spell them.
_ALSO_CALLED = {
    "anger": ("angry",),
    "disgust": ("disgusted",),
    "fear": ("fearful",),
    "happiness": ("happy", "joy"),
    "sadness": ("sad",),
    "surprise": ("surprised",),
}


@dataclass(frozen=True)
class EmotionSettings:
    model: str = setting("emotions", "The network: fx's own, or one from `fx models add` that has the seven classes.")


class Emotions(ReplaceableNetwork):
    name = "emotions"
    version = 1
    summary = "Probabilities of seven facial expressions"
    tables = (EMOTIONS,)
    division = Division.BY_STRETCH
    is_default = True
    Settings = EmotionSettings
    wanted = MappingProxyType({name: (name, *_ALSO_CALLED.get(name, ())) for name in EMOTION_CLASSES})

    @classmethod
    def accepts(cls, value: str, output: Output) -> bool:
        return bool(output.classes)

    def columns(self, values: np.ndarray) -> Columns:
        # A stand-in may have further classes, such as contempt, and may give them everything.
        with np.errstate(invalid="ignore"):
            shares = values / values.sum(axis=1, keepdims=True)
        return {**dict(zip(EMOTION_CLASSES, shares.T, strict=True)), "emotion": likeliest(EMOTION_CLASSES, shares)}
