"""`import_raters`: a table of raters or participants, with a row for each."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from fx.featurestore import AnyStore, open_store
from fx.featurestore.imported import Edit, editing
from fx.pipeline.labels.columns import (
    PERSON_TITLES,
    RATER_TITLES,
    Column,
    Files,
    Reading,
    named,
    one_spelling,
    paths_of,
)
from fx.pipeline.labels.names import Names
from fx.pipeline.labels.values import Gathered, store_values
from fx.pipeline.target import registered_folder
from fx.schemas.exceptions import UsageError
from fx.schemas.labels import RATER_VALUES, RATINGS


@dataclass(frozen=True)
class RaterReport:
    raters: int
    columns: dict[str, str]
    """`number` or `text`, by name."""
    notes: list[str]


def import_raters(
    corpus: str,
    files: Files,
    *,
    store: AnyStore = None,
    rater: str | None = None,
    replace: bool = False,
    text: Collection[str] = (),
    missing: Collection[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
) -> RaterReport:
    """Every column but the ids, which are in `rater`, goes to the view `raters`. The people need have rated nothing."""
    store = open_store(store)
    registered_folder(store, corpus)
    reading = Reading(text, missing, sheet, encoding)
    tables = [reading.columns(path, rater) for path in paths_of(files)]
    gathered = Gathered(RATER_VALUES, reading.notes)
    with editing(store, corpus) as edit:
        known = stored_raters(edit)
        raters = {each for columns in tables for each in gather_raters(gathered, columns, rater, known)}
        store_values(edit, RATER_VALUES, gathered.values, "replace" if replace else "refuse")
    return RaterReport(len(raters), gathered.kinds(), gathered.notes)


def gather_raters(gathered: Gathered, columns: Sequence[Column], title: str | None, known: Collection[str]) -> set[str]:
    """Returns the table's raters."""
    ids = named(columns, title) if title else rater_column(columns)
    if ids is None:
        raise UsageError(f"{columns[0].sheet.path} has no column `rater` or `participant`. Name the ids' with --rater.")
    texts = ids.only(ids.rows_above_totals(gathered.notes)).texts
    spellings = rater_spellings(texts, known, gathered.notes)
    rows = [[spellings[text]] if text else [] for text in texts]
    gathered.add_columns([column for column in columns if column is not ids], rows)
    gathered.notes += ids.notes_on_gaps()
    return set(spellings.values())


def rater_column(columns: Sequence[Column]) -> Column | None:
    for title in (*RATER_TITLES, *PERSON_TITLES):
        if found := next((column for column in columns if column.is_called(title)), None):
            return found
    return next((column for column in columns if column.has_id_title), None)


def rater_spellings(texts: Iterable[str | None], known: Collection[str], notes: list[str]) -> dict[str, str]:
    """Each id as it is to be stored: as a known rater's, if it differs from that only in case or leading zeros."""
    spellings = one_spelling(texts)
    matches = Names(known).match(spellings)
    if matches.liberty:
        notes.append(f"Raters' ids were matched {matches.liberty}.")
    for name, found in matches.found.items():
        if len(found) > 1:
            raise UsageError(f"The rater {name!r} could be {found[0]} or {found[1]}. Spell it as one of those.")
    return spellings | {name: found[0] for name, found in matches.found.items()}


def stored_raters(edit: Edit) -> set[str]:
    return {rater for table in (RATINGS, RATER_VALUES) for rater in edit.read(table)["rater"].unique().to_pylist()}
