"""What the recipes of fx's own networks share."""

import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from fx.extractors.models.adapting import adapt
from fx.extractors.models.manifest import read_manifest
from fx.extractors.models.shipped import FOLDER
from fx.pipeline.networks import train_model


def train_and_ship(name: str, *arguments: Any, **options: Any) -> None:
    """Run `train_model`, and put the network, its manifest and its card into the package."""
    with tempfile.TemporaryDirectory() as scratch:
        trained = train_model(
            name, *arguments, Path(scratch, name), **options, say=lambda line: print(line, file=sys.stderr)
        )
        network, manifest = adapt(trained.network, read_manifest(trained.manifest))
        (FOLDER / f"{name}.onnx").write_bytes(network)
        (FOLDER / f"{name}.json").write_bytes(manifest.to_json())
        print(shutil.copyfile(trained.card, FOLDER / f"{name}.md"))
