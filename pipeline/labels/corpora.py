"""`add_corpus`: register a folder, with its labels if it is a corpus that fx knows."""

import os
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from fx.featurestore import AnyStore, Store, open_store
from fx.featurestore.corpora import media_folder
from fx.featurestore.imported import editing
from fx.pipeline.files import list_folder
from fx.pipeline.labels.columns import Column, Reading
from fx.pipeline.labels.first_impressions import (
    clip_of,
    find_annotation_files,
    gather_annotations,
    gather_subjects,
    is_annotation_table,
)
from fx.pipeline.labels.report import LabelReport, label_report
from fx.pipeline.labels.values import Gathered, read_values, store_values
from fx.pipeline.target import Target
from fx.schemas.labels import LABEL_VALUES


@dataclass(frozen=True)
class AddedCorpus:
    name: str
    folder: Path
    labels: LabelReport | None
    """None unless the folder is First Impressions. `unmatched` has the annotated clips that are not in it."""
    archives: int
    """Zip files in the folder, which fx does not unpack."""


def add_corpus(name: str, folder: str | os.PathLike[str], *, store: AnyStore = None) -> AddedCorpus:
    """Doing so again labels what has been unpacked since, and overwrites nothing."""
    store = open_store(store)
    resolved = media_folder(os.fspath(folder))
    listing = list_folder(resolved, leave_out=store.path)
    gathered = Gathered(LABEL_VALUES)
    files = _annotation_files(resolved, listing.files)
    absent = gather_annotations(gathered, files, listing.files) if files else []
    store.add_corpus(name, resolved)
    report = None
    if files:
        gather_subjects(gathered, listing.files)
        with editing(store, name) as edit:
            changed = store_values(edit, LABEL_VALUES, gathered.values, "keep")
        scored = gathered.named("emotional_stability").keys()
        report = label_report(gathered, changed, absent, listing.files.keys())
        report = replace(report, unlabelled=sorted(listing.files.keys() - scored))
    return AddedCorpus(name, resolved, report, listing.unknown[".zip"])


def label_new_clips(store: Store, target: Target) -> None:
    """If the corpus is First Impressions, label the clips that are in no split yet."""
    clips = list(filter(clip_of, target.listing.files))
    if not clips:
        return
    with editing(store, target.corpus) as edit:
        placed = read_values(edit, LABEL_VALUES, "split").get("split", {})
    if (new := [item for item in clips if item not in placed]) and (files := _annotation_files(target.folder, new)):
        gathered = Gathered(LABEL_VALUES)
        gather_annotations(gathered, files, new)
        gather_subjects(gathered, new)
        with editing(store, target.corpus) as edit:
            store_values(edit, LABEL_VALUES, gathered.values, "keep")


def _annotation_files(folder: Path, items: Collection[str]) -> dict[Path, list[Column]]:
    """With the columns of those that are tables. Other corpora use the same names, so these must list clips."""
    if items and not any(map(clip_of, items)):
        return {}
    files = {
        path: [] if path.suffix.lower() == ".pkl" else Reading().columns(path, "VideoName")
        for path in find_annotation_files(folder)
    }
    return {path: columns for path, columns in files.items() if not columns or is_annotation_table(columns)}
