"""`import_events`: put events on their recordings' clocks, check them, and store them."""

import math
import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from fx.extractors.interaction.extractor import Interaction
from fx.featurestore import AnyStore, Store, open_store
from fx.pipeline.events.annotations import read_elan, read_textgrid
from fx.pipeline.events.event import Event
from fx.pipeline.events.logs import UNITS_A_SECOND, read_log, read_offsets
from fx.pipeline.files import text_hash
from fx.pipeline.interaction import derive_interaction
from fx.pipeline.matching import ItemNames
from fx.pipeline.recipes import settle
from fx.schemas.exceptions import FxError, UsageError
from fx.schemas.interaction import EVENTS

_Row = tuple[float, float | None, str, str | None]
"""t, t_end, actor and action."""
_DEFAULT_ACTOR = "partner"
_SLACK_S = 0.1
"""Annotation tools measure a recording by its sound, which can outlast the last frame by this much."""


@dataclass(frozen=True)
class EventReport:
    events: int
    items: int
    unmatched: list[str]
    """Names that match no item. Their events were left out."""
    has_interaction: bool


def import_events(
    corpus: str,
    files: Iterable[str | os.PathLike[str]],
    *,
    store: AnyStore = None,
    item: str | None = None,
    unit: str | None = None,
    offset: float = 0.0,
    offsets: Mapping[str, float] | str | os.PathLike[str] | None = None,
    actions: Collection[str] = (),
    tiers: Collection[str] = (),
    replace: bool = False,
) -> EventReport:
    """All of the files' events are stored, or none. The arguments are the options of `fx events import`."""
    store = open_store(store)
    if unit is not None and unit not in UNITS_A_SECOND:
        raise UsageError(f"The unit is one of {', '.join(UNITS_A_SECOND)}, not {unit!r}.")
    folder = store.corpus(corpus).folder
    rows = store.query("select item, duration from items where corpus = ? and kind != 'image'", [corpus]).to_pylist()
    durations = {row["item"]: row["duration"] for row in rows}
    if not durations:
        raise FxError(f"Corpus {corpus!r} has no extracted recording to check times against. Run `fx extract` first.")
    names = ItemNames(durations, folder)
    if offsets is not None:
        given = offsets if isinstance(offsets, Mapping) else read_offsets(Path(offsets))
        offsets = {found: value for name, value in given.items() if (found := _item(names, name, "The offsets"))}

    events = [event for path in map(Path, files) for event in _read(path, item, unit)]
    imported: dict[str, set[_Row]] = defaultdict(set)
    unmatched: dict[str, None] = {}
    for event in _chosen(_chosen(events, "actor", tiers), "action", actions):
        if not (found := _item(names, str(event.item), event.place)):
            unmatched[str(event.item)] = None
        elif offsets is not None and found not in offsets:
            raise UsageError(f"The offsets have none for {found}. Give it one, even if that is 0.")
        else:
            start = offset + (offsets[found] if offsets else 0)
            imported[found].add(_on_recordings_clock(event, start, found, durations[found]))
    if not imported:
        reason = (
            f"{next(iter(unmatched))!r} is no recording of {corpus}; name one with --item"
            if unmatched
            else "they are empty"
        )
        raise UsageError(f"The files have no event to import: {reason}.")

    _store(store, corpus, imported, replace)
    recipes = store.recipes(corpus)
    if has_sources := recipes.keys() >= set(Interaction.builds_on):
        derive_interaction(store, corpus, settle(recipes, Interaction.name, None, {}))
    return EventReport(sum(map(len, imported.values())), len(imported), list(unmatched), has_sources)


def _read(path: Path, item: str | None, unit: str | None) -> Iterator[Event]:
    reader = {".eaf": read_elan, ".textgrid": read_textgrid}.get(path.suffix.lower())
    for event in reader(path) if reader else read_log(path, unit):
        yield event._replace(item=event.item or item or path.stem, actor=event.actor or _DEFAULT_ACTOR)


def _chosen(events: list[Event], field: str, wanted: Collection[str]) -> list[Event]:
    present = {value.casefold(): value for event in events if (value := getattr(event, field))}
    if absent := [name for name in wanted if name.casefold() not in present]:
        raise UsageError(
            f"No event has the {field} {absent[0]!r}. They have: {', '.join(sorted(present.values())[:30])}."
        )
    keys = {name.casefold() for name in wanted}
    return [event for event in events if not keys or (getattr(event, field) or "").casefold() in keys]


def _item(names: ItemNames, name: str, place: str) -> str | None:
    matches = names.matches(name)
    if len(matches) > 1:
        raise UsageError(f"{place}: {name!r} could be {matches[0]} or {matches[1]}. Give its whole path.")
    return matches[0] if matches else None


def _on_recordings_clock(event: Event, start: float, item: str, duration: float | None) -> _Row:
    if duration is None:
        raise UsageError(f"{item} has no times to place events on. Extract it with --set rgbd.fps=RATE first.")
    # Rounded, because a clock that counts from 1970 leaves noise in the last digits.
    t, end = (round(time - start, 6) for time in (event.t, event.t if event.t_end is None else event.t_end))
    if math.isnan(t + end) or end < t:
        raise UsageError(f"{event.place}: the event has no time, or ends before it begins.")
    if t < 0 or end > duration + _SLACK_S:
        raise UsageError(
            f"{event.place}: {t if t < 0 else end:g} s is outside {item}, which lasts {duration:g} s.\n"
            "Check --unit, and give the log's time at the recording's start with --offset or --offsets."
        )
    return t, None if event.t_end is None else end, str(event.actor), event.action


def _store(store: Store, corpus: str, imported: Mapping[str, set[_Row]], replace: bool) -> None:
    """An item keeps the events of the actors that the new ones do not name."""
    merged = {item: set(rows) for item, rows in imported.items()}
    actors = {item: {actor for _, _, actor, _ in rows} for item, rows in imported.items()}
    for old in store.query("select item, t, t_end, actor, action from events where corpus = ?", [corpus]).to_pylist():
        item, *values = old.values()
        if item in merged and old["actor"] not in actors[item]:
            merged[item].add(tuple(values))
        elif item in merged and tuple(values) not in imported[item] and not replace:
            raise FxError(
                f"{item} has other events of {old['actor']} already, which these would replace.\n"
                "Add --replace, or import both files in one command."
            )
    store.declare(corpus, {EVENTS: {"imported": True}})
    with store.writer(corpus, {}) as writer:
        for item, rows in merged.items():
            ordered = sorted(rows, key=lambda row: (row[0], repr(row)))
            batch = pa.record_batch([[item] * len(ordered), *map(list, zip(*ordered, strict=True))], EVENTS.arrow)
            writer.put(item, text_hash(repr(ordered)), {EVENTS: [batch]})
