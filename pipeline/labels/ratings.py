"""`import_ratings` and `remove_ratings`."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from fx.featurestore import AnyStore, open_store
from fx.featurestore.agreement import Agreement
from fx.featurestore.imported import Edit, editing
from fx.pipeline.labels.columns import Files, Reading, listed, paths_of
from fx.pipeline.labels.raters import gather_raters, stored_raters
from fx.pipeline.labels.rating_layouts import DEFAULT_SCALE, Choices, find_layout
from fx.pipeline.labels.rating_tables import Collected, is_row_rater
from fx.pipeline.labels.scales import Scale, is_of_scales, label_names
from fx.pipeline.labels.stimuli import Stimuli
from fx.pipeline.labels.values import Values, merge_values, read_values, write_values
from fx.pipeline.matching import name_key
from fx.schemas.exceptions import FxError, UsageError
from fx.schemas.labels import LABEL_VALUES, RATER_VALUES, RATINGS

_NOT_SCALES = ("corpus", "item", "split", "subject")


@dataclass(frozen=True)
class RatingReport:
    layouts: list[str]
    """How the files were read, such as `raters in rows`."""
    scales: list[Agreement]
    """Of all that is now stored on each scale that the files have."""
    items: int
    attributes: dict[str, str]
    """The raters' columns: `number` or `text`, by name."""
    unmatched: list[str]
    """Names that match no item. Their ratings were left out."""
    unrated: list[str]
    notes: list[str]


