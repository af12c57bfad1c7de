"""Binding names to folders of media."""

import secrets
import shutil
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from fx.featurestore.catalog import Catalog, CorpusRecord
from fx.featurestore.journal import Change, State
from fx.featurestore.parts import count_rows
from fx.featurestore.rows import table_of
from fx.schemas.exceptions import FxError
from fx.schemas.records import ITEMS

_LISTING = pa.schema({"name": pa.string(), "folder": pa.string(), "items": pa.int64()})


@dataclass(frozen=True)
class Corpus:
    name: str
    folder: Path


def media_folder(folder: str | Path) -> Path:
    """The form in which a folder is remembered and compared. It must exist."""
    resolved = Path(folder).expanduser().resolve()
    if folder == "" or not resolved.is_dir():
        problem = "is not a folder" if resolved.exists() else "does not exist"
        raise FxError(f"{str(folder)!r} {problem}. Give the folder that holds the videos or images.")
    return resolved


def add(change: Change, name: str, folder: Path) -> None:
    for other, record in change.catalog.corpora.items():
        if other == name and _is_bound_to(record, folder):
            return
        if other == name:
            raise FxError(
                f"Corpus {name!r} is already the folder {record.folder}.\n"
                f"Choose another name, or run `fx corpus move {name} PATH` if its files have moved."
            )
        if other.lower() == name.lower():
            raise FxError(
                f"There is a corpus {other!r}, and some disks cannot tell {name!r} from it. Choose another name."
            )
    change.catalog.corpora[name] = CorpusRecord(secrets.token_hex(8), str(folder))
    change.commit()


def remove(change: Change, name: str) -> None:
    catalog = change.catalog
    catalog.corpus(name)
    del catalog.corpora[name]
    for table in list(catalog.schemas):
        change.remove(*change.parts(table, name))
        if not any(table in record.recipes or change.parts(table, other) for other, record in catalog.corpora.items()):
            del catalog.schemas[table]
    change.commit()
    shutil.rmtree(change.layout.set_aside(name), ignore_errors=True)


def find(catalog: Catalog, folder: Path) -> Corpus | None:
    bound = (
        Corpus(name, Path(record.folder)) for name, record in catalog.corpora.items() if _is_bound_to(record, folder)
    )
    return next(bound, None)


def listing(state: State) -> pa.Table:
    rows = [
        {"name": name, "folder": record.folder, "items": sum(map(count_rows, state.parts(ITEMS.name, name)))}
        for name, record in sorted(state.catalog.corpora.items())
    ]
    return table_of(rows, _LISTING)


def _is_bound_to(record: CorpusRecord, folder: Path) -> bool:
    try:
        return folder.samefile(record.folder)
    except OSError:
        return folder == Path(record.folder)
