"""The last layer for each kind of target, and its loss."""

import numpy as np
import torch
from torch import Tensor, nn

from fx.extractors.training.network import FEATURES
from fx.extractors.training.targets import ClassTarget, Target

_BINS, _SPARE_BINS = 40, 3
_BLUR_IN_BINS = 1.0
_SMOOTHING = 0.02


class Head(nn.Linear):
    """Gives logits: of the classes, or of the bins of a number."""

    def __init__(self, outputs: int) -> None:
        super().__init__(FEATURES, outputs)
        nn.init.zeros_(self.weight)
        nn.init.zeros_(self.bias)


class ClassHead(Head):
    def loss(self, logits: Tensor, shares: Tensor) -> Tensor:
        # Shares that sum to less than 1 make a picture count for that much less.
        smoothed = shares * (1 - _SMOOTHING) + shares.mean(1, keepdim=True) * _SMOOTHING
        return -(smoothed * logits.log_softmax(1)).sum()


class NumberHead(Head):
    """A number is the mean of a histogram, which learns faster than regression (Gao et al., DLDL-v2)."""

    def __init__(self, ranges: np.ndarray) -> None:
        super().__init__(_BINS)
        ends = ranges[np.isfinite(ranges)]
        self.low, self.high = float(ends.min()), float(ends.max())
        self.step = (self.high - self.low) / (_BINS - 1 - 2 * _SPARE_BINS)
        self.centres = self.low + (torch.arange(_BINS) - _SPARE_BINS) * self.step
        self._deviation = float(ends.std())

    def loss(self, logits: Tensor, ranges: Tensor) -> Tensor:
        low, high = ranges[:, :1], ranges[:, 1:]
        outside = (self.centres - self.centres.clamp(low, high)) / (_BLUR_IN_BINS * self.step)
        # Within a range the label is silent, so there the network's own belief shapes the goal.
        belief = logits.detach().log_softmax(1) * (high > low) / 2
        goal = (belief - outside**2 / 2).softmax(1)
        mean = logits.softmax(1) @ self.centres[:, None]
        error = (mean - mean.detach().clamp(low, high)).abs() / self._deviation
        return (error.sum() - (goal * logits.log_softmax(1)).sum()) / 2


def head_for(target: Target) -> ClassHead | NumberHead:
    return ClassHead(len(target.classes)) if isinstance(target, ClassTarget) else NumberHead(target.labels)