def import_ratings(
    corpus: str,
    files: Files,
    *,
    store: AnyStore = None,
    key: str | None = None,
    id_pattern: str | None = None,
    rater: str | None = None,
    scale: str | None = None,
    value: str | Sequence[str] = (),
    raters: Files = (),
    average_repeats: bool = False,
    replace: bool = False,
    text: Collection[str] = (),
    missing: Collection[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
) -> RatingReport:
    """Ratings, labels and attributes are all stored, or none. The arguments are the options of `fx ratings import`."""
    store = open_store(store)
    stimuli, reading = Stimuli(store, corpus, id_pattern), Reading(text, missing, sheet, encoding)
    with editing(store, corpus) as edit:
        known = stored_raters(edit)
    collected, layouts = Collected(known, average_repeats, reading.notes), []
    for path in paths_of(files):
        columns = reading.columns(path, key, rater, *listed(value))
        layouts.append(find_layout(columns, stimuli, Choices(key, rater, scale, listed(value))))
        collected.add(columns, layouts[-1])
    if not scale and sum((each.blocks[0].rater, each.blocks[0].scale) == (None, DEFAULT_SCALE) for each in layouts) > 1:
        raise UsageError("The files name no scale. Give --scale if they share one, or else import them one at a time.")
    if not (scales := [each for each in collected.scales.values() if each.ratings]):
        raise UsageError("The files have no rating of any item: those cells are empty.")
    rated_by = {each for one in scales for each in one.raters}
    for path in paths_of(raters) if raters else ():
        columns = reading.columns(path, rater)
        title = rater if rater and columns[0].sheet.find(rater) else None
        if strangers := rated_by - gather_raters(collected.attributes, columns, title, known | rated_by):
            reading.notes.append(f"Raters who are not in {path}: {len(strangers):,}, such as {min(strangers)!r}.")

    items = {item for one in scales for its_items in one.items.values() for item in its_items}
    subjects: Values = {"subject": {item: subject for item, subject in stimuli.by_pattern.items() if item in items}}
    with editing(store, corpus) as edit:
        agreements = _store(edit, scales, subjects, collected.attributes.values, replace)
    return RatingReport(
        list(dict.fromkeys(layout.name for layout in layouts)),
        agreements,
        len(items),
        collected.attributes.kinds(),
        list(collected.unmatched),
        sorted(stimuli.items - items),
        reading.notes,
    )


def remove_ratings(corpus: str, scales: str | Iterable[str], *, store: AnyStore = None) -> None:
    """Delete whole scales, with the labels that were made of them."""
    store = open_store(store)
    with editing(store, corpus) as edit:
        rows = edit.read(RATINGS)
        spellings = _stored_scales(rows)
        if absent := [name for name in listed(scales) if name_key(name) not in spellings]:
            known = ", ".join(spellings.values()) or "none"
            raise UsageError(f"Corpus {corpus!r} has no ratings of {absent[0]!r}. Its scales are: {known}.")
        names = [spellings[name_key(name)] for name in listed(scales)]
        _write(edit, rows.filter(pc.invert(is_of_scales(rows, names))), _labels_without(edit, names), {}, True)


def _store(edit: Edit, scales: list[Scale], subjects: Values, attributes: Values, replace: bool) -> list[Agreement]:
    rows = edit.read(RATINGS)
    spellings = _stored_scales(rows)
    again = [spellings[key] for scale in scales if (key := name_key(scale.name)) in spellings]
    labels = _labels_without(edit, again)
    merge_values(labels, subjects, "replace" if replace else "refuse")
    tables, agreements = [rows.filter(pc.invert(is_of_scales(rows, again)))], []
    for scale in scales:
        stored = Scale.stored(spellings.get(name_key(scale.name), scale.name), rows)
        _merge(stored, scale, replace)
        its_rows, medians, agreement = stored.scored()
        for name in medians:
            if name_key(name) in _NOT_SCALES:
                raise UsageError(f"{name!r} cannot name a scale, as `labels` has such a column. Rename it.")
            if taken := [other for other in labels if name_key(other) == name_key(name) and labels[other]]:
                if not replace:
                    raise FxError(
                        f"The corpus has a label {taken[0]}, which the medians of these ratings would replace.\n"
                        "Nothing was imported. Add --replace, or give the scale another name with --scale."
                    )
                del labels[taken[0]]
        labels |= medians
        tables.append(its_rows)
        agreements.append(agreement)
    _write(edit, pa.concat_tables(tables), labels, attributes, replace)
    return agreements


def _merge(stored: Scale, new: Scale, replace: bool) -> None:
    # Rows without ids cannot be matched with those of another file, which may well be a corrected copy.
    raters = new.raters
    if any(map(is_row_rater, raters)) and (earlier := set(filter(is_row_rater, stored.raters))):
        if not replace and (others := earlier - raters):
            raise FxError(
                f"{stored.name} has other raters without ids, such as {min(others)}, who may be the same people.\n"
                "Add --replace to drop those, import both files in one command to keep them, or name another --scale."
            )
        if replace:
            for given in stored.ratings.values():
                for rater in earlier & given.keys():
                    del given[rater]
    owners = {item: stimulus for stimulus, items in stored.items.items() if stored.ratings[stimulus] for item in items}
    for stimulus, ratings in new.ratings.items():
        for item in new.items[stimulus]:
            if owners.setdefault(item, stimulus) != stimulus:
                raise FxError(
                    f"{item} is rated on {stored.name} both as {owners[item]!r} and as {stimulus!r}.\n"
                    "Name another --scale, or first delete the stored ratings with `fx ratings remove`."
                )
        stored.items.setdefault(stimulus, set()).update(new.items[stimulus])
        given = stored.ratings.setdefault(stimulus, {})
        if not replace and (
            rater := next((each for each in given if ratings.get(each, given[each]) != given[each]), "")
        ):
            raise FxError(
                f"{rater}'s rating of {stimulus} on {stored.name} is stored as {given[rater]:g}, and would become "
                f"{ratings[rater]:g}.\nNothing was imported. Add --replace to overwrite it, or name another --scale."
            )
        given.update(ratings)


def _write(edit: Edit, ratings: pa.Table, labels: Values, attributes: Values, replace: bool) -> None:
    stored = read_values(edit, RATER_VALUES)
    merge_values(stored, attributes, "replace" if replace else "refuse")
    # An id that fx made means nothing without its ratings.
    raters = set(ratings["rater"].unique().to_pylist())
    for name, values in stored.items():
        stored[name] = {rater: value for rater, value in values.items() if rater in raters or not is_row_rater(rater)}
    write_values(edit, RATER_VALUES, stored)
    write_values(edit, LABEL_VALUES, labels)
    edit.write(RATINGS, ratings)


def _stored_scales(rows: pa.Table) -> dict[str, str]:
    return {name_key(name): name for name in rows["scale"].unique().to_pylist()}


def _labels_without(edit: Edit, scales: Iterable[str]) -> Values:
    derived = {name for scale in scales for name in label_names(scale)}
    return {name: values for name, values in read_values(edit, LABEL_VALUES).items() if name not in derived}
