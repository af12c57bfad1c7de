"""Collect the ratings and the raters' attributes of one import's tables."""

import math
import re
import statistics
from collections import defaultdict
from collections.abc import Collection, Sequence

from fx.pipeline.labels.columns import Column, one_spelling
from fx.pipeline.labels.raters import rater_spellings
from fx.pipeline.labels.rating_layouts import Block, Layout, Source
from fx.pipeline.labels.scales import Scale
from fx.pipeline.labels.values import Gathered
from fx.pipeline.matching import name_key
from fx.schemas.labels import RATER_VALUES

_ROW_RATER = re.compile(r".+#\d{4,}")


def is_row_rater(rater: str) -> bool:
    """Whether fx made the id, for a row that has none."""
    return bool(_ROW_RATER.fullmatch(rater))


class Collected:
    def __init__(self, known_raters: Collection[str], average_repeats: bool, notes: list[str]) -> None:
        self.scales: dict[str, Scale] = {}
        """By `name_key`."""
        self.attributes = Gathered(RATER_VALUES, notes)
        self.unmatched: dict[str, None] = {}
        self.notes = notes
        self._known, self._average_repeats = set(known_raters), average_repeats
        self._repeats: dict[tuple[str, str, str], list[float]] = defaultdict(list)
        self._rows_by_stem: dict[str, int] = defaultdict(int)

    def add(self, columns: Sequence[Column], layout: Layout) -> None:
        sheet, first = columns[0].sheet, layout.blocks[0]
        matched = layout.reach.stimuli(sheet.path)
        self.notes += layout.reach.notes(sheet.path)
        if isinstance(first.stimulus, Column):
            self.notes += first.stimulus.notes_on_gaps()
        texts = first.rater.texts if isinstance(first.rater, Column) else [each.rater for each in layout.blocks]
        spellings = rater_spellings((text for text in texts if isinstance(text, str)), self._known, self.notes)
        self._known.update(spellings.values())
        numbered = self._numbered_rows(columns[0]) if first.rater is None else []

        # Where rows are stimuli, one of totals matches none.
        rows_say = first.rater if isinstance(first.rater, Column) else None if first.rater else columns[0]
        is_data = rows_say.rows_above_totals(self.notes) if rows_say else [True] * len(sheet.rows)

        raters: Sequence[str | None] = []
        for block in layout.blocks:
            names = _by_row(block.stimulus, block)
            self.unmatched |= dict.fromkeys(name for name in dict.fromkeys(names) if name and name not in matched)
            raters = [text and spellings[text] for text in _by_row(block.rater, block)] if block.rater else numbered
            stimuli = [matched.get(name) if name and keep else None for name, keep in zip(names, is_data, strict=True)]
            self._add_block(block, stimuli, raters, layout)
        if layout.attributes:
            rows = [[rater] if rater and keep else [] for rater, keep in zip(raters, is_data, strict=True)]
            self.attributes.add_columns(layout.attributes, rows)
        used = {part for block in layout.blocks for part in vars(block).values()} | set(layout.attributes)
        if unused := [column.title for column in columns if column not in used and column.distinct]:
            self.notes.append(f"These columns of {sheet.path} were left out: {', '.join(unused)}.")

    def _numbered_rows(self, column: Column) -> list[str]:
        stem, rows = column.sheet.path.stem, len(column.texts)
        self._rows_by_stem[stem] += rows
        return [f"{stem}#{self._rows_by_stem[stem] - rows + number:04}" for number in range(1, rows + 1)]

    def _add_block(self, block: Block, stimuli: list[str | None], raters: Sequence[str | None], layout: Layout) -> None:
        titles = _by_row(block.scale, block)
        spellings = one_spelling(titles)
        scales = {title: self.scales.setdefault(name_key(name), Scale(name)) for title, name in spellings.items()}
        values = block.values.only(stimuli).numbers()
        for index, (stimulus, rater, title, value) in enumerate(zip(stimuli, raters, titles, values, strict=True)):
            if stimulus is None or math.isnan(value):
                continue
            if rater is None or title is None:
                raise block.values.sheet.error(index, f"the rating has no {'scale' if rater else 'rater'}. Fill it in.")
            scale = scales[title]
            if (given := scale.ratings.get(stimulus)) is None:
                given = scale.ratings[stimulus] = {}
                scale.items[stimulus] = set(layout.reach.items(stimulus))
            if rater not in given:
                given[rater] = value
            elif self._average_repeats:
                repeats = self._repeats[scale.name, stimulus, rater]
                repeats += [value] if repeats else [given[rater], value]
                given[rater] = statistics.fmean(repeats)
            elif given[rater] != value:
                raise block.values.sheet.error(
                    index,
                    f"{rater} rates {stimulus} on {scale.name} twice, as {given[rater]:g} and {value:g}.\n"
                    "If a column tells scales apart, name it with --scale. Otherwise add --average-repeats.",
                )


def _by_row(source: Source, block: Block) -> Sequence[str | None]:
    return source.texts if isinstance(source, Column) else [source] * len(block.values.texts)
