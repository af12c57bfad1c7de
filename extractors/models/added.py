"""The networks that the user has added, kept among the other models so that they travel with them."""

import tempfile
from pathlib import Path

from fx.extractors.models.described import DescribedModel
from fx.extractors.models.manifest import Manifest, read_manifest
from fx.extractors.models.model import models_folder
from fx.schemas.exceptions import FxError, UsageError


def added_models() -> dict[str, DescribedModel]:
    models = {}
    for name in _added_names():
        try:
            manifest = read_manifest(_manifest_path(name))
        except UsageError as error:
            raise FxError(f"{error}\nRun `fx models remove {name}`, and add it again.") from None
        models[name] = DescribedModel.of(name, manifest, _network_path(name, manifest))
    return models


def keep_model(name: str, network: bytes, manifest: Manifest) -> DescribedModel:
    """The manifest is renamed in last and names its network by hash, so the two always belong together."""
    _folder().mkdir(parents=True, exist_ok=True)
    path = _network_path(name, manifest)
    with tempfile.TemporaryDirectory(dir=_folder(), prefix=".adding-") as scratch:
        for target, content in (path, network), (_manifest_path(name), manifest.to_json()):
            staged = Path(scratch, target.name)
            staged.write_bytes(content)
            staged.replace(target)
    _delete_networks(name, but=path)
    return DescribedModel.of(name, manifest, path)


def remove_model(name: str) -> None:
    """Delete fx's copy. The rows that it made stay in their stores."""
    if name not in (names := _added_names()):
        raise UsageError(f"You have added no model named {name!r}. Added models: {', '.join(names) or 'none'}.")
    _manifest_path(name).unlink()
    _delete_networks(name)


def _folder() -> Path:
    return models_folder() / "added"


def _added_names() -> list[str]:
    return sorted(path.stem for path in _folder().glob("[a-z]*.json"))


def _manifest_path(name: str) -> Path:
    return _folder() / f"{name}.json"


def _network_path(name: str, manifest: Manifest) -> Path:
    return _folder() / f"{name}-{manifest.sha256[:12]}.onnx"


def _delete_networks(name: str, but: Path | None = None) -> None:
    for path in _folder().glob(f"{name}-*.onnx"):
        if path != but:
            path.unlink()
