"""Muon (Jordan et al.), for convolutions that are followed by batch normalisation.

torch's own takes only matrices and computes in bfloat16, which many CPUs emulate slowly.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

_MOMENTUM = 0.85
_QUINTIC, _ITERATIONS = (3.4445, -4.7750, 2.0315), 3


class Muon:
    """Keeps each filter bank at a fixed norm, so that `rate` is the share by which a step turns it."""

    def __init__(self, filters: Sequence[Tensor]) -> None:
        self._filters = filters
        self._velocities = [torch.zeros_like(bank) for bank in filters]

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for bank, velocity in zip(self._filters, self._velocities, strict=True):
            assert bank.grad is not None
            velocity.mul_(_MOMENTUM).add_(bank.grad)
            direction = orthogonalise(bank.grad.add(velocity, alpha=_MOMENTUM).flatten(1))
            bank.mul_(math.sqrt(len(bank)) / bank.norm()).sub_(direction.view(bank.shape), alpha=rate)
            bank.grad = None


def orthogonalise(matrix: Tensor) -> Tensor:
    """Move a wide matrix's singular values towards 1, by Newton-Schulz iteration."""
    a, b, c = _QUINTIC
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(_ITERATIONS):
        gram = matrix @ matrix.T
        matrix = a * matrix + (b * gram + c * gram @ gram) @ matrix
    return matrix
