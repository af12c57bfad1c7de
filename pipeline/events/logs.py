"""Read event logs and clock offsets from tables."""

import math
import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from fx.featurestore.spreadsheets import Sheet, read_sheet
from fx.pipeline.events.event import Event
from fx.pipeline.matching import ITEM_COLUMNS
from fx.schemas.exceptions import UsageError

UNITS_A_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9, "min": 1 / 60}
_UNIT_WORDS = {
    **{unit: unit for unit in UNITS_A_SECOND},
    **dict.fromkeys(("sec", "secs", "seconds"), "s"),
    **dict.fromkeys(("msec", "millis", "milliseconds"), "ms"),
    "minutes": "min",
}
_STARTS = ("t", "time", "onset", "start", "begin", "start time", "begin time", "t start", "timestamp")
_ENDS = ("t end", "end", "end time", "stop", "stop time", "offset")
_ACTORS = ("actor", "tier", "agent", "speaker", "who")
_ACTIONS = ("action", "event", "label", "behaviour", "behavior", "annotation")
_ITEMS = tuple(name for name in ITEM_COLUMNS if name != "id")
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):([0-5]?\d(?:[.,]\d+)?)")


def read_log(path: Path, unit: str | None) -> Iterator[Event]:
    sheet = read_sheet(path, (*_ITEMS, *_STARTS, *_ENDS, *_ACTORS, *_ACTIONS))
    starts = _times(sheet, _STARTS, unit)
    if starts is None:
        raise UsageError(f"{path} has no column of times. Name it t, time, onset or start.")
    ends = _times(sheet, _ENDS, unit)
    if ends is None and (durations := _times(sheet, ("duration",), unit)):
        ends = [start + duration for start, duration in zip(starts, durations, strict=True)]
    items, actors, actions = (_texts(sheet, names) for names in (_ITEMS, _ACTORS, _ACTIONS))
    for index, (number, _) in enumerate(sheet.rows):
        if sheet.find(*_ITEMS) and not items[index]:
            raise sheet.error(index, "it names no item.")
        end = ends[index] if ends and not math.isnan(ends[index]) else None
        yield Event(f"{path}, row {number}", items[index], starts[index], end, actors[index], actions[index])


def read_offsets(path: Path) -> dict[str, float]:
    """By the item's name as it is written."""
    sheet = read_sheet(path, (*_ITEMS, "offset"))
    offsets = _times(sheet, ("offset",), None)
    if offsets is None or not sheet.find(*_ITEMS):
        raise UsageError(f"{path} needs the columns item and offset.")
    found: dict[str, float] = {}
    for index, (name, offset) in enumerate(zip(_texts(sheet, _ITEMS), offsets, strict=True)):
        if not name or math.isnan(offset) or found.setdefault(name, offset) != offset:
            raise sheet.error(index, "each item needs one offset.")
    return found


def clock_seconds(text: str) -> float | None:
    """From `[h:]mm:ss[.fff]` or an ISO 8601 date and time; None if it is neither."""
    if clock := _CLOCK.fullmatch(text):
        return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3].replace(",", "."))
    try:
        moment = datetime.fromisoformat(text) if ":" in text else None
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() if moment else None


def _texts(sheet: Sheet, names: Sequence[str]) -> list[str | None]:
    column = sheet.find(*names)
    return sheet.texts(column) if column else [None] * len(sheet.rows)


def _times(sheet: Sheet, names: Sequence[str], unit: str | None) -> list[float] | None:
    """Seconds, from the first of these columns. Its title may end in a unit, as `time (ms)` and `onset_s` do."""
    titles = {}
    for title in reversed(sheet.header):
        *words, last = re.findall(r"[a-z]+", title.lower()) or [""]
        stated = _UNIT_WORDS.get(last) if words else None
        titles[" ".join(words if stated else [*words, last])] = title, stated
    column, stated = next((titles[name] for name in names if name in titles), (None, None))
    if column is None:
        return None
    if unit and stated and unit != stated:
        raise UsageError(f"{sheet.path}: the column {column!r} is not in {unit}. Leave out --unit.")
    texts = sheet.texts(column)
    clocks = [clock_seconds(text) if text else None for text in texts]
    numbers = sheet.parse_numbers(
        column, [text if clock is None else None for text, clock in zip(texts, clocks, strict=True)]
    )
    per_second = UNITS_A_SECOND[stated or unit or "s"]
    return [number / per_second if clock is None else clock for number, clock in zip(numbers, clocks, strict=True)]
