"""What `summary` says of each table's columns, and under which names."""

import re
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

import pyarrow as pa

from fx.schemas.audio import AUDIO
from fx.schemas.faces import EXPRESSION, FACES, FRAMES, GAZE
from fx.schemas.motion import DISTANCE, MOTION
from fx.schemas.predictions import ATTRIBUTES, EMOTION_CLASSES, EMOTIONS
from fx.schemas.table import PER_FACE, Table, column, note

BINS = 5
HALVES = ("first", "second")
_KEYS = frozenset({*(field.name for field in PER_FACE), "t_end"})
_NUMBER = r"(-?\d+(?:\.\d+)?)"


class Statistic(StrEnum):
    MEAN = "mean"
    SD = "sd"
    MEDIAN = "median"
    SHARE = "share"
    MODE = "mode"
    HIST = "hist"
    VOTES = "votes"


class Measure(NamedTuple):
    """A value that each row has. Its type decides the statistics: of numbers, of truth values or of classes."""

    field: pa.Field
    """Named as the summary's columns begin."""
    source: str
    """The table's column."""
    bins: int = 0
    """Of a number's histogram, if it has one."""
    threshold: float | None = None
    """If given, the value is whether the column reaches it: false or true, or the first or the second class."""
    gate: "Measure | None" = None
    """If given, only the rows count in which this is true."""

    @property
    def span(self) -> tuple[float, float] | None:
        """The range's two ends, if it states them."""
        ends = re.fullmatch(f"{_NUMBER} to {_NUMBER}", note(self.field, "range"))
        return (float(ends[1]), float(ends[2])) if ends and float(ends[1]) < float(ends[2]) else None

    @property
    def is_span_guessed(self) -> bool:
        return not note(self.field, "range")

    @property
    def classes(self) -> list[str]:
        """The values that a text column can take, if its range lists them."""
        listed = note(self.field, "range").split(", ")
        return listed if self.field.type == pa.string() and len(listed) > 1 else []


class SummaryColumn(NamedTuple):
    field: pa.Field
    table: str
    measure: Measure
    statistic: Statistic
    half: int | None = None


def _of(table: Table, *names: str, prefix: str = "", bins: int = 0, gate: Measure | None = None) -> list[Measure]:
    return [Measure(table.arrow.field(name).with_name(prefix + name), name, bins, gate=gate) for name in names]


_FACE = column("face", pa.bool_(), "Whether the frame shows a face, anyone's.")
_GENDER = column("gender", pa.string(), "Apparent gender: female where `p_female` >= 0.5.", range="male, female")
_SPEECH = Measure(column("speech", pa.bool_(), "Whether `speech` >= 0.5."), "speech", threshold=0.5)
_SOUND = ("pitch", "loudness", "voicing", *(name for name in AUDIO.types if name.startswith("spectral_")))

MEASURES = {
    FRAMES.name: [Measure(_FACE, "n_faces", threshold=1)],
    FACES.name: _of(FACES, "yaw", "pitch", "roll"),
    EMOTIONS.name: [*_of(EMOTIONS, *EMOTION_CLASSES, bins=BINS), *_of(EMOTIONS, "emotion")],
    ATTRIBUTES.name: [
        *_of(ATTRIBUTES, "age"),
        *_of(ATTRIBUTES, "p_female", bins=BINS),
        Measure(_GENDER, "p_female", threshold=0.5),
    ],
    GAZE.name: _of(GAZE, "gaze_yaw", "gaze_pitch", "eye_contact"),
    EXPRESSION.name: [*_of(EXPRESSION, "eye_open", "mouth_open", "brow_raise"), *_of(EXPRESSION, "smile", bins=BINS)],
    MOTION.name: [*_of(MOTION, "qom", bins=64), *_of(MOTION, "contraction", "area")],
    DISTANCE.name: _of(DISTANCE, "distance_m"),
    AUDIO.name: [
        _SPEECH,
        *_of(AUDIO, "pitch", "loudness", prefix="voice_", gate=_SPEECH),
        *_of(AUDIO, *_SOUND, prefix="audio_"),
    ],
}
"""Of the built-in tables. The others that fx ships describe pictures, or have a row per item already."""


def summary_columns(table: str, schema: pa.Schema) -> Iterator[SummaryColumn]:
    has_time = "frame" in schema.names or "t" in schema.names
    for measure in MEASURES.get(table) or _measures_of_added(table, schema):
        where = f" where {measure.gate.source} >= {measure.gate.threshold}" if measure.gate else ""
        source = f"From `{table}`{where}: {note(measure.field, 'meaning')}"
        for statistic, kind, meaning, notes in _statistics(measure):
            name = f"{measure.field.name}_{statistic}"
            yield SummaryColumn(column(name, kind, f"{meaning} {source}", **notes), table, measure, statistic)
            if has_time and (statistic is Statistic.VOTES or (statistic is Statistic.HIST and measure.bins == BINS)):
                for half, word in enumerate(HALVES):
                    field = column(f"{name}_{word}", kind, f"`{name}` of the item's {word} half.", **notes)
                    yield SummaryColumn(field, table, measure, statistic, half)


def _measures_of_added(table: str, schema: pa.Schema) -> Iterator[Measure]:
    """Those of a user's model or a plug-in. Names begin with the table's, so that they never depend on other tables."""
    for field in schema:
        if field.name in _KEYS:
            continue
        name = field.name if f"{field.name}_".startswith(f"{table}_") else f"{table}_{field.name}"
        measure = Measure(field.with_name(name), field.name)
        if pa.types.is_floating(field.type) and (measure.span or measure.is_span_guessed):
            yield measure._replace(bins=BINS)
        elif pa.types.is_floating(field.type) or pa.types.is_integer(field.type) or field.type in ("bool", "string"):
            yield measure


def _statistics(measure: Measure) -> Iterator[tuple[Statistic, pa.DataType, str, dict[str, str]]]:
    kind, own = measure.field.type, {key: note(measure.field, key) for key in ("unit", "range")}
    shares = {"range": "0 to 1, sum 1"}
    if kind == pa.bool_():
        yield Statistic.SHARE, pa.float32(), "The share of rows where it is true.", {"range": "0 to 1"}
    elif kind == pa.string():
        yield Statistic.MODE, kind, "The commonest value; in a tie, the first in the range or the alphabet.", own
        if classes := measure.classes:
            meaning = f"The share of rows in each class: {', '.join(classes)}."
            yield Statistic.VOTES, pa.list_(pa.float32(), len(classes)), meaning, shares
    else:
        kind = kind if kind == pa.float32() else pa.float64()
        yield Statistic.MEAN, kind, "The mean.", own
        yield Statistic.SD, kind, "The standard deviation, over n - 1; NULL with one row.", {**own, "range": ">= 0"}
        yield Statistic.MEDIAN, kind, "The median.", own
        if measure.bins:
            low, high = measure.span or (0, 1)
            meaning = f"The share of rows in {measure.bins} bins from {low:g} to {high:g}; the outer two are open."
            meaning += " NULL if the mean is over a bin outside them." * measure.is_span_guessed
            yield Statistic.HIST, pa.list_(pa.float32(), measure.bins), meaning, shares
