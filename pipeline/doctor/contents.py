"""The models on this machine, and the state of the store."""

import hashlib
import os
import shutil
from collections.abc import Iterator

from fx.extractors.models.backbones import Backbone
from fx.extractors.models.described import DescribedModel
from fx.extractors.models.dlib_model import DLIB_68
from fx.extractors.models.mediapipe import MediaPipeModel
from fx.extractors.models.model import Model, models_folder
from fx.extractors.models.registry import known_models
from fx.extractors.models.sessions import NetworkError, open_session
from fx.featurestore import Store
from fx.pipeline.doctor.finding import Finding, explained
from fx.schemas.exceptions import FxError
from fx.schemas.records import ERRORS, ITEMS

_LITTLE_SPACE = 10**9


def check_models() -> Iterator[Finding]:
    yield Finding("Models", "folder", "ok", str(models_folder()))
    try:
        models = known_models()
    except FxError as error:
        yield explained("Models", "added models", "fault", error)
        return
    yield from map(_check_model, models.values())


def _check_model(model: Model) -> Finding:
    fix = f"Run `fx models pull --force {model.name}`."
    if isinstance(model, DescribedModel):
        fix = "Reinstall fx or, if the model is your own, add it again."
    elif model is DLIB_68:
        fix = f"Replace {model.path} with the file from dlib.net."
    if not model.path.exists():
        if isinstance(model, DescribedModel):
            return Finding("Models", model.name, "fault", f"{model.path} is missing", fix)
        how = "only faces.backend=dlib needs it" if model is DLIB_68 else "the first use or `fx models pull` fetches it"
        return Finding("Models", model.name, "absent", how)
    # The published hash of a converted model is its source's, which was checked when it was downloaded.
    is_converted = isinstance(model, MediaPipeModel | Backbone)
    try:
        if is_converted:
            open_session(model.path, None)
            return Finding("Models", model.name, "ok", f"loads; converted from SHA-256 {model.sha256[:12]}")
        with model.path.open("rb") as file:
            found = hashlib.file_digest(file, "sha256").hexdigest()
    except (NetworkError, OSError, ImportError, AttributeError) as error:
        detail = f"{model.path} does not load" if isinstance(error, NetworkError) else f"it cannot be read: {error}"
        return Finding("Models", model.name, "fault", detail, fix)
    if found != model.sha256:
        return Finding("Models", model.name, "fault", f"its SHA-256 is {found[:12]}, not {model.sha256[:12]}", fix)
    return Finding("Models", model.name, "ok", f"SHA-256 {found[:12]} matches")


def check_store(store: Store) -> Iterator[Finding]:
    try:
        if not store.exists():
            yield Finding("Store", "folder", "absent", f"{store.path}; the first `fx extract` makes it")
            return
        yield _check_space(store)
        for name in store.corpora()["name"].to_pylist():
            yield _check_corpus(store, name)
    except (FxError, OSError) as error:
        yield explained("Store", "contents", "fault", error)


def _check_space(store: Store) -> Finding:
    free = shutil.disk_usage(store.path).free
    detail = f"{store.path}, with {free / 1e9:,.1f} GB free"
    if not os.access(store.path, os.W_OK):
        return Finding("Store", "folder", "warning", f"{store.path} is read-only", "To extract, name another --store.")
    if free < _LITTLE_SPACE:
        return Finding("Store", "folder", "warning", detail, "Free some space before you extract.")
    return Finding("Store", "folder", "ok", detail)


def _check_corpus(store: Store, name: str) -> Finding:
    """Reads each part's footer. `fx store check` reads the rows too."""
    tables = store.recipes(name)
    counts = {table: len(store.contents(name, table)) for table in (*tables, ERRORS.name)}
    detail = f"{counts.get(ITEMS.name, 0):,} items in {len(tables)} tables"
    if not (folder := store.corpus(name).folder).is_dir():
        fix = f"Mount the disk, or run `fx corpus move {name} NEW_FOLDER`."
        return Finding("Store", name, "warning", f"{detail}; its folder {folder} is missing", fix)
    if failed := counts[ERRORS.name]:
        return Finding("Store", name, "warning", f"{detail}; {failed:,} failed", 'See `fx query "from errors"`.')
    return Finding("Store", name, "ok", detail)
