"""The models that fx knows."""

from collections.abc import Iterable

import pyarrow as pa

from fx.extractors.models.added import added_models
from fx.extractors.models.backbones import BACKBONES
from fx.extractors.models.described import DescribedModel
from fx.extractors.models.dlib_model import DLIB_68
from fx.extractors.models.mediapipe import NETWORKS
from fx.extractors.models.model import Model
from fx.extractors.models.shipped import shipped_models
from fx.extractors.models.silero import SPEECH_DETECTOR
from fx.schemas.exceptions import UsageError


def built_in_models() -> dict[str, Model]:
    return {**{model.name: model for model in (*NETWORKS, SPEECH_DETECTOR, *BACKBONES, DLIB_68)}, **shipped_models()}


def known_models() -> dict[str, Model]:
    return {**built_in_models(), **added_models()}


def described_model(name: str) -> DescribedModel:
    """One of fx's own networks, or one that the user added."""
    if model := shipped_models().get(name) or added_models().get(name):
        return model
    names = ", ".join([*shipped_models(), *added_models()])
    raise UsageError(f"There is no model named {name!r}. Choose from {names}, or add one with `fx models add`.")


def list_models() -> pa.Table:
    """Each model's purpose, source, hash, licence and citation, and whether it is on this machine."""
    fields = ("name", "purpose", "licence", "source", "sha256", "citation")
    rows = [
        {**{field: getattr(model, field) for field in fields}, "present": model.path.exists()}
        for model in known_models().values()
    ]
    return pa.Table.from_pylist(rows)


def pull_models(names: Iterable[str] = (), *, force: bool = False) -> list[Model]:
    """Fetch the named models, or all the small ones, unless they are here already. After that fx needs no network."""
    names, known = list(names), known_models()
    if unknown := sorted(set(names) - set(known)):
        raise UsageError(f"There is no model named {unknown[0]!r}. The models are {', '.join(known)}.")
    models = [known[name] for name in names] or [model for model in known.values() if not model.is_on_request]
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
        model.prepare()


def _modified(model: Model) -> int | None:
    return model.path.stat().st_mtime_ns if model.path.exists() else None
