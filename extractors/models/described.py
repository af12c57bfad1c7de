"""Networks that a manifest describes: fx's own, and those that a user adds."""

from dataclasses import dataclass
from pathlib import Path

from fx.extractors.models.manifest import Manifest
from fx.extractors.models.model import Model
from fx.schemas.exceptions import FxError


@dataclass(frozen=True)
class DescribedModel(Model):
    """Its file went through `adapt`, so it takes 8-bit RGB, and its hash covers the manifest too."""

    manifest: Manifest
    file: Path

    @classmethod
    def of(cls, name: str, manifest: Manifest, file: Path) -> "DescribedModel":
        purpose = manifest.purpose or f"A network that reads each {manifest.input}"
        licence = manifest.licence or "not stated"
        return cls(name, purpose, manifest.source, manifest.sha256, licence, manifest.citation, manifest, file)

    @property
    def path(self) -> Path:
        return self.file

    def fetch(self) -> None:
        if not self.file.exists():
            raise FxError(f"The {self.name} network is missing from {self.file}. Add it again, or reinstall fx.")
