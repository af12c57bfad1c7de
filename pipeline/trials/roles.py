"""A file of an experiment, with the part that each of its columns plays."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from fx.pipeline.labels.columns import PERSON_TITLES, RATER_TITLES, STIMULUS_TITLES, Column, Reading, named
from fx.schemas.exceptions import UsageError

_POINTERS = ("", "mouse ", "cursor ", "gaze ", "pos ", "mouse pos ")
TITLES = {
    "stimulus": ("stimulus", "stim", "gif", "movie", *(title for title in STIMULUS_TITLES if title != "target")),
    "response": ("response", "resp", "answer", "choice", "selected", "chosen", "key resp keys", "key"),
    "expression": (
        *("expression", "emotion", "true expression", "true emotion", "correct answer", "correct response"),
        *("corr ans", "truth", "target", "shown", "label"),
    ),
    "trial": ("trial", "trial index", "trials this n"),
    "part": ("part", "phase", "condition"),
    "participant": ("participant", *RATER_TITLES, *PERSON_TITLES),
    "confidence": ("confidence", "conf"),
    "rt": ("rt", "response time", "reaction time", "key resp rt"),
    "t": ("t", "time", "mouse time", "cursor time", "timestamp"),
    **{axis: (*(pointer + axis for pointer in _POINTERS), f"{axis} pos") for axis in "xy"},
}
"""By role, the titles that a column may have, likeliest first."""
_UNIT = re.compile(r"[\s_.(\[]+(?:(?P<ms>ms|msec|milliseconds)|(?P<s>s|sec|seconds)|px|pixels)[)\]]?$", re.IGNORECASE)


@dataclass(frozen=True)
class TrialFile:
    path: Path
    columns: list[Column]
    roles: dict[str, Column]

    def texts(self, role: str) -> list[str | None]:
        return self.roles[role].texts if role in self.roles else [None] * len(self.columns[0].texts)

    def others(self) -> list[Column]:
        return [column for column in self.columns if column not in self.roles.values()]

    def error(self, index: int, problem: str) -> UsageError:
        return self.columns[0].sheet.error(index, problem)

    def lacks(self, role: str) -> UsageError:
        titles = ", ".join(column.title for column in self.columns[:20])
        return UsageError(f"{self.path} has no column {role}. Name it with --column {role}=TITLE; there are {titles}.")

    def stated_unit(self, role: str) -> str | None:
        """s or ms, if the title ends in one."""
        found = _UNIT.search(self.roles[role].title)
        return found.lastgroup if found else None


def read_file(path: Path, reading: Reading, titles: Mapping[str, str]) -> TrialFile:
    """`titles` has the user's own title for some roles. A file need not have them all."""
    if unknown := titles.keys() - TITLES.keys():
        raise UsageError(f"--column takes {', '.join(TITLES)}, not {min(unknown)!r}.")
    columns = _without_survey_headers(reading.columns(path, *titles.values(), *(each[0] for each in TITLES.values())))
    roles = {role: named(columns, title) for role, title in titles.items() if columns[0].sheet.find(title)}
    bare = {column: replace(column, title=_UNIT.sub("", column.title)) for column in columns}
    for role, usual in TITLES.items():
        free = (column for title in usual for column in columns if bare[column].is_called(title))
        if role not in roles and (found := next((each for each in free if each not in roles.values()), None)):
            roles[role] = found
    # To some, the condition is the expression that is shown.
    if "part" in roles and "part" not in titles and "response" in roles:
        parts, responses = ({text.casefold() for text in roles[role].distinct} for role in ("part", "response"))
        if roles["part"].is_called("condition") and parts & responses:
            roles.setdefault("expression", roles.pop("part"))
    return TrialFile(path, columns, roles)


def _without_survey_headers(columns: list[Column]) -> list[Column]:
    """Below the titles, Qualtrics writes a row of the questions and a row of their ids."""
    if not any(text and text.startswith('{"ImportId"') for text in columns[0].texts[1:2]):
        return columns
    sheet = replace(columns[0].sheet, rows=columns[0].sheet.rows[2:])
    return [replace(column, sheet=sheet, texts=column.texts[2:]) for column in columns]
