"""The one architecture: eight plain convolutions, which onnxruntime runs near a core's peak."""

import torch
from torch import Tensor, nn

from fx.extractors.models.manifest import LUMA

VARIANCE_FLOOR = 1e-3
FEATURES = 192


class Layer(nn.Module):
    def __init__(self, inputs: int, outputs: int, *, kernel: int = 3, stride: int = 1) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding=1, bias=False)
        self.norm = nn.BatchNorm2d(outputs)

    def forward(self, maps: Tensor) -> Tensor:
        return self.norm(self.convolution(maps)).relu_()


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first, self.second = Layer(channels, channels), Layer(channels, channels)

    def forward(self, maps: Tensor) -> Tensor:
        return maps + self.second(self.first(maps))


class Trunk(nn.Module):
    """From RGB pictures of any size, with values from 0 to 1, to a vector of features each."""

    def __init__(self, *, grey: bool) -> None:
        super().__init__()
        self.grey = grey
        self.stages = nn.Sequential(
            Layer(3, 32, kernel=4, stride=2),
            Layer(32, 48, stride=2),
            Residual(48),
            Layer(48, 96, stride=2),
            Residual(96),
            Layer(96, FEATURES, stride=2),
        )

    def forward(self, pictures: Tensor) -> Tensor:
        if self.grey:
            pictures = (pictures * torch.tensor(LUMA).view(3, 1, 1)).sum(1, keepdim=True).expand_as(pictures)
        standard = nn.functional.layer_norm(pictures, pictures.shape[1:], eps=VARIANCE_FLOOR)
        return self.stages(standard.contiguous(memory_format=torch.channels_last)).mean((2, 3))

    def layers(self) -> list[Layer]:
        return [module for module in self.modules() if isinstance(module, Layer)]
