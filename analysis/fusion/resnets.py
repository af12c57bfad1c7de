"""The two residual networks: a one-dimensional one for the waveform, and ResNet-50 to fine-tune."""

import torch
from torch import nn
from torch.nn import functional

from fx.extractors.models.backbones import IMAGENET_MEAN, IMAGENET_STD

HEARD = 128
SOUND_KERNEL, SOUND_STRIDE = 9, 4


class SoundLayer(nn.Module):
    def __init__(self, before: int, after: int, kernel: int, stride: int) -> None:
        super().__init__()
        self.convolution = nn.Conv1d(before, after, kernel, stride, kernel // 2, bias=False)
        self.norm = nn.BatchNorm1d(after)

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        # The usual running mean remembers its start for longer than a small corpus trains.
        self.norm.momentum = max(0.1, 1 / (1 + int(self.norm.get_buffer("num_batches_tracked"))))
        return self.norm(self.convolution(values))


class SoundBlock(nn.Module):
    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        stride = 1 if before == after else SOUND_STRIDE
        self.first, self.second = (
            SoundLayer(before, after, SOUND_KERNEL, stride),
            SoundLayer(after, after, SOUND_KERNEL, 1),
        )
        self.shortcut = None if before == after else SoundLayer(before, after, 1, stride)

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        passed = self.shortcut(values) if self.shortcut else values
        return (self.second(self.first(values).relu_()) + passed).relu_()


class SoundNetwork(nn.Module):
    """The auditory stream of Güçlütürk et al. (2016) less its last stage: ResNet-18 with each n x n made n² x 1.

    With the fusion model's head, its 13 convolutions make 14 layers.
    """

    def __init__(self) -> None:
        super().__init__()
        self.stem = SoundLayer(1, 32, 49, SOUND_STRIDE)
        self.blocks = [
            SoundBlock(*widths) for widths in ((32, 32), (32, 32), (32, 64), (64, 64), (64, HEARD), (HEARD, HEARD))
        ]
        self.stages = nn.Sequential(*self.blocks)

    def forward(self, sounds: torch.Tensor) -> torch.Tensor:
        """From (items, samples) to (items, 128)."""
        values = self.stem(sounds[:, None]).relu_()
        return self.stages(functional.max_pool1d(values, SOUND_KERNEL, SOUND_STRIDE, SOUND_KERNEL // 2)).mean(dim=2)


class _Bottleneck(nn.Module):
    def __init__(self, before: int, width: int, stride: int) -> None:
        super().__init__()
        self.conv1, self.bn1 = _image_layer(before, width, 1, 1)
        self.conv2, self.bn2 = _image_layer(width, width, 3, stride)
        self.conv3, self.bn3 = _image_layer(width, 4 * width, 1, 1)
        self.downsample = nn.Sequential(*(_image_layer(before, 4 * width, 1, stride) if before != 4 * width else ()))

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        inner = self.bn2(self.conv2(self.bn1(self.conv1(maps)).relu_())).relu_()
        return (self.bn3(self.conv3(inner)) + self.downsample(maps)).relu_()


class ResNet50(nn.Module):
    """With the weights of `embeddings_resnet50`, under their published names."""

    def __init__(self) -> None:
        from safetensors.torch import load_file

        from fx.extractors.models.backbones import RESNET50

        super().__init__()
        self.conv1, self.bn1 = _image_layer(3, 64, 7, 2)
        self.layer1, self.layer2 = _image_stage(64, 64, 3, 1), _image_stage(256, 128, 4, 2)
        self.layer3, self.layer4 = _image_stage(512, 256, 6, 2), _image_stage(1024, 512, 3, 2)
        published = load_file(RESNET50.download())
        self.load_state_dict({name: published[name] for name in self.state_dict()})

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        """From 8-bit planar RGB to (frames, 2048)."""
        mean, std = (torch.tensor(of, device=pixels.device)[:, None, None] for of in (IMAGENET_MEAN, IMAGENET_STD))
        maps = functional.max_pool2d(self.bn1(self.conv1((pixels / 255 - mean) / std)).relu_(), 3, 2, 1)
        return self.layer4(self.layer3(self.layer2(self.layer1(maps)))).mean(dim=(2, 3))


def _image_layer(before: int, after: int, kernel: int, stride: int) -> tuple[nn.Conv2d, nn.BatchNorm2d]:
    return nn.Conv2d(before, after, kernel, stride, kernel // 2, bias=False), nn.BatchNorm2d(after)


def _image_stage(before: int, width: int, blocks: int, stride: int) -> nn.Sequential:
    return nn.Sequential(
        _Bottleneck(before, width, stride), *(_Bottleneck(4 * width, width, 1) for _ in range(blocks - 1))
    )
