"""Tell from a file's columns what it holds, and gather its trials, traces and participants."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from fx.pipeline.labels.columns import Column
from fx.pipeline.labels.values import Gathered
from fx.pipeline.trials import tipi
from fx.pipeline.trials.responses import Answer, combined, long_answers, numbered, wide_answers
from fx.pipeline.trials.roles import TrialFile
from fx.pipeline.trials.showings import Cast, Showing
from fx.pipeline.trials.traces import Screen, has_lists, read_traces
from fx.schemas.exceptions import UsageError
from fx.schemas.trials import TRAITS

_ABOUT_PARTICIPANT = ("age", "gender", "sex", *TRAITS)
"""What is taken from a file of trials, whose other columns are mostly the program's own."""


@dataclass
class Gathering:
    cast: Cast
    attributes: Gathered
    screen: Screen
    part: str | None
    recode: Mapping[str, str]
    trials: dict[Showing, Answer] = field(default_factory=dict)
    traces: list[tuple[Showing, np.ndarray]] = field(default_factory=list)
    has_tipi: bool = False

    def add(self, file: TrialFile) -> None:
        roles = file.roles.keys()
        if self._add_long_tipi(file):
            return
        items = tipi.find_items(file.others())
        others = [column for column in file.others() if column not in items.values()]
        if {"x", "y"} <= roles or {"stimulus", "response"} <= roles:
            self._add_rows(file)
            others = [column for column in others if column.is_called(*_ABOUT_PARTICIPANT)]
        elif roles & {"x", "y"} and "t" in roles:
            raise file.lacks("y" if "x" in roles else "x")
        elif roles & {"stimulus", "response"} and not items:
            raise file.lacks("response" if "stimulus" in roles else "stimulus")
        elif "participant" not in roles:
            raise file.lacks("participant")
        elif len(shown := self.cast.items_of([column.title for column in others])) > 1:
            rows = list(wide_answers(file, self.cast.raters_of(file), shown, self.part, self.recode))
            showings = numbered([showing for _, showing, _ in rows], runs=False)
            self._add_trials(
                file, ((index, own, answer) for (index, _, answer), own in zip(rows, showings, strict=True) if own)
            )
            others = [column for column in others if column.title not in shown]
        else:
            others = [column for column in file.columns if column not in (file.roles["participant"], *items.values())]
            self.attributes.notes += file.roles["participant"].notes_on_gaps()
        self._add_attributes(file, items, others)

    def matched_traces(self, trials: Collection[Showing]) -> tuple[dict[Showing, np.ndarray], list[Showing]]:
        """Each trace by its trial, and those that have none."""
        by_stimulus, by_number = defaultdict(list), defaultdict(list)
        for trial in trials:
            by_stimulus[trial.rater, trial.stimulus].append(trial)
            by_number[trial.rater, trial.trial].append(trial)
        matched: dict[Showing, np.ndarray] = {}
        unmatched = []
        for own, trace in self.traces:
            found = by_stimulus[own.rater, own.stimulus] if own.stimulus else by_number[own.rater, own.trial]
            found = [trial for trial in found if own.part in (None, trial.part)]
            if len(found) > 1:
                found = [trial for trial in found if own.trial in (None, trial.trial)]
            if not found:
                unmatched.append(own)
            elif len(found) > 1 or not np.array_equal(matched.setdefault(found[0], trace), trace, equal_nan=True):
                problem = "could belong to several trials" if len(found) > 1 else "is not that trial's only one"
                raise UsageError(
                    f"The trace of {described(own)} {problem}.\n"
                    "Add --part, or give both trials and traces the columns part and trial."
                )
        return matched, unmatched

    def _add_rows(self, file: TrialFile) -> None:
        roles, notes = file.roles.keys(), self.attributes.notes
        if "stimulus" not in roles and ("response" in roles or "trial" not in roles):
            raise file.lacks("stimulus")
        if "participant" not in roles:
            notes.append("Files without a column `participant` were each taken for one, whose id is the file's name.")
        showings = self.cast.showings(file, self.part)
        has_places = {"x", "y"} <= roles
        # Beside an answer, one place without a time is where the participant clicked.
        has_traces = has_places and ("response" not in roles or "t" in roles or has_lists(file))
        if "response" in roles:
            showings = numbered(showings, runs=has_traces and not has_lists(file))
            self._add_trials(file, long_answers(file, showings, self.recode, self.screen.unit, notes))
            has_traces = has_traces and (has_lists(file) or len(set(showings) - {None}) < sum(map(bool, showings)))
        if has_traces:
            self.traces += read_traces(file, showings, self.screen, notes).items()

    def _add_trials(self, file: TrialFile, rows: Iterable[tuple[int, Showing, Answer]]) -> None:
        for index, showing, answer in rows:
            if not (both := combined(self.trials.get(showing, answer), answer)):
                raise file.error(
                    index,
                    f"an earlier row or file has another answer for {described(showing)}.\n"
                    "Keep one of them, or tell them apart with a column part or trial.",
                )
            self.trials[showing] = both

    def _add_long_tipi(self, file: TrialFile) -> bool:
        questions = next((column for column in file.columns if column.is_called("question", "item", "tipi")), None)
        answers = file.roles.get("response") or next(
            (column for column in file.columns if column.is_called("value", "score", "rating")), None
        )
        if not (questions and answers) or "expression" in file.roles or self.cast.items_of(questions.distinct):
            return False
        if items := tipi.long_items(questions, answers):
            self._add_attributes(file, items, [])
        return bool(items)

    def _add_attributes(self, file: TrialFile, items: Mapping[int, Column], others: Sequence[Column]) -> None:
        if items or others:
            raters = [[rater] if rater else [] for rater in self.cast.raters_of(file)]
            tipi.gather_answers(self.attributes, items, raters)
            self.attributes.add_columns(others, raters, tipi.NAMES if items else ())
            self.has_tipi |= bool(items)


def described(showing: Showing) -> str:
    what = f"on {showing.stimulus}" if showing.stimulus else f"in trial {showing.trial}"
    return f"participant {showing.rater} {what}" + (f" in part {showing.part}" if showing.part else "")
