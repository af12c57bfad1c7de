"""Works out some of the summary's columns, for some items of one corpus."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path

import numpy as np
import pyarrow as pa

from fx.featurestore.summary.part_rows import PartRows, part_rows
from fx.featurestore.summary.series import Series, blocks
from fx.schemas.faces import FACES
from fx.schemas.summary import Statistic, SummaryColumn

# Each holds a few columns of a part, and more would mostly wait for Python.
_MAX_THREADS = 8


class CorpusSummary:
    """An item is whole in one part, so the parts are read side by side, and each fills its own items' places."""

    def __init__(self, items: pa.Table, files: Mapping[str, list[Path]], schemas: Mapping[str, pa.Schema]) -> None:
        self._items, self._files, self._schemas = items, files, schemas
        self._numbers = {item: number for number, item in enumerate(items["item"].to_pylist())}
        self._main_track = np.full(len(items), np.nan)
        self._results: dict[str, np.ndarray] = {}

    def compute(self, columns: list[SummaryColumn]) -> list[pa.Array]:
        self._results = {one.field.name: _unknown(one.field.type, len(self._items)) for one in columns}
        by_table = {table: [one for one in columns if one.table == table] for table in self._schemas}
        tables = [table for table in by_table if by_table[table]]
        if any("track" in self._schemas[table].names for table in tables):
            self._each_part([FACES.name], lambda table, rows: self._find_main_tracks(rows))
        self._each_part(tables, lambda table, rows: self._summarise(rows, by_table[table]))
        return [_to_arrow(self._results.pop(one.field.name), one.field.type) for one in columns]

    def _each_part(self, tables: Iterable[str], work: Callable[[str, PartRows], None]) -> None:
        def read(task: tuple[str, Path]) -> None:
            table, part = task
            with part_rows(part, self._schemas.get(table, FACES.arrow), self._numbers) as rows:
                if len(rows.owners):
                    work(table, rows)

        tasks = [(table, part) for table in tables for part in self._files[table]]
        with ThreadPoolExecutor(min(pa.cpu_count(), _MAX_THREADS)) as threads:
            list(threads.map(read, sorted(tasks, key=lambda task: -task[1].stat().st_size)))

    def _find_main_tracks(self, rows: PartRows) -> None:
        main = np.flatnonzero((rows.numbers("is_main")[:-1] == 1) & (rows.owners >= 0))
        self._main_track[rows.owners[main]] = rows.numbers("track")[main]

    def _summarise(self, rows: PartRows, columns: list[SummaryColumn]) -> None:
        names = self._schemas[columns[0].table].names
        counts = rows.owners >= 0
        if "track" in names:
            track = rows.numbers("track")[:-1]
            counts &= np.isnan(track) | (track == self._main_track[rows.owners])
        grouped = list(blocks(rows.owners, np.flatnonzero(counts)))
        is_late: list[np.ndarray | None] = [None] * len(grouped)
        if any(one.half is not None for one in columns):
            clock, length = ("frame", "n_frames") if "frame" in names else ("t", "duration")
            times, middles = rows.numbers(clock), self._items[length].to_numpy() / 2
            is_late = [times.take(places) >= middles[items, None] for items, places in grouped]
        for _, group in groupby(columns, lambda one: id(one.measure)):
            wanted = list(group)
            values, labels = rows.measured(wanted[0].measure)
            for (items, places), late in zip(grouped, is_late, strict=True):
                series = Series(values.take(places))
                for one in wanted:
                    self._results[one.field.name][items] = _statistic(one, series, labels, late)


def _statistic(column: SummaryColumn, series: Series, labels: list[str], is_late: np.ndarray | None) -> np.ndarray:
    measure = column.measure
    match column.statistic:
        case Statistic.MEAN | Statistic.SHARE:
            return series.mean
        case Statistic.SD:
            return series.sd()
        case Statistic.MEDIAN:
            return series.median()
        case Statistic.MODE:
            return np.array([*labels, None], object)[np.nan_to_num(series.mode(), nan=-1).astype(int)]
        case Statistic.HIST:
            low, high = measure.span or (0, 1)
            shares = series.shares(low, high, measure.bins, is_late, column.half)
            if measure.is_span_guessed:  # Values well outside it disprove the guess.
                shares[(series.mean < -1 / measure.bins) | (series.mean > 1 + 1 / measure.bins)] = np.nan
            return shares
        case Statistic.VOTES:
            return series.shares(0, len(labels), len(labels), is_late, column.half)[:, : len(measure.classes)]


def _unknown(kind: pa.DataType, items: int) -> np.ndarray:
    if pa.types.is_fixed_size_list(kind):
        return np.full((items, kind.list_size), np.nan, np.float32)
    return np.full(items, None) if kind == pa.string() else np.full(items, np.nan, f"float{kind.bit_width}")


def _to_arrow(values: np.ndarray, kind: pa.DataType) -> pa.Array:
    if pa.types.is_fixed_size_list(kind):
        flat = _to_arrow(values.ravel(), kind.value_type)
        return pa.FixedSizeListArray.from_arrays(flat, kind.list_size, mask=pa.array(np.isnan(values[:, 0])))
    return pa.array(values, kind, mask=None if kind == pa.string() else np.isnan(values))
