"""The training loop."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch.nn import functional

from fx.extractors.training.augmentation import augment
from fx.extractors.training.export import load_trunk, to_onnx
from fx.extractors.training.heads import head_for
from fx.extractors.training.muon import Muon
from fx.extractors.training.network import Trunk
from fx.extractors.training.options import Options
from fx.extractors.training.targets import ClassTarget, Target

_BATCH, _FEWEST_STEPS_AN_EPOCH = 128, 8
_FILTER_RATE, _OTHER_RATE, _WEIGHT_DECAY, _DROPOUT = 0.04, 4e-3, 0.02, 0.1
# Shares of the run: the rates rise, views are small and cheap, and at the end views are nearly the plain crops.
_WARM_UP, _SMALL_VIEWS, _CALM_END = 0.03, 0.45, 0.08
_SMALL_VIEW_SIDE, _CALM_STRENGTH = 0.75, 0.4


def fit(
    patches: np.ndarray,
    targets: Sequence[Target],
    options: Options,
    start: bytes | None,
    on_epoch: Callable[[int, float], None],
) -> bytes:
    """The ONNX network, trained from scratch or from `start`'s trunk. `on_epoch` hears each epoch's mean loss."""
    torch.manual_seed(options.seed)
    trunk = Trunk(grey=options.grey)
    if start:
        load_trunk(trunk, start)
    trunk.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    heads = [head_for(target) for target in targets]
    labels = [torch.tensor(target.labels, dtype=torch.float32) for target in targets]
    muon = Muon([layer.convolution.weight for layer in trunk.layers()])
    others = [*(layer.norm for layer in trunk.layers()), *heads]
    adam = torch.optim.AdamW([tensor for part in others for tensor in part.parameters()], weight_decay=_WEIGHT_DECAY)
    steps = max(math.ceil(len(patches) / _BATCH), min(_FEWEST_STEPS_AN_EPOCH, len(patches) // 2))
    weights = sampling_weights(targets, options.balance)
    random = np.random.default_rng(options.seed)
    for epoch in range(options.epochs):
        total = 0.0
        for step, rows in enumerate(np.array_split(draw_epoch(weights, random), steps)):
            progress = (epoch + (step + 0.5) / steps) / options.epochs
            views = _views(patches[rows], options, progress, small=not start and progress < _SMALL_VIEWS)
            features = functional.dropout(trunk(views), _DROPOUT)
            loss = torch.zeros(())
            for head, all_labels in zip(heads, labels, strict=True):
                known = ~all_labels[rows, 0].isnan()
                loss = loss + head.loss(head(features[known]), all_labels[rows][known]) / len(rows)
            loss.backward()
            pace = min(progress / _WARM_UP, (1 - progress) / (1 - _WARM_UP))
            muon.step(_FILTER_RATE * pace)
            adam.param_groups[0]["lr"] = _OTHER_RATE * pace
            adam.step()
            adam.zero_grad()
            total += loss.item()
        on_epoch(epoch + 1, total / steps)
    return to_onnx(trunk, heads, average_mirror=options.mirror == "always")


def check_start(network: bytes) -> None:
    """Raises at once what `fit` would only raise after the faces have been found."""
    load_trunk(Trunk(grey=False), network)


def sampling_weights(targets: Sequence[Target], balance: float) -> np.ndarray:
    """How often each picture is shown in an epoch, on average: 1, or more for rare classes."""
    weights = np.ones(len(targets[0].labels))
    for target in targets:
        if isinstance(target, ClassTarget):
            shares = target.labels[target.known]
            rarity = shares @ np.maximum(shares.sum(axis=0), 1) ** -balance
            weights[target.known] *= rarity / rarity.mean()
    return weights / weights.mean()


def draw_epoch(weights: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Shuffled rows, each as often as its weight, rounded up or down."""
    marks = np.arange(len(weights)) + random.uniform(0.001, 0.999)
    return random.permutation(np.searchsorted(np.cumsum(weights), marks))


def _views(patches: np.ndarray, options: Options, progress: float, *, small: bool) -> torch.Tensor:
    strength = _CALM_STRENGTH if progress > 1 - _CALM_END else 1.0
    side = 8 * round(options.size * _SMALL_VIEW_SIDE / 8) if small else options.size
    return augment(torch.from_numpy(patches), side, strength, mirror=options.mirror != "never")
