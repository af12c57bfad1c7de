"""What the words for a fusion model's sources mean: `visual`, `audio:first`, `emotions:ordered`, `age`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum

from fx.analysis.features.sources import KEYS, LABELS, SUMMARY
from fx.analysis.fusion.measures import Measures, histogram_sql, usual_name
from fx.featurestore.sql import quoted
from fx.schemas.embeddings import EMBEDDINGS, EMBEDDINGS_RESNET50, EMBEDDINGS_VGG16
from fx.schemas.exceptions import FxError, UsageError
from fx.schemas.predictions import ATTRIBUTES, EMOTION_CLASSES, EMOTIONS
from fx.schemas.summary import BINS, HALVES, Statistic, SummaryColumn

VISUAL, AUDIO = "visual", "audio"
ORDERLESS, ORDERED, WHOLE = "orderless", "ordered", "whole"
SLICES = (ORDERLESS, ORDERED, *HALVES)
_HALVES_IN: dict[str, tuple[int | None, ...]] = {
    ORDERLESS: (None,), WHOLE: (None,), ORDERED: (0, 1), HALVES[0]: (0,), HALVES[1]: (1,)
}  # fmt: skip
_VISUAL_TABLES = (EMBEDDINGS_RESNET50.name, EMBEDDINGS.name, EMBEDDINGS_VGG16.name)
_EXTRACTED_AS = {VISUAL: _VISUAL_TABLES[0], EMOTIONS.name: EMOTIONS.name, "age": "attributes", "gender": "attributes"}
_OWN_NETWORKS = ("ethnicity", "attractiveness")
_SLICED = re.compile(r"(\w+):(\w+)")


class Kind(StrEnum):
    FRAMES = "frames"
    SOUND = "sound"
    ATTRIBUTE = "attribute"


@dataclass(frozen=True)
class Stream:
    name: str
    kind: Kind
    specs: tuple[str, ...]
    """The same source as features of a light model. For `FRAMES`, the table."""
    slice: str = ""
    slices: tuple[str, ...] = ()
    """All that it could have."""
    reduced: int = 0
    """The width of the layer that an attribute passes by itself, if it has one."""

    @property
    def word(self) -> str:
        return f"{self.name}:{self.slice}" if self.slice else self.name

    @property
    def half(self) -> int | None:
        return HALVES.index(self.slice) if self.slice in HALVES else None


def usual_words(measures: Measures, has_sound: bool) -> list[str]:
    """Every source that the corpus has. Labels are not among them."""
    tables = measures.schemas.keys()
    words = [VISUAL] * (not tables.isdisjoint(_VISUAL_TABLES)) + [AUDIO] * has_sound
    words += [EMOTIONS.name] * (EMOTIONS.name in tables) + [ATTRIBUTES.name] * (ATTRIBUTES.name in tables)
    return words + measures.added


def find_streams(measures: Measures, words: Iterable[str]) -> list[Stream]:
    """Without repeats."""
    return list(dict.fromkeys(stream for word in words for stream in _streams(measures, word)))


def _streams(measures: Measures, word: str) -> list[Stream]:
    sliced = _SLICED.fullmatch(word.casefold())
    name, slice = (sliced[1], sliced[2]) if sliced else (word, "")
    streams = _named(measures, name, slice if slice in _HALVES_IN else "")
    if not measures.has_time:
        streams = [replace(stream, slice="", slices=()) for stream in streams]
    for stream in streams if slice and (measures.has_time or slice != ORDERLESS) else ():
        if not stream.slices:
            raise UsageError(
                f"{stream.name} has no slices{'' if measures.has_time else ' in stills'}. Leave out :{slice}."
            )
        if slice not in stream.slices:
            raise UsageError(f"The slices of {stream.name} are {', '.join(stream.slices)}, not {slice!r}.")
    return streams


def _named(measures: Measures, word: str, slice: str) -> list[Stream]:
    name, tables = usual_name(word), measures.schemas
    if name == VISUAL:
        name = next((table for table in _VISUAL_TABLES if table in tables), name)
    if name in _VISUAL_TABLES and name in tables:
        return [Stream(VISUAL if usual_name(word) == VISUAL else name, Kind.FRAMES, (name,))]
    if name == AUDIO:
        slices, slice = (WHOLE, *HALVES), slice or WHOLE
        return [Stream(AUDIO, Kind.SOUND, _means(measures, AUDIO, slice), slice, slices)]
    if name == ATTRIBUTES.name and name in tables:
        return [*_named(measures, "age", slice), *_named(measures, "gender", slice)]
    histogram_slice = slice or (ORDERED if measures.has_time else ORDERLESS)
    if name == EMOTIONS.name and name in tables:
        specs = _histograms(measures, name, EMOTION_CLASSES, histogram_slice)
        return [Stream(name, Kind.ATTRIBUTE, specs, histogram_slice, SLICES, len(EMOTION_CLASSES))]
    if one := measures.attribute(name):
        return [_attribute(measures, name, one, histogram_slice)]
    if (table := word.casefold()) in measures.added:
        return [_attribute(measures, one.measure.field.name, one, histogram_slice) for one in measures.outputs(table)]
    if name in tables and not {"frame", "t"}.isdisjoint(tables[name].names):
        slice = slice or ORDERLESS
        return [Stream(name, Kind.ATTRIBUTE, _means(measures, name, slice), slice, SLICES)]
    if name in (*_EXTRACTED_AS, *_VISUAL_TABLES, *_OWN_NETWORKS):
        raise _absent(measures, name)
    return [Stream(word, Kind.ATTRIBUTE, (word,))]


def _attribute(measures: Measures, name: str, one: SummaryColumn, slice: str) -> Stream:
    """Classes and age stay as they are through an item. Other numbers, such as attractiveness, are histograms."""
    if name == "age" or not one.measure.bins:
        return Stream(name, Kind.ATTRIBUTE, (f"{SUMMARY}.{one.field.name}",))
    span, column = measures.span(one), one.measure.source
    if span == (one.measure.span or (0, 1)):
        specs = _histograms(measures, one.table, [column], slice)
    else:  # `summary` takes a number without a stated range to lie between 0 and 1.
        histogram = f"{histogram_sql(quoted(column), span)} as {quoted(f'{name}_hist')}"
        specs = tuple(f"select item, {histogram} from ({measures.rows(one.table, at)})" for at in _HALVES_IN[slice])
    return Stream(name, Kind.ATTRIBUTE, specs, slice, SLICES, BINS * (slice == ORDERED))


def _histograms(measures: Measures, table: str, columns: Iterable[str], slice: str) -> tuple[str, ...]:
    own = (one for one in measures.summary if one.table == table and one.statistic is Statistic.HIST)
    return tuple(
        f"{SUMMARY}.{one.field.name}" for one in own if one.measure.source in columns and one.half in _HALVES_IN[slice]
    )


def _means(measures: Measures, table: str, slice: str) -> tuple[str, ...]:
    if table not in measures.schemas or _HALVES_IN[slice] == (None,):
        return (table,)
    fields = (field for field in measures.schemas[table] if field.name not in KEYS and field.type != "string")
    columns = ", ".join(quoted(field.name) for field in fields)
    return tuple(f"select item, {columns} from ({measures.rows(table, half)})" for half in _HALVES_IN[slice])


def _absent(measures: Measures, name: str) -> FxError:
    corpus = measures.corpus
    labels = measures.store.schemas([LABELS], corpus)[LABELS].names
    if label := next((label for label in labels if usual_name(label) == name), None):
        advice = f"For the label, write {LABELS}.{label}."
    elif name in _OWN_NETWORKS:
        advice = "fx ships no network for it. Add yours with `fx models add`, and extract it."
    else:
        advice = f"Run `fx extract --corpus {corpus} --features {_EXTRACTED_AS.get(name, name)}`."
    return FxError(f"Corpus {corpus!r} has no {name} features. {advice}")
