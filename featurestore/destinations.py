"""Files and folders for the user, which appear whole or not at all."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from fx.featurestore.durable import sync_file
from fx.featurestore.layout import enclosing_store
from fx.schemas.exceptions import FxError


@contextmanager
def new_file(path: Path, *, overwrite: bool = False) -> Iterator[IO[bytes]]:
    if overwrite and path.exists() and not path.is_file():
        # A pipe or a device, such as /dev/stdout, must not be renamed over.
        with path.open("wb") as sink:
            yield sink
        return
    with _aside(path, overwrite) as aside:
        with aside.open("xb") as sink:
            yield sink
        sync_file(aside)
        if overwrite and path.exists():
            shutil.copymode(path, aside)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    with _aside(path, overwrite=False) as aside:
        aside.mkdir()
        yield aside
        for file in aside.rglob("*"):
            if file.is_file():
                sync_file(file)


@contextmanager
def _aside(path: Path, overwrite: bool) -> Iterator[Path]:
    """A free name beside `path`, which is renamed to it if the block succeeds."""
    if store := enclosing_store(path):
        raise FxError(f"{path} is inside the store at {store}. Choose a place outside it.")
    target = path.resolve()
    if not overwrite:
        _check_free(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    aside = target.with_name(f".fx-{secrets.token_hex(4)}.partial")
    try:
        yield aside
        if not overwrite:
            _check_free(path)
        if target.is_dir() and aside.is_dir():
            target.rmdir()
        aside.replace(target)
    except OSError as error:
        if error.filename == str(aside):
            error.filename, error.filename2 = str(path), None
        raise
    finally:
        if aside.is_dir():
            shutil.rmtree(aside, ignore_errors=True)
        else:
            aside.unlink(missing_ok=True)


def _check_free(path: Path) -> None:
    if path.exists() and not (path.is_dir() and not any(path.iterdir())):
        raise FxError(f"{path} already exists, and fx does not write over it. Choose a new name, or delete it first.")
    if path.resolve() == Path.cwd():
        raise FxError("An export cannot take the place of the current folder. Name a new folder.")
