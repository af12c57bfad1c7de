"""fx's own networks. Each has a manifest and a model card here, and a recipe in the repository's training/."""

from functools import cache
from pathlib import Path

from fx.extractors.models.described import DescribedModel
from fx.extractors.models.manifest import read_manifest

FOLDER = Path(__file__).parent


@cache
def shipped_models() -> dict[str, DescribedModel]:
    return {
        path.stem: DescribedModel.of(path.stem, read_manifest(path), path.with_suffix(".onnx"))
        for path in sorted(FOLDER.glob("*.json"))
    }
