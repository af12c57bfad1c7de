"""What fx knows about a network, and where its ONNX file lies."""

import os
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np
import platformdirs

from fx.schemas.exceptions import FxError


def models_folder() -> Path:
    """`FX_MODELS`, or the user's cache folder."""
    return Path(os.environ.get("FX_MODELS") or platformdirs.user_cache_path("fx") / "models").expanduser().absolute()


def download_failure(origin: str, reason: str) -> FxError:
    return FxError(
        f"A model could not be downloaded from {origin} ({reason}).\n"
        f"Without a network, run `fx models pull` on another machine and copy its models to {models_folder()}."
    )


@dataclass(frozen=True)
class Model(ABC):
    name: str
    purpose: str
    source: str
    sha256: str
    """Of the weights as their makers published them."""
    licence: str
    citation: str
    is_batched: ClassVar[bool] = True
    """False for a model that its extractor runs by itself, not through `Infer`."""
    is_on_request: ClassVar[bool] = False
    """Whether it is pulled only by name or on first use, being large or the user's to install."""

    @property
    @abstractmethod
    def path(self) -> Path:
        """Its file, whether or not it has been fetched."""

    @abstractmethod
    def fetch(self) -> None:
        """Put the file at `path`, whole or not at all."""

    def keep(self, content: bytes) -> None:
        """Write the file at `path`, whole or not at all."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.path.parent, prefix=".download-") as scratch:
            staged = Path(scratch, self.path.name)
            staged.write_bytes(content)
            staged.replace(self.path)

    def prepare(self) -> None:
        """Make the model ready for a run, or raise."""
        if not self.path.exists():
            self.fetch()


Infer = Callable[[Model, np.ndarray], list[np.ndarray]]
"""Runs a network on a batch, wherever the run keeps its networks, and returns each of its outputs."""
