"""Each item's mean of every column, from a stream of rows."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fx.schemas.exceptions import UsageError

_MOST_CATEGORIES = 100
# Wider lists are summed in single precision, which halves the memory that embeddings take.
_WIDEST_IN_DOUBLE = 512


class Means:
    """Lists are averaged by element, text as the share of each value, and NULL is passed over."""

    def __init__(self, items: int) -> None:
        self._items = items
        self._sums: dict[str, np.ndarray] = {}
        self._counts: dict[str, np.ndarray] = {}
        self._categories: dict[str, dict[str, int]] = {}
        self._lists: set[str] = set()

    def add_column(self, name: str, rows: np.ndarray, column: pa.Array) -> None:
        """`rows` has the index of each value's item."""
        rows, column = rows[column.is_valid().to_numpy(zero_copy_only=False)], column.drop_null()
        if not len(column):
            return
        if pa.types.is_dictionary(column.type) or pa.types.is_string(column.type):
            self.add(name, rows, self._indicators(name, column.cast(pa.string())))
        else:
            self.add(name, rows, as_numbers(name, column))

    def add(self, name: str, rows: np.ndarray, values: np.ndarray) -> None:
        """`values` is (rows,) or (rows, elements)."""
        if values.ndim > 1:
            self._lists.add(name)
        values = values.reshape(len(rows), -1)
        width = values.shape[1]
        if name not in self._sums:
            self._sums[name] = np.zeros((self._items, width), "f8" if width <= _WIDEST_IN_DOUBLE else "f4")
            self._counts[name] = np.zeros(self._sums[name].shape, "f4")
        if width != self._sums[name].shape[1]:
            raise UsageError(f"The lists in {name} differ in length, so they cannot be features.")
        if not (is_finite := np.isfinite(values)).all():
            values = np.where(is_finite, values, 0)
        starts = np.flatnonzero(np.diff(rows, prepend=-1))
        for total, added in ((self._sums[name], values), (self._counts[name], is_finite)):
            runs = added if len(starts) == len(rows) else np.add.reduceat(added, starts, dtype=total.dtype)
            if len(np.unique(rows[starts])) == len(starts):
                total[rows[starts]] += runs
            else:
                np.add.at(total, rows[starts], runs)

    def finish(self) -> Iterator[tuple[list[str], np.ndarray]]:
        """For each column that had a value, its features' names and their means; NaN for an item without any."""
        for name, sums in self._sums.items():
            with np.errstate(invalid="ignore"):
                sums /= self._counts[name]
            if categories := self._categories.get(name):
                yield (
                    [f"{name}={text}" for text in sorted(categories)],
                    sums[:, [categories[text] for text in sorted(categories)]],
                )
            else:
                yield [f"{name}[{at + 1}]" for at in range(sums.shape[1])] if name in self._lists else [name], sums

    def _indicators(self, name: str, texts: pa.Array) -> np.ndarray:
        known, coded = self._categories.setdefault(name, {}), texts.dictionary_encode()
        indices = np.array([known.setdefault(text, len(known)) for text in coded.dictionary.to_pylist()])
        if len(known) > _MOST_CATEGORIES:
            raise UsageError(f"{name} is text with over {_MOST_CATEGORIES} different values. Leave it out.")
        return np.eye(_MOST_CATEGORIES)[indices[coded.indices.to_numpy()]]


def as_numbers(name: str, column: pa.Array) -> np.ndarray:
    """(rows,) or for lists (rows, elements), of a column without NULL rows."""
    if pa.types.is_list(column.type) or pa.types.is_fixed_size_list(column.type):
        if len(pc.list_value_length(column).unique()) > 1:
            raise UsageError(f"The lists in {name} differ in length, so they cannot be features.")
        return as_numbers(name, column.flatten()).reshape(len(column), -1)
    if not any(
        test(column.type)
        for test in (pa.types.is_floating, pa.types.is_integer, pa.types.is_decimal, pa.types.is_boolean)
    ):
        raise UsageError(f"{name} has the type {column.type}. Features are numbers, lists of numbers, or text.")
    single = column.type == pa.float32()
    return (column if single else column.cast(pa.float64(), safe=False)).to_numpy(zero_copy_only=False)
