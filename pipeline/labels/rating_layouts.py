"""Find the ratings in a table: long, with a row for each rater, or with a column for each."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from fx.featurestore.spreadsheets import title_key
from fx.pipeline.labels.columns import RATER_TITLES, STIMULUS_TITLES, Column, named
from fx.pipeline.labels.names import has_media_suffix
from fx.pipeline.labels.raters import rater_column
from fx.pipeline.labels.stimuli import Reach, Stimuli, is_plain_count
from fx.schemas.exceptions import UsageError

DEFAULT_SCALE = "rating"
_VALUE_TITLES = ("value", "rating", "score", "response", "answer", "judgement", "judgment")
_SCALE_TITLES = ("scale", "trait", "dimension", "question", "attribute", "variable", "measure", "construct")
_NOT_RATINGS = re.compile(
    r"(trial|block|order|session|rt|time|timestamp|duration|(reaction|response) ?time|index|age|fold|split"
    r"|mean|average|avg|median|sd|std|sum|total|n|count)( (index|number|no|nr|ms|s|elapsed|rating|score))?"
)
_JOINT = re.compile(r"[\s_.:|-]+")
_RATERS_TO_RULE_OUT_AGREEMENT = 5

Source = Column | str
"""A column that names something for each row, or the name for all rows."""


@dataclass(frozen=True)
class Choices:
    """What the user has said about the columns."""

    key: str | None
    rater: str | None
    scale: str | None
    values: Sequence[str]


@dataclass(frozen=True)
class Block:
    """A column of ratings."""

    values: Column
    stimulus: Source
    rater: Source | None
    """None if each row is a rater without an id."""
    scale: Source


@dataclass
class Layout:
    name: str
    reach: Reach
    blocks: list[Block]
    attributes: list[Column] = field(default_factory=list)
    """The columns that describe the raters."""


def find_layout(columns: list[Column], stimuli: Stimuli, choices: Choices) -> Layout:
    rater = named(columns, choices.rater) if choices.rater else _called(columns, RATER_TITLES)
    scale, values = _scale_and_values(columns, choices)
    rest = [column for column in columns if column not in (rater, scale, *values)]
    key = stimuli.find_key(columns if choices.key else rest, choices.key) if rest else None
    stimuli_are_rows = choices.key or values or (key and key[0].is_called(*STIMULUS_TITLES))
    if not stimuli_are_rows and (wide := _raters_in_rows(rest, stimuli, rater, scale, key and key[0])):
        return wide
    if not key:
        raise stimuli.mismatch(rest or columns, choices.key)
    names, reach = key
    rest = [column for column in rest if column is not names]
    # A column `subject` may as well say who is shown, but then it is the same wherever the stimulus is.
    rater = rater or rater_column([column for column in rest if not _is_constant_within(column, names)])
    rest = [column for column in rest if column is not rater]
    values = values or [column for column in [_called(rest, _VALUE_TITLES)] if column]
    if rater:
        return _long(rest, names, reach, rater, scale, values)
    rows = list(zip(names.texts, scale.texts if isinstance(scale, Column) else names.texts, strict=True))
    if repeated := [name for (name, _), count in Counter(rows).items() if count > 1 and name in reach.found]:
        raise UsageError(
            f"{names.sheet.path} has several rows for {repeated[0]!r}. Name the raters' column with --rater."
        )
    if values and (choices.values or len(_quantities(rest)) == 1):
        blocks = [Block(each, names, names.sheet.path.stem, _scale_of(each, scale, values)) for each in values]
        return Layout("one rater, named after the file", reach, blocks)
    return Layout("raters in columns", reach, _raters_in_columns(_quantities(rest), names, scale))


def _scale_and_values(columns: list[Column], choices: Choices) -> tuple[Source | None, list[Column]]:
    values = [named(columns, title) for title in choices.values]
    if not choices.scale:
        return _called([column for column in columns if not column.is_numeric], _SCALE_TITLES), values
    if not columns[0].sheet.find(choices.scale):
        return choices.scale, values
    column = named(columns, choices.scale)
    holds_ratings = column.is_numeric and not column.is_called(*_SCALE_TITLES) and (not values or column in values)
    return (None, values or [column]) if holds_ratings else (column, values)


def _long(
    rest: list[Column], names: Column, reach: Reach, rater: Column, scale: Source | None, values: list[Column]
) -> Layout:
    rest = [column for column in rest if column not in values]
    has_repeats = _has_repeats(rater)
    attributes = [
        column
        for column in rest
        if (has_repeats or values or column not in _quantities([column])) and _is_constant_within(column, rater)
    ]
    if not values:
        values = _quantities([column for column in rest if column not in attributes])
        if len(names.texts) >= _RATERS_TO_RULE_OUT_AGREEMENT * len(names.distinct):
            values = [column for column in values if not _is_constant_within(column, names)] or values
    if not values or (isinstance(scale, Column) and len(values) > 1):
        raise UsageError(f"{names.sheet.path}: it is not clear which column holds the ratings. Name it with --value.")
    return Layout(
        "long", reach, [Block(each, names, rater, _scale_of(each, scale, values)) for each in values], attributes
    )


def _scale_of(column: Column, scale: Source | None, values: Sequence[Column]) -> Source:
    if scale and len(values) > 1:
        titles = ", ".join(each.title for each in values)
        raise UsageError(
            f"{column.sheet.path} has several scales: {titles}. Leave out --scale, or pick one with --value."
        )
    return scale or (DEFAULT_SCALE if title_key(column.title) == "value" else column.title)


def _raters_in_columns(columns: list[Column], names: Column, scale: Source | None) -> list[Block]:
    if not columns:
        raise UsageError(f"{names.sheet.path} has no column of numbers to take for ratings.")
    # Titles such as r1_warmth: every rater with every scale, and only the raters are numbered.
    for split in _SPLITTERS if not scale else ():
        pairs = [split(column.title) for column in columns]
        raters, scales = map(set, zip(*pairs, strict=True))
        is_grid = len(raters) * len(scales) == len(pairs) and min(len(raters), len(scales)) > 1
        if is_grid and len(set(map(_shape, raters))) == 1 and len(set(map(_shape, scales))) > 1:
            return [Block(column, names, *pair) for column, pair in zip(columns, pairs, strict=True)]
    return [Block(column, names, column.title, scale or DEFAULT_SCALE) for column in columns]


def _raters_in_rows(
    columns: list[Column], stimuli: Stimuli, rater: Column | None, scale: Source | None, rival: Column | None
) -> Layout | None:
    """If the titles name stimuli, alone or with a scale before or after. `rival` is a column that names some too."""
    readings: list[dict[Column, tuple[str, str]]] = [{column: (column.title, "") for column in columns}]
    for split in _SPLITTERS:
        readings.append({column: pair for column in columns if all(pair := split(column.title))})
    reaches = [stimuli.reach(list(dict.fromkeys(name for name, _ in reading.values()))) for reading in readings]
    counts = [
        sum(name in reach.found for name, _ in each.values()) for each, reach in zip(readings, reaches, strict=True)
    ]
    best = counts.index(max(counts))
    reading, reach = readings[best], reaches[best]
    if not reach.found:
        return None
    if rival and rater and _has_repeats(rater) and not isinstance(scale, Column):
        return None
    if rival and not rater:
        # Plain numbers on just one side are the raters'.
        in_titles, in_rows = (all(map(is_plain_count, names)) for names in (reach.found, rival.distinct))
        if in_titles and not in_rows:
            return None
        if in_titles == in_rows:
            raise UsageError(
                f"{rival.sheet.path}: the stimuli could be in its rows or its columns. "
                f"Add --key {rival.title} if that column names the stimuli, or else --rater {rival.title}."
            )
    matched = [column for column, (name, _) in reading.items() if name in reach.found]
    shapes = {_shape(column.title) for column in matched}
    # The columns of files that are absent are not the raters' attributes.
    between = set(columns[columns.index(matched[0]) : columns.index(matched[-1])])
    rated = {
        column: pair
        for column, pair in reading.items()
        if _shape(column.title) in shapes or has_media_suffix(pair[0]) or (column in between and column.is_numeric)
    }
    rest = [column for column in columns if column not in rated]
    rater = rater or rater_column(rest) or _called(rest, ("name", "initials", "column 1"))
    several = len({own for _, own in rated.values()}) > 1
    blocks = [
        Block(column, name, rater, own if several else scale or own or DEFAULT_SCALE)
        for column, (name, own) in rated.items()
    ]
    attributes = [
        column for column in rest if column is not rater and (not rater or _is_constant_within(column, rater))
    ]
    return Layout("raters in rows", reach, blocks, attributes)


def _splitter(at: int, order: int) -> Callable[[str], tuple[str, str]]:
    def split(title: str) -> tuple[str, str]:
        joints = list(_JOINT.finditer(title))
        parts = (title[: joints[at].start()], title[joints[at].end() :])[::order] if joints else (title, "")
        return parts[0], parts[1]

    return split


_SPLITTERS = [_splitter(at, order) for at in (0, -1) for order in (1, -1)]
"""Ways to cut a title in two: at its first or last joint, with either part first."""


def _shape(title: str) -> str:
    return re.sub(r"\d+", "0", title.casefold())


def _called(columns: Sequence[Column], titles: Sequence[str]) -> Column | None:
    return next((column for title in titles for column in columns if column.is_called(title)), None)


def _quantities(columns: Sequence[Column]) -> list[Column]:
    return [
        column
        for column in columns
        if column.is_numeric and not column.has_id_title and not _NOT_RATINGS.fullmatch(title_key(column.title))
    ]


def _has_repeats(column: Column) -> bool:
    return len(column.distinct) < sum(map(bool, column.texts))


def _is_constant_within(column: Column, groups: Column) -> bool:
    pairs = set(zip(groups.texts, column.texts, strict=True))
    filled = {(group, text.casefold()) for group, text in pairs if group and text}
    return len(filled) == len({group for group, _ in filled})
