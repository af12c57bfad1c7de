"""Where a store keeps the models that were trained on it."""

import re
from pathlib import Path

from fx.featurestore.layout import Layout
from fx.schemas.exceptions import UsageError

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.+-]{0,79}")


def model_path(store: Path, name: str) -> Path:
    if not _NAME.fullmatch(name):
        raise UsageError(f"{name!r} cannot name a model. Use up to 80 letters, digits, '_', '.', '+' and '-'.")
    return _folder(store) / f"{name}.onnx"


def model_names(store: Path) -> list[str]:
    return sorted(path.stem for path in _folder(store).glob("*.onnx"))


def _folder(store: Path) -> Path:
    return Layout(store).private / "models"
