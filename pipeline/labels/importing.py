"""`import_labels` and `remove_labels`."""

import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from fx.featurestore import Store
from fx.featurestore.imported import editing
from fx.pipeline.labels.columns import Column, Files, Reading, named, paths_of
from fx.pipeline.labels.stimuli import Stimuli
from fx.pipeline.labels.values import Gathered, read_values, store_values, write_values
from fx.pipeline.matching import name_key
from fx.schemas.exceptions import UsageError
from fx.schemas.labels import LABEL_VALUES

AnyStore = Store | str | os.PathLike[str] | None


@dataclass(frozen=True)
class LabelReport:
    items: int
    """How many got a label."""
    columns: dict[str, str]
    """`number` or `text`, by name."""
    changed: int
    """Values that were not stored already."""
    unmatched: list[str]
    """Names that match no item. Their rows were left out."""
    unlabelled: list[str]
    """Items that got no label from these files."""
    notes: list[str]


def import_labels(
    corpus: str,
    files: Files,
    *,
    store: AnyStore = None,
    key: str | None = None,
    id_pattern: str | None = None,
    subject: str | None = None,
    replace: bool = False,
    text: Collection[str] = (),
    missing: Collection[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
) -> LabelReport:
    """All of the files' labels are stored, or none. The arguments are the options of `fx labels import`."""
    store = store if isinstance(store, Store) else Store(store)
    stimuli, reading = Stimuli(store, corpus, id_pattern), Reading(text, missing, sheet, encoding)
    gathered = Gathered(LABEL_VALUES)
    unmatched: list[str] = []
    for path in paths_of(files):
        unmatched += _gather(gathered, reading.columns(path, key, subject), stimuli, key, subject)
    if not gathered.kinds():
        raise UsageError("The rows that name items have no labels: every other cell of theirs is empty.")
    with editing(store, corpus) as edit:
        changed = store_values(edit, LABEL_VALUES, gathered.values, "replace" if replace else "refuse")
    return label_report(gathered, changed, unmatched, stimuli.items)


def remove_labels(corpus: str, names: str | Iterable[str], *, store: AnyStore = None) -> int:
    """Delete whole columns of `labels`, and count their values."""
    store = store if isinstance(store, Store) else Store(store)
    with editing(store, corpus) as edit:
        stored = read_values(edit, LABEL_VALUES)
        spellings = {name_key(name): name for name in stored}
        unwanted = {name_key(name): name for name in ([names] if isinstance(names, str) else names)}
        if absent := [name for key, name in unwanted.items() if key not in spellings]:
            raise UsageError(f"Corpus {corpus!r} has no label {absent[0]!r}. It has: {', '.join(stored) or 'none'}.")
        removed = sum(len(stored.pop(spellings[key])) for key in unwanted)
        write_values(edit, LABEL_VALUES, stored)
    return removed


def label_report(gathered: Gathered, changed: int, unmatched: Iterable[str], items: set[str]) -> LabelReport:
    labelled = {item for values in gathered.values.values() for item, value in values.items() if value is not None}
    left_out = list(dict.fromkeys(unmatched))
    return LabelReport(len(labelled), gathered.kinds(), changed, left_out, sorted(items - labelled), gathered.notes)


def _gather(
    gathered: Gathered, columns: list[Column], stimuli: Stimuli, key: str | None, subject: str | None
) -> list[str]:
    """Returns the names that match nothing."""
    if not (found := stimuli.find_key(columns, key)):
        raise stimuli.mismatch(columns, key)
    names, reach = found
    path = names.sheet.path
    matched = reach.stimuli(path)
    items = [reach.items(matched[name]) if name in matched else [] for name in (text or "" for text in names.texts)]
    if reach.liberty:
        gathered.notes.append(f"The names in {names.title} of {path} were matched {reach.liberty}.")
    if nameless := [number for (number, _), name in zip(names.sheet.rows, names.texts, strict=True) if not name]:
        gathered.notes.append(
            f"Left out {len(nameless):,} of {path}'s rows with no {names.title}, from row {nameless[0]}."
        )

    others = [column for column in columns if column is not names]
    own_subject = next((column for column in others if name_key(column.title) == "subject"), None)
    if source := named(columns, subject) if subject else None:
        if not (source is names and reach.members):
            gathered.add_column("subject", source, items)
    elif name_key(names.title) == "subject" and not reach.members and not stimuli.by_pattern:
        gathered.add_column("subject", source := names, items)
    if stimuli.by_pattern and source in (None, names):
        subjects = stimuli.by_pattern
        gathered.named("subject").update((item, subjects[item]) for row in items for item in row if item in subjects)
    has_subject = source is not None or bool(stimuli.by_pattern)
    rest = [column for column in others if not (column is source is own_subject)]
    gathered.add_columns(rest, items, ["subject"] * has_subject)
    return [name for name in names.distinct if name not in matched]
