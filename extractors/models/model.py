"""What fx knows about a network, and where its ONNX file lies."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np
import platformdirs


def models_folder() -> Path:
    """`FX_MODELS`, or the user's cache folder."""
    return Path(os.environ.get("FX_MODELS") or platformdirs.user_cache_path("fx") / "models").expanduser().absolute()


@dataclass(frozen=True)
class Model(ABC):
    name: str
    purpose: str
    source: str
    sha256: str
    """Of the weights as their makers published them."""
    licence: str
    citation: str
    is_network: ClassVar[bool] = True
    """False for a model that is no ONNX file, and that another library runs."""

    @property
    @abstractmethod
    def path(self) -> Path:
        """Its file, whether or not it has been fetched."""

    @abstractmethod
    def fetch(self) -> None:
        """Put the file at `path`, whole or not at all."""

    def prepare(self) -> None:
        """Make the model ready for a run, or raise."""
        if not self.path.exists():
            self.fetch()


Infer = Callable[[Model, np.ndarray], list[np.ndarray]]
"""Runs a network on a batch, wherever the run keeps its networks, and returns each of its outputs."""
