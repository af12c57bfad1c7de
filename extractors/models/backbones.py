"""Large pretrained networks from Hugging Face, pinned by revision and hash."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from fx.extractors.models.model import Model, download_failure, models_folder
from fx.schemas.exceptions import FxError

# Raise this when the graphs change, so that cached files are made again.
_GRAPH_VERSION = 1
SIDE = 224
IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


@dataclass(frozen=True)
class Backbone(Model):
    """`name` is also its function in `backbone_graphs`, and `source` is `huggingface.co/OWNER/NAME@REVISION`."""

    is_on_request: ClassVar[bool] = True

    @property
    def path(self) -> Path:
        return models_folder() / f"{self.name}-{self.sha256[:12]}-{_GRAPH_VERSION}.onnx"

    def download(self) -> Path:
        """The published safetensors file, in Hugging Face's own cache."""
        from huggingface_hub import hf_hub_download

        repository, revision = self.source.partition("/")[2].split("@")
        try:
            path = Path(hf_hub_download(repository, "model.safetensors", revision=revision, token=False))
        except Exception as error:  # Its errors come from whichever HTTP library it uses.
            raise download_failure("huggingface.co", str(error).partition("\n")[0]) from None
        with path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != self.sha256:
                raise FxError(f"{path} has the wrong SHA-256, so it was not used. Delete it, and try again.")
        return path

    def fetch(self) -> None:
        from safetensors import safe_open

        from fx.extractors.models import backbone_graphs

        with safe_open(self.download(), "numpy") as weights:
            self.keep(getattr(backbone_graphs, self.name)(weights.get_tensor))


DINOV2 = Backbone(
    "dinov2_small",
    "General image features, for `embeddings`",
    "huggingface.co/facebook/dinov2-small@ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    "Apache-2.0",
    "Oquab et al. (2024). DINOv2: Learning Robust Visual Features without Supervision. arXiv:2304.07193",
)
RESNET50 = Backbone(
    "resnet50",
    "ImageNet features, for `embeddings_resnet50`",
    "huggingface.co/timm/resnet50.a1_in1k@767268603ca0cb0bfe326fa87277f19c419566ef",
    "773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb",
    "Apache-2.0",
    "Wightman et al. (2021). ResNet strikes back: An improved training procedure in timm. arXiv:2110.00476",
)
VGG16 = Backbone(
    "vgg16",
    "ImageNet features, for `embeddings_vgg16`",
    "huggingface.co/timm/vgg16.tv_in1k@b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
    "57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8",
    "BSD-3-Clause",
    "Simonyan and Zisserman (2015). Very Deep Convolutional Networks for Large-Scale Image Recognition. "
    "arXiv:1409.1556",
)
BACKBONES = (DINOV2, RESNET50, VGG16)
