"""One scale's ratings, with each counted once, and their form in the store."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fx.extractors.columns import to_arrow
from fx.featurestore.agreement import Agreement, agreement, medians, zscores
from fx.pipeline.labels.values import Values
from fx.schemas.labels import RATINGS


@dataclass
class Scale:
    name: str
    ratings: dict[str, dict[str, float]] = field(default_factory=dict)
    """By stimulus, then by rater."""
    items: dict[str, set[str]] = field(default_factory=dict)
    """By stimulus."""

    @classmethod
    def stored(cls, name: str, rows: pa.Table) -> "Scale":
        """From rows of `ratings`."""
        scale, rows = cls(name), rows.filter(is_of_scales(rows, [name]))
        for stimulus, item in _distinct(rows, "stimulus", "item"):
            scale.items.setdefault(stimulus, set()).add(item)
        for stimulus, rater, value in _distinct(rows, "stimulus", "rater", "value"):
            scale.ratings.setdefault(stimulus, {})[rater] = value
        return scale

    @property
    def raters(self) -> set[str]:
        return set(chain.from_iterable(self.ratings.values()))

    def scored(self) -> tuple[pa.Table, Values, Agreement]:
        """The rows of `ratings`, the labels, and how well the raters agree."""
        stimuli, raters = sorted(name for name, given in self.ratings.items() if given), sorted(self.raters)
        indices = {rater: index for index, rater in enumerate(raters)}
        counts = np.array([len(self.ratings[name]) for name in stimuli])
        stimulus = np.repeat(np.arange(len(stimuli)), counts)
        rater = np.array([indices[each] for name in stimuli for each in self.ratings[name]])
        value = np.array([each for name in stimuli for each in self.ratings[name].values()])
        z = zscores(rater, value)

        reached = sorted((item, index) for index, name in enumerate(stimuli) for item in self.items[name])
        ends = counts.cumsum()
        rows = np.concatenate([np.arange(ends[index] - counts[index], ends[index]) for _, index in reached])
        item = np.repeat(np.arange(len(reached)), [counts[index] for _, index in reached])
        columns = [
            _taken([name for name, _ in reached], item),
            _taken(raters, rater[rows]),
            _taken([self.name], np.zeros(len(rows))),
            to_arrow(value[rows], pa.float64()),
            to_arrow(z[rows], pa.float64()),
            _taken(stimuli, stimulus[rows]),
        ]
        middles = zip(label_names(self.name), (medians(stimulus, z), medians(stimulus, value)), strict=True)
        labels: Values = {label: {name: found.get(index) for name, index in reached} for label, found in middles}
        return pa.Table.from_arrays(columns, schema=RATINGS.arrow), labels, agreement(self.name, stimulus, rater, value)


def label_names(scale: str) -> tuple[str, str]:
    """Of the median z-score, and of the median rating."""
    return scale, f"{scale}_raw"


def is_of_scales(rows: pa.Table, names: list[str]) -> pa.ChunkedArray:
    return pc.is_in(rows["scale"], to_arrow(names, pa.string()))


def _distinct(rows: pa.Table, *names: str) -> Iterator[tuple]:
    if len(rows):  # Grouping loads much of Arrow.
        groups = rows.group_by(names, use_threads=False).aggregate([])
        yield from zip(*(groups[name].to_pylist() for name in names), strict=True)


def _taken(texts: list[str], indices: np.ndarray) -> pa.Array:
    return to_arrow(texts, pa.string()).take(to_arrow(indices, pa.int32()))
