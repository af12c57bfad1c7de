"""Where a corpus keeps the attributes of its people, and queries for what `summary` does not say of them."""

import math
from functools import cached_property
from itertools import pairwise

import numpy as np

from fx.featurestore import Store
from fx.featurestore.main_person import main_person_rows
from fx.featurestore.sql import quoted
from fx.featurestore.summary import columns_of
from fx.schemas import TABLES
from fx.schemas.predictions import ATTRIBUTES
from fx.schemas.summary import BINS, MEASURES, Statistic, SummaryColumn

_ALSO_CALLED = {"gender": ("sex",), "ethnicity": ("race",), "attractiveness": ("beauty",), "emotions": ("emotion",)}
_ONE_WORD = (Statistic.MODE, Statistic.MEDIAN)


def usual_name(word: str) -> str:
    word = word.strip().casefold()
    return next((name for name, others in _ALSO_CALLED.items() if word in others), word)


def histogram_sql(value: str, span: tuple[float, float]) -> str:
    """A list with 1 in the value's bin. As in `summary`, the outer bins are open."""
    edges = ["'-inf'", *(f"{edge:.9g}" for edge in np.linspace(*span, BINS + 1)[1:-1]), "'inf'"]
    bins = (f"({value} >= {low}::float and {value} < {high}::float)::int" for low, high in pairwise(edges))
    return f"case when {value} is not null then [{', '.join(bins)}] end"


def whole_span(lowest: float, highest: float) -> tuple[float, float]:
    """The scale that ratings seem to be on: from one whole number to another."""
    return math.floor(lowest), max(math.ceil(highest), math.floor(lowest) + 1)


class Measures:
    """Of one corpus."""

    def __init__(self, store: Store, corpus: str) -> None:
        self.store, self.corpus = store, corpus
        tables = [table for table, recipe in store.recipes(corpus).items() if "feature" in recipe]
        self.schemas = store.schemas(tables, corpus)
        self.added = sorted(table for table in tables if table not in TABLES)
        """The tables of the user's own networks."""
        self.summary = columns_of(
            {table: self.schemas[table].remove(0) for table in (*MEASURES, *self.added) if table in tables}
        )

    @cached_property
    def has_time(self) -> bool:
        """False for a corpus of stills."""
        return self.store.query("from items where kind != 'image' limit 1", corpus=self.corpus).num_rows > 0

    def attribute(self, name: str) -> SummaryColumn | None:
        """An item's one value of `age`, `gender` or an output of an added network, whose table may name it instead."""
        found = [one for table in (ATTRIBUTES.name, *self.added) for one in self.outputs(table)]
        named = [one for one in found if name in map(usual_name, (one.measure.field.name, one.measure.source))]
        of_table = [one for one in found if usual_name(one.table) == name]
        # The user's own network comes before fx's.
        return named[-1] if named else of_table[0] if len(of_table) == 1 else None

    def outputs(self, table: str) -> list[SummaryColumn]:
        """Of a network's table: each number's median, and each commonest class."""
        own = (one for one in self.summary if one.table == table and one.statistic in _ONE_WORD)
        return [one for one in own if not self._is_probability_of_class(one)]

    def rows(self, table: str, half: int | None = None) -> str:
        """A query for the main person's rows, or for those in one half of each item, as `summary` parts it."""
        rows = main_person_rows(table, self.schemas[table])
        if half is None:
            return rows
        clock, length = ("frame", "n_frames") if "frame" in self.schemas[table].names else ("t", "duration")
        return (
            f"select part.* from ({rows}) as part join items using (corpus, item) "
            f"where part.{clock} {'>=' if half else '<'} items.{length} / 2"
        )

    def span(self, number: SummaryColumn) -> tuple[float, float]:
        """The range that the number states, or else the one that its values suggest."""
        if number.measure.span:
            return number.measure.span
        ends = f"select quantile_cont({quoted(number.measure.source)}, [0.01, 0.99]) from {quoted(number.table)}"
        return whole_span(*(self.store.query(ends, corpus=self.corpus)[0][0].as_py() or (0, 1)))

    def _is_probability_of_class(self, one: SummaryColumn) -> bool:
        classed = (other.measure for other in self.summary if other.table == one.table and other.measure.classes)
        return any(one.measure.source.startswith(f"{measure.source}_") for measure in classed)
