"""Reads the chosen items' rows of one part, a column at a time, as numbers."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from fx.featurestore.parts import opened
from fx.schemas.summary import Measure

# Neighbouring measures share columns.
_COLUMNS_KEPT = 3


class PartRows:
    """Only the row groups that hold a chosen item."""

    def __init__(self, file: Any, numbers: Mapping[str, int]) -> None:
        self._file = file
        found = (self._coded([group], "item", numbers) for group in range(file.num_row_groups))
        held = {group: owners for group, owners in enumerate(found) if owners.max(initial=-1) >= 0}
        self._groups = list(held)
        self._recent: dict[str, np.ndarray] = {}
        self.owners: np.ndarray = np.concatenate([np.zeros(0, np.int32), *held.values()])
        """The number of each row's item; -1 if it is not chosen."""

    def numbers(self, name: str) -> np.ndarray:
        """NaN for NULL and for infinity. One more NaN follows the last row, for the padding of blocks."""
        if name not in self._recent:
            self._recent = dict(list(self._recent.items())[-_COLUMNS_KEPT + 1 :]) | {name: self._numbers(name)}
        return self._recent[name]

    def _numbers(self, name: str) -> np.ndarray:
        column = self._read(self._groups, name)
        kind = np.float32 if column.type in (pa.float32(), pa.bool_()) else np.float64
        chunks = (chunk.cast(pa.from_numpy_dtype(kind), safe=False) for chunk in column.chunks)
        values = np.concatenate([*(chunk.to_numpy(zero_copy_only=False) for chunk in chunks), [np.nan]], dtype=kind)
        values[np.isinf(values)] = np.nan
        return values

    def measured(self, measure: Measure) -> tuple[np.ndarray, list[str]]:
        """Like `numbers`. Text gives indices into the list beside them, which begins with the declared classes."""
        labels = measure.classes
        if measure.threshold is not None:
            numbers = self.numbers(measure.source)
            values = np.where(np.isnan(numbers), np.float32("nan"), numbers >= measure.threshold)
        elif measure.field.type == pa.string():
            column = self._read(self._groups, measure.source)
            labels += sorted({text for chunk in column.chunks for text in chunk.dictionary.to_pylist()} - {*labels})
            codes = np.append(_codes(column, {label: code for code, label in enumerate(labels)}), -1)
            values = np.where(codes < 0, np.float32("nan"), codes.astype(np.float32))
        else:
            values = self.numbers(measure.source)
        if measure.gate:
            values = np.where(self.numbers(measure.gate.source) >= measure.gate.threshold, values, np.nan)
        return values, labels

    def _coded(self, groups: list[int], name: str, codes: Mapping[str, int]) -> np.ndarray:
        return _codes(self._read(groups, name), codes)

    def _read(self, groups: list[int], name: str) -> pa.ChunkedArray:
        return self._file.read_row_groups(groups, [name], use_threads=False).column(name)


@contextmanager
def part_rows(part: Path, schema: pa.Schema, numbers: Mapping[str, int]) -> Iterator[PartRows]:
    with opened(part, read_dictionary=[field.name for field in schema if field.type == pa.string()]) as file:
        yield PartRows(file, numbers)


def _codes(column: pa.ChunkedArray, codes: Mapping[str, int]) -> np.ndarray:
    """-1 for NULL and for text that has no code."""
    pieces = [np.zeros(0, np.int32)]
    for chunk in column.chunks:
        known = np.array([*(codes.get(text, -1) for text in chunk.dictionary.to_pylist()), -1], np.int32)
        pieces.append(known.take((chunk.indices.fill_null(-1) if chunk.null_count else chunk.indices).to_numpy()))
    return np.concatenate(pieces)
