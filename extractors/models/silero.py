"""Silero's speech detector. Its package wants PyTorch, so only the ONNX file is taken."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from fx.extractors.models.model import Model, models_folder
from fx.extractors.models.wheels import read_wheel

_REQUIREMENT = "silero-vad==6.3"
_WHEEL_SHA256 = "4ac390372ab796e13051684f3f61bb87e2ee49ed947626285f4d55a19e6a3b90"
_MEMBER = "silero_vad/data/silero_vad_16k_sequence.onnx"


@dataclass(frozen=True)
class SileroModel(Model):
    is_batched: ClassVar[bool] = False

    @property
    def path(self) -> Path:
        return models_folder() / f"{self.name}-{self.sha256[:12]}.onnx"

    def fetch(self) -> None:
        self.keep(read_wheel(_REQUIREMENT, _WHEEL_SHA256, [_MEMBER])[_MEMBER])


SPEECH_DETECTOR = SileroModel(
    "speech_detector",
    "Tells speech from other sound (Silero VAD)",
    f"{_REQUIREMENT} wheel, {_MEMBER}",
    "b8918bcf4e9e13870dd43a6eda22ab4faaa0afcb22b9c7cd6bc85900d30cffca",
    "MIT",
    "Silero Team (2024). Silero VAD",
)
