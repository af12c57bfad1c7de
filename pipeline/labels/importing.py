"""`import_labels` and `remove_labels`."""

from collections.abc import Collection, Iterable, Mapping

from fx.featurestore import AnyStore, open_store
from fx.featurestore.imported import editing
from fx.pipeline.labels.columns import Column, Files, Reading, Value, listed, named, paths_of
from fx.pipeline.labels.first_impressions import gather_annotations, is_annotation_table
from fx.pipeline.labels.report import LabelReport, label_report
from fx.pipeline.labels.stimuli import Stimuli
from fx.pipeline.labels.values import Gathered, read_values, store_values, write_values
from fx.pipeline.matching import name_key
from fx.schemas.exceptions import UsageError
from fx.schemas.labels import LABEL_VALUES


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
    store = open_store(store)
    stimuli, reading = Stimuli(store, corpus, id_pattern), Reading(text, missing, sheet, encoding)
    gathered = Gathered(LABEL_VALUES, reading.notes)
    unmatched: list[str] = []
    for path in paths_of(files):
        columns = [] if path.suffix.lower() == ".pkl" else reading.columns(path, key, subject)
        if not columns or is_annotation_table(columns):
            unmatched += gather_annotations(gathered, {path: columns}, stimuli.items)
        else:
            unmatched += _gather(gathered, columns, stimuli, key, subject)
    if not gathered.kinds():
        cause = f"they name other files, such as {unmatched[0]!r}" if unmatched else "their cells are empty"
        raise UsageError(f"The files have no labels for any item of {corpus}: {cause}.")
    with editing(store, corpus) as edit:
        changed = store_values(edit, LABEL_VALUES, gathered.values, "replace" if replace else "refuse")
    return label_report(gathered, changed, unmatched, stimuli.items)


def remove_labels(corpus: str, names: str | Iterable[str], *, store: AnyStore = None) -> int:
    """Delete whole columns of `labels`, and count their values."""
    store = open_store(store)
    with editing(store, corpus) as edit:
        stored = read_values(edit, LABEL_VALUES)
        spellings = {name_key(name): name for name in stored}
        unwanted = {name_key(name): name for name in listed(names)}
        if absent := [name for key, name in unwanted.items() if key not in spellings]:
            raise UsageError(f"Corpus {corpus!r} has no label {absent[0]!r}. It has: {', '.join(stored) or 'none'}.")
        removed = sum(len(stored.pop(spellings[key])) for key in unwanted)
        write_values(edit, LABEL_VALUES, stored)
    return removed


def _gather(
    gathered: Gathered, columns: list[Column], stimuli: Stimuli, key: str | None, subject: str | None
) -> list[str]:
    """Returns the names that match nothing."""
    if not (found := stimuli.find_key(columns, key)):
        raise stimuli.mismatch(columns, key)
    names, reach = found
    matched = reach.stimuli(names.sheet.path)
    items = [reach.items(matched[name]) if name in matched else [] for name in (text or "" for text in names.texts)]
    gathered.notes += [*reach.notes(names.sheet.path), *names.notes_on_gaps()]

    source = named(columns, subject) if subject else None
    if source is None and name_key(names.title) == "subject" and not stimuli.by_pattern:
        source = names
    if source and not (source is names and reach.members):
        gathered.add_column("subject", source, items)
    elif subjects := stimuli.by_pattern:
        gathered.named("subject").update((item, subjects[item]) for row in items for item in row if item in subjects)
    others = [column for column in columns if column is not names]
    if source or stimuli.by_pattern:
        others = [column for column in others if not _repeats_subject(column, items, gathered.named("subject"))]
    gathered.add_columns(others, items, ["subject"] if source or stimuli.by_pattern else [])
    return [name for name in names.distinct if name not in matched]


def _repeats_subject(column: Column, items: list[list[str]], subjects: Mapping[str, Value]) -> bool:
    """If a column `subject` says something else than the subjects that the user chose, it is kept as another label."""
    return name_key(column.title) == "subject" and all(
        name_key(text) == name_key(str(subjects.get(item)))
        for text, row in zip(column.texts, items, strict=True)
        for item in row
        if text
    )
