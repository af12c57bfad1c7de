"""Find and score the Ten Item Personality Inventory (Gosling, Rentfrow and Swann, 2003)."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from fx.pipeline.labels.columns import Column, Value
from fx.pipeline.labels.values import Gathered
from fx.schemas.exceptions import UsageError

_KEY = {
    "agreeableness": (7, 2),
    "conscientiousness": (3, 8),
    "extraversion": (1, 6),
    "neuroticism": (4, 9),
    "openness": (5, 10),
}
"""The item that counts as it is, and the one that is reversed. Neuroticism is emotional stability turned round."""
_ITEMS = range(1, 11)
_CUES = (
    *("enthusiastic", "quarrelsome", "dependable", "easily upset", "new experiences"),
    *("reserved", "sympathetic", "careless", "calm", "uncreative"),
)
_TITLE = re.compile(r"(tipi(?:[\W_]*j)?)?[\W_]*(?:q|item|question)?[\W_]*(\d+)", re.IGNORECASE)
_DEGREES = {"strongly": 3, "moderately": 2, "little": 1, "slightly": 1}
_NEUTRAL = 4
_ANSWERS_TO_SHOW_SCALE = 100
NAMES = (*(f"tipi_{item}" for item in _ITEMS), *_KEY)


def item_number(title: str) -> int | None:
    """From a title such as TIPI_3 or Q3, or from the English wording."""
    if found := _TITLE.fullmatch(title):
        return int(found[2])
    return next((item for item, cue in zip(_ITEMS, _CUES, strict=True) if cue in title.casefold()), None)


def find_items(columns: Sequence[Column]) -> dict[int, Column]:
    """All ten or none. Numbered columns that do not say TIPI count only if they are 1 to 10 and no more."""
    titled = [column for column in columns if "tipi" in column.title.casefold() and item_number(column.title)]
    worded = [column for column in columns if item_number(column.title) and not _TITLE.fullmatch(column.title)]
    for candidates in (titled, worded, columns):
        found = [(item, column) for column in candidates if (item := item_number(column.title))]
        if sorted(item for item, _ in found) == list(_ITEMS):
            return dict(found)
        if found and (candidates is titled or (candidates is worded and len(found) > len(_ITEMS) / 2)):
            numbers = ", ".join(map(str, sorted(item for item, _ in found)))
            raise UsageError(
                f"{columns[0].sheet.path} has the TIPI's items {numbers}.\n"
                "It needs each of the ten once, as answered and not reversed: title them tipi_1 to tipi_10."
            )
    return {}


def long_items(questions: Column, answers: Column) -> dict[int, Column]:
    """The same, from a row for each answer."""
    numbers = {text: item_number(text) for text in questions.distinct}
    if sorted(number or 0 for number in numbers.values()) != list(_ITEMS):
        return {}
    return {item: answers.only([numbers.get(text or "") == item for text in questions.texts]) for item in _ITEMS}


def gather_answers(gathered: Gathered, items: Mapping[int, Column], raters: Sequence[Sequence[str]]) -> None:
    for item, column in sorted(items.items()):
        column = column.only(raters)
        points = {text: _points(text) for text in column.distinct}
        if wrong := next((text for text, value in points.items() if value is None), None):
            raise column.sheet.error(
                column.texts.index(wrong),
                f"{column.title} {wrong!r} is no TIPI answer, which is 1 (disagree strongly) to 7 (agree strongly).\n"
                "Correct it, or add --missing if it means no answer.",
            )
        texts = [text and str(points[text]) for text in column.texts]
        gathered.add_column(f"tipi_{item}", replace(column, title="answer", texts=texts, is_text=False), raters)


def score(gathered: Gathered) -> int:
    """Add each trait as the mean of its two items, and count the people who lack one."""
    answers = {item: gathered.named(f"tipi_{item}") for item in _ITEMS}
    given = [value for values in answers.values() for value in values.values() if isinstance(value, float)]
    if len(given) >= _ANSWERS_TO_SHOW_SCALE and max(given) <= 5:
        raise UsageError("No answer to the ten items is above 5, so they are not on the TIPI's scale of 1 to 7.")
    for trait, (straight, reverse) in _KEY.items():
        gathered.named(trait).update(
            (rater, _mean(answer, answers[reverse].get(rater))) for rater, answer in answers[straight].items()
        )
    return sum(any(values.get(rater) is None for values in answers.values()) for rater in answers[1])


def _mean(straight: Value, reverse: Value) -> float | None:
    return (
        (straight + 2 * _NEUTRAL - reverse) / 2 if isinstance(straight, float) and isinstance(reverse, float) else None
    )


def _points(text: str) -> int | None:
    if found := re.fullmatch(r"([1-7])(?:[.,]0+)?(?:\W+[^\W\d]\D*)?", text):
        return int(found[1])
    words = set(re.findall(r"[a-z]+", text.casefold()))
    if words & {"neither", "neutral"}:
        return _NEUTRAL
    degrees, sides = words & _DEGREES.keys(), words & {"agree", "disagree"}
    if len(degrees) != 1 or len(sides) != 1:
        return None
    return _NEUTRAL + _DEGREES[degrees.pop()] * (1 if "agree" in sides else -1)
