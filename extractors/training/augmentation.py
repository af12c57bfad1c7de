"""Vary faces as cameras, lighting and the mesh's own errors do."""

import torch
from torch import Tensor
from torch.nn import functional

from fx.extractors.training.patches import MARGIN

_TURN, _ZOOM, _STRETCH, _SHIFT = 0.16, 0.11, 0.06, 0.09
_GAMMA, _SIDE_LIGHT, _COLOUR_CAST, _SATURATION, _HEADROOM = 0.45, 0.3, 0.08, 0.5, 0.12
_SHARPNESS, _NOISE = 1.0, 0.02
_COVERED_SHARE, _COVER_SIDES = 0.4, (0.2, 0.45)


def augment(patches: Tensor, size: int, strength: float, *, mirror: bool) -> Tensor:
    """Random views, (n, 3, size, size) from 0 to 1, of 8-bit patches. At strength 0 they are the aligned crops."""
    views = _move(patches.float(), size, strength, mirror) / 255
    return _cover(_refocus(_relight(views, strength), strength), strength)


def _spread(limit: float, *shape: int) -> Tensor:
    return (torch.rand(shape) * 2 - 1) * limit


def _move(patches: Tensor, size: int, strength: float, mirror: bool) -> Tensor:
    count = len(patches)
    angle, zoom, stretch, x, y = (
        _spread(limit * strength, count) for limit in (_TURN, _ZOOM, _STRETCH, _SHIFT, _SHIFT)
    )
    across, down = (zoom + stretch).exp(), (zoom - stretch).exp()
    if mirror:
        across = torch.where(torch.rand(count) < 0.5, -across, across)
    rows = [angle.cos() * across, -angle.sin() * down, x, angle.sin() * across, angle.cos() * down, y]
    grid = functional.affine_grid(torch.stack(rows, 1).view(-1, 2, 3) / MARGIN, [count, 3, size, size], False)
    return functional.grid_sample(patches, grid, padding_mode="border", align_corners=False)


def _relight(views: Tensor, strength: float) -> Tensor:
    count, _, size, _ = views.shape
    grey = views.mean(1, keepdim=True)
    views = grey + (views - grey) * (1 + _spread(_SATURATION * strength, count, 1, 1, 1))
    ramp = torch.linspace(-1, 1, size)
    across, down = _spread(_SIDE_LIGHT * strength, 2, count, 1, 1, 1)
    gain = (1 + across * ramp + down / 2 * ramp[:, None]) * (1 + _spread(_COLOUR_CAST * strength, count, 3, 1, 1))
    exposed = (views * (gain * (1 - _HEADROOM * strength))).clamp_(1e-3, 1)
    return exposed.log_().mul_(_spread(_GAMMA * strength, count, 1, 1, 1).exp()).exp_()


def _refocus(views: Tensor, strength: float) -> Tensor:
    count, _, size, _ = views.shape
    padded = functional.pad(views, (1, 1, 1, 1), mode="replicate")
    blurred = (padded[..., :-2] + 2 * padded[..., 1:-1] + padded[..., 2:]) / 4
    blurred = (blurred[..., :-2, :] + 2 * blurred[..., 1:-1, :] + blurred[..., 2:, :]) / 4
    noise = torch.randn(count, 1, size, size) * torch.rand(count, 1, 1, 1) ** 2 * _NOISE * strength
    return views + (views - blurred) * _spread(_SHARPNESS * strength, count, 1, 1, 1) + noise


def _cover(views: Tensor, strength: float) -> Tensor:
    """Hide a rectangle, as a hand or a microphone would."""
    count, _, size, _ = views.shape
    sides = torch.empty(2, count, 1).uniform_(*_COVER_SIDES)
    rows, columns = (torch.linspace(0, 1, size) - torch.rand(2, count, 1)).abs() < sides / 2
    covered = torch.rand(count, 1, 1) < _COVERED_SHARE * strength
    hidden = rows[:, :, None] & columns[:, None, :] & covered
    return torch.where(hidden[:, None], views.mean((2, 3), keepdim=True), views)
