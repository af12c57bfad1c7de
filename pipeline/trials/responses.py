"""Read participants' answers, from a row for each trial or a column for each stimulus."""

import math
import statistics
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from fx.pipeline.matching import name_key
from fx.pipeline.trials.roles import TrialFile
from fx.pipeline.trials.showings import Showing, part_name

_ONLY_PART = "1"
_NO_ANSWER = ("none", "[]")
_LONGEST_USUAL_RT_S = 100


class Answer(NamedTuple):
    expression: str | None
    response: str | None
    confidence: float | None = None
    rt: float | None = None


def long_answers(
    file: TrialFile, showings: Sequence[Showing | None], recode: Mapping[str, str], unit: str | None, notes: list[str]
) -> Iterator[tuple[int, Showing, Answer]]:
    """Each trial, with its first row's index."""
    confidences, times = (_numbers(file, role, showings) for role in ("confidence", "rt"))
    if known := [time for time in times if time is not None]:
        unit = file.stated_unit("rt") or unit
        if unit is None and statistics.median(known) > _LONGEST_USUAL_RT_S:
            unit = "ms"
            notes.append("The response times were read as milliseconds. If they are not, add --unit s.")
        times = [time and time / (1000 if unit == "ms" else 1) for time in times]
    expressions, responses = (_words(file.texts(role), recode) for role in ("expression", "response"))
    answers = list(map(Answer, expressions, responses, confidences, times))
    for index, showing in enumerate(showings):
        if showing:
            yield index, showing, answers[index]


def wide_answers(
    file: TrialFile, raters: Sequence[str | None], items: Mapping[str, str], part: str | None, recode: Mapping[str, str]
) -> Iterator[tuple[int, Showing, Answer]]:
    """`items` has the stimulus for each title that names one. An empty cell is a stimulus that was not shown."""
    cells = [(items[column.title], _words(column.texts, recode)) for column in file.others() if column.title in items]
    for index, (rater, own_part) in enumerate(zip(raters, file.texts("part"), strict=True)):
        for item, responses in cells:
            if rater and responses[index]:
                yield index, Showing(rater, part_name(own_part or part), None, item), Answer(None, responses[index])


def numbered(showings: Sequence[Showing | None], runs: bool) -> list[Showing | None]:
    """With every part and number filled in. With `runs`, a trial takes all the rows in a run of equal ones."""
    counts: Counter[tuple[str, str | None]] = Counter()
    complete: list[Showing | None] = []
    for index, showing in enumerate(showings):
        if runs and index and showing == showings[index - 1]:
            complete.append(complete[-1])
        elif showing:
            counts[showing[:2]] += 1
            trial = counts[showing[:2]] if showing.trial is None else showing.trial
            complete.append(showing._replace(part=showing.part or _ONLY_PART, trial=trial))
        else:
            complete.append(None)
    return complete


def combined(one: Answer, other: Answer) -> Answer | None:
    """What two rows say about one trial, or None if they disagree."""
    if one == other:
        return one
    if any(None not in pair and pair[0] != pair[1] for pair in zip(one, other, strict=True)):
        return None
    return Answer._make(second if first is None else first for first, second in zip(one, other, strict=True))


def _words(texts: Sequence[str | None], recode: Mapping[str, str]) -> list[str | None]:
    words = {text: " ".join(name_key(text).split()).removesuffix(".0") for text in set(texts) if text}
    meanings = {text: recode.get(word, None if word in _NO_ANSWER else word) for text, word in words.items()}
    return [meanings.get(text or "") for text in texts]


def _numbers(file: TrialFile, role: str, wanted: Sequence[object]) -> list[float | None]:
    if role not in file.roles:
        return [None] * len(wanted)
    column = file.roles[role]
    given = [
        keep and text and text.casefold() not in _NO_ANSWER for keep, text in zip(wanted, column.texts, strict=True)
    ]
    return [number if math.isfinite(number) else None for number in column.only(given).numbers()]
