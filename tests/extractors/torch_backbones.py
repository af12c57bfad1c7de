"""The backbones in PyTorch, as oracles. Each takes its safetensors file, and returns a function of a batch."""

import torch
from safetensors import safe_open
from safetensors.torch import load_file

from fx.extractors.models.backbones import DINOV2, RESNET50, VGG16


def normalised(pictures):
    mean, std = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])
    return ((torch.from_numpy(pictures) / 255 - mean) / std).permute(0, 3, 1, 2)


def dinov2(path):
    from transformers import Dinov2Config, Dinov2Model

    config = Dinov2Config(hidden_size=384, num_attention_heads=6, image_size=518)
    model = Dinov2Model.from_pretrained(path.parent, config=config).eval()

    def run(batch):
        tokens = model(batch).last_hidden_state
        return torch.cat([tokens[:, 0], tokens[:, 1:].mean(dim=1)], dim=1)

    return run


def resnet50(path):
    """Transformers' ResNet-50 has timm's layers in timm's order, under other names."""
    from transformers import ResNetConfig, ResNetModel

    model, weights = ResNetModel(ResNetConfig()).eval(), load_file(path)

    def published(name):
        *place, unit, part = name.split(".")
        if place[0] == "embedder":
            layer = {"convolution": "conv1", "normalization": "bn1"}[unit]
        else:
            block, is_norm = f"layer{int(place[2]) + 1}.{place[4]}", unit == "normalization"
            inner = (
                f"downsample.{int(is_norm)}"
                if place[5] == "shortcut"
                else f"{'bn' if is_norm else 'conv'}{int(place[6]) + 1}"
            )
            layer = f"{block}.{inner}"
        return weights[f"{layer}.{part}"]

    model.load_state_dict({name: published(name) for name in model.state_dict()})
    return lambda batch: model(batch).pooler_output.flatten(1)


def vgg16(path):
    layers, channels = [], 3
    for width in 64, 64, 0, 128, 128, 0, 256, 256, 256, 0, 512, 512, 512, 0, 512, 512, 512, 0:
        layers += (
            [torch.nn.Conv2d(channels, width, 3, padding=1), torch.nn.ReLU(inplace=True)]
            if width
            else [torch.nn.MaxPool2d(2)]
        )
        channels = width or channels
    model = torch.nn.Sequential(*layers).eval()
    with safe_open(path, "pt") as weights:
        model.load_state_dict({name: weights.get_tensor(f"features.{name}") for name in model.state_dict()})
    return lambda batch: model(batch).flatten(1)


ORACLES = {DINOV2: dinov2, RESNET50: resnet50, VGG16: vgg16}
