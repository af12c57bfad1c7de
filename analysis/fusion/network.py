"""The late fusion of frames, sound and attributes (Pérez Principi et al., sections 3.1 to 3.3)."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from fx.analysis.fusion.resnets import HEARD, ResNet50, SoundNetwork
from fx.analysis.fusion.scaling import FARTHEST, Scaling

_SEEN_WITH_SOUND, _SEEN_ALONE, _JOINT = 128, 256, 8
# In so narrow a layer, a unit that starts switched off would be missed.
_FIRST_BIAS = 0.5


class Scaled(nn.Module):
    offset: torch.Tensor
    unit: torch.Tensor

    def __init__(self, scaling: Scaling) -> None:
        super().__init__()
        for name, values in scaling._asdict().items():
            self.register_buffer(name, torch.tensor(values, dtype=torch.float32))

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        return (values - self.offset) / self.unit


class Sight(nn.Module):
    def __init__(self, scaling: Scaling, with_sound: bool) -> None:
        super().__init__()
        self.resnet: ResNet50 | None = None
        """Once it is set, frames are pixels."""
        self.scaled = Scaled(scaling)
        self.layer = nn.Linear(len(scaling.offset), _SEEN_WITH_SOUND if with_sound else _SEEN_ALONE)

    def forward(self, frames: torch.Tensor) -> torch.Tensor:
        return self.layer(self.scaled(self.resnet(frames) if self.resnet else frames)).relu()


class Attributes(nn.Module):
    """Each attribute has `widths` columns, which a layer of its own makes `reduced` wide where that is not 0."""

    def __init__(self, scaling: Scaling, widths: Sequence[int], reduced: Sequence[int]) -> None:
        super().__init__()
        self.widths, self.scaled = list(widths), Scaled(scaling)
        pairs = list(zip(widths, reduced, strict=True))
        self.own = nn.ModuleList(_narrow(before, after) if after else nn.Identity() for before, after in pairs)
        self.joint = _narrow(sum(after or before for before, after in pairs), _JOINT)

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        parts = self.scaled(rows).nan_to_num().clamp(-FARTHEST, FARTHEST).split(self.widths, dim=1)
        return self.joint(torch.cat([layer(part) for layer, part in zip(self.own, parts, strict=True)], dim=1))


class FusionNetwork(nn.Module):
    """It predicts between 0 and 1, and before it has learnt, `means`."""

    def __init__(
        self, sight: Sight | None, hearing: SoundNetwork | None, attributes: Attributes | None, means: np.ndarray
    ) -> None:
        super().__init__()
        self.sight, self.hearing, self.attributes = sight, hearing, attributes
        self.widths = (
            ([sight.layer.out_features] if sight else []) + [HEARD] * bool(hearing) + [_JOINT] * bool(attributes)
        )
        self.head = nn.Linear(sum(self.widths), len(means))
        with torch.no_grad():
            self.head.weight.zero_()
            self.head.bias.copy_(torch.tensor(means).logit(1e-3))

    def forward(self, frames: torch.Tensor | None, heard: torch.Tensor | None, rows: torch.Tensor) -> torch.Tensor:
        """`heard` is what `hearing` made of the sound that goes with each frame."""
        seen = self.sight(frames) if self.sight else None
        described = self.attributes(rows) if self.attributes else None
        return self.head(torch.cat([part for part in (seen, heard, described) if part is not None], dim=1)).sigmoid()


def _narrow(before: int, after: int) -> nn.Sequential:
    layer = nn.Linear(before, after)
    nn.init.kaiming_uniform_(layer.weight, nonlinearity="relu")
    nn.init.constant_(layer.bias, _FIRST_BIAS)
    return nn.Sequential(layer, nn.ReLU())
