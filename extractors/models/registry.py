"""The models that fx knows."""

from collections.abc import Iterable

import pyarrow as pa

from fx.extractors.models.mediapipe import NETWORKS
from fx.extractors.models.model import Model
from fx.schemas.exceptions import UsageError

MODELS: dict[str, Model] = {model.name: model for model in NETWORKS}


def list_models() -> pa.Table:
    """Each model's purpose, source, hash, licence and citation, and whether it is on this machine."""
    fields = ("name", "purpose", "licence", "source", "sha256", "citation")
    rows = [
        {**{field: getattr(model, field) for field in fields}, "present": model.path.exists()}
        for model in MODELS.values()
    ]
    return pa.Table.from_pylist(rows)


def pull_models(names: Iterable[str] = (), *, force: bool = False) -> list[Model]:
    """Fetch the named models, or all, unless they are here already. After that fx needs no network."""
    names = list(names)
    if unknown := sorted(set(names) - set(MODELS)):
        raise UsageError(f"There is no model named {unknown[0]!r}. The models are {', '.join(MODELS)}.")
    models = [MODELS[name] for name in names or MODELS]
    if force:
        # One download can serve several models.
        stamps = [_modified(model) for model in models]
        for model, stamp in zip(models, stamps, strict=True):
            if _modified(model) == stamp:
                model.fetch()
    ensure_present(models)
    return models


def ensure_present(models: Iterable[Model]) -> None:
    for model in models:
        if not model.path.exists():
            model.fetch()


def _modified(model: Model) -> int | None:
    return model.path.stat().st_mtime_ns if model.path.exists() else None
