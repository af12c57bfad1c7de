"""What a user may choose about a training run."""

from dataclasses import dataclass
from typing import Literal, get_args

from fx.schemas.exceptions import UsageError

Mirror = Literal["never", "train", "always"]

_LIMITS = {"size": (32, 224), "scale": (0.25, 4), "epochs": (1, 10_000), "balance": (0, 1), "seed": (0, 2**32)}


@dataclass(frozen=True)
class Options:
    size: int = 64
    """The side of the network's input, in pixels."""
    scale: float = 1.05
    """The side of the crop, where 1 reaches from the chin to the top of the forehead."""
    grey: bool = False
    mirror: Mirror = "train"
    """Whether mirror images are used in training, and `always` averaged in at extraction too."""
    epochs: int = 30
    balance: float = 0.0
    """Classes are drawn in proportion to their frequency to the power of 1 - balance."""
    seed: int = 0

    def __post_init__(self) -> None:
        for name, (low, high) in _LIMITS.items():
            if not low <= getattr(self, name) <= high:
                raise UsageError(f"--{name} must be from {low} to {high}, not {getattr(self, name)}.")
        if self.mirror not in get_args(Mirror):
            raise UsageError(f"--mirror cannot be {self.mirror!r}. Choose from {', '.join(get_args(Mirror))}.")
