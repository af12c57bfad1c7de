"""Make sure that another machine would read the same files, and compute the same values, as this one."""

import os
import socket
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from fx.extractors.models.model import Model, models_folder
from fx.extractors.models.registry import ensure_present
from fx.featurestore.catalog import Recipe
from fx.pipeline.recipes import Setup
from fx.schemas.exceptions import FxError


@dataclass(frozen=True)
class Expectations:
    setup: Setup
    models: set[Model]
    media: Path
    some_items: tuple[str, ...]
    """A folder where no disk is mounted exists too."""
    store: Path
    cache: Path
    versions: tuple[str, list[Recipe]]

    @classmethod
    def here(
        cls, setup: Setup, models: set[Model], media: Path, some_items: tuple[str, ...], store: Path
    ) -> "Expectations":
        return cls(setup, models, media, some_items, store, models_folder(), _versions(setup))

    def check(self) -> None:
        """On the other machine. It uses the first one's models if it sees them, and else fetches its own."""
        node = f"The Ray node {socket.gethostname()}"
        if self.some_items and not any(os.access(self.media / item, os.R_OK) for item in self.some_items):
            raise FxError(f"{node} cannot see the media in {self.media}.\nMount them at that path on every node.")
        if not (os.access(self.store, os.W_OK) and any(self.store.iterdir())):
            raise FxError(
                f"{node} cannot write to the store {self.store}.\nGive --store a folder that every node has mounted."
            )
        if self.cache.is_dir():
            os.environ["FX_MODELS"] = str(self.cache)
        if _versions(self.setup) != self.versions:
            raise FxError(f"{node} has another version of fx, an extractor or a model.\nInstall the same everywhere.")
        ensure_present(self.models)


def _versions(setup: Setup) -> tuple[str, list[Recipe]]:
    return metadata.version("fx"), list(setup.recipes().values())
