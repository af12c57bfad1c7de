"""Read the sources of one or more corpora into one matrix."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fx.analysis.features.averaging import Means
from fx.analysis.features.shape import ShapeMoments
from fx.analysis.features.sources import KEYS, LABELS, QUERY, SHAPE, Source, resolve
from fx.analysis.setups import check_same_setup, setup_of
from fx.featurestore import Store
from fx.featurestore.catalog import Recipe
from fx.schemas.exceptions import FxError, UsageError


@dataclass(frozen=True)
class Features:
    keys: np.ndarray
    """`corpus/item` of each item that has any of the features."""
    names: list[str]
    """`table.column`, `table.column[n]` for a list's elements, or `table.column=value` for text."""
    values: np.ndarray
    """Single precision, with NaN for what is missing."""
    recipes: Mapping[str, Recipe]
    """How the tables behind them were made."""

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {key: row for row, key in enumerate(self.keys)}

    @cached_property
    def embeddings(self) -> list[slice]:
        """The columns of each network's `vector`."""
        places: dict[str, list[int]] = {}
        for place, name in enumerate(self.names):
            if (whole := name.rpartition("[")[0]).endswith(".vector"):
                places.setdefault(whole, []).append(place)
        return [slice(found[0], found[-1] + 1) for found in places.values()]

    def has(self, keys: np.ndarray) -> np.ndarray:
        return np.array([key in self._rows for key in keys], bool)

    def of(self, keys: np.ndarray) -> np.ndarray:
        """A copy of these items' rows."""
        return self.values[[self._rows[key] for key in keys]]

    def arranged(self, names: list[str]) -> "Features":
        """With just these columns. One that is absent is missing throughout, unless it is a value that no item has."""
        if names == self.names:
            return self
        places = {name: place for place, name in enumerate(self.names)}
        siblings = {name.partition("=")[0]: place for name, place in places.items() if "=" in name}
        values = np.full((len(self.keys), len(names)), np.nan, "f4")
        found = [at for at, name in enumerate(names) if name in places]
        values[:, found] = self.values[:, [places[names[at]] for at in found]]
        for at, name in enumerate(names):
            if name not in places and (sibling := siblings.get(name.partition("=")[0])) is not None:
                values[:, at] = self.values[:, sibling] * 0
        return replace(self, names=names, values=values)


def load_features(store: Store, corpora: Sequence[str], specs: list[str], targets: Collection[str] = ()) -> Features:
    """The main person's mean of each column over each item. Labels named in `targets` are never among them."""
    first, *rest = parts = [_load(store, corpus, specs, {name.casefold() for name in targets}) for corpus in corpora]
    for corpus, part in zip(corpora[1:], rest, strict=True):
        check_same_setup(first.recipes, f"corpus {corpora[0]!r}", part.recipes, corpus)
        check_same_setup(part.recipes, f"corpus {corpus!r}", first.recipes, corpora[0])
    if not rest:
        return first
    names = list(dict.fromkeys(name for part in parts for name in part.names))
    values = np.vstack([part.arranged(names).values for part in parts])
    return Features(np.concatenate([part.keys for part in parts]), names, values, first.recipes)


def _load(store: Store, corpus: str, specs: list[str], targets: Collection[str]) -> Features:
    if not specs:
        raise UsageError("Name the --features: a table, a pattern of columns or a query.")
    items = store.query("select item from items order by item", corpus=corpus)["item"].combine_chunks()
    sources = resolve(store, corpus, specs)
    names, blocks = [], []
    for source in sources:
        for columns, means in _averaged(store, corpus, source, items, targets):
            names += [f"{source.name}.{column}" for column in columns]
            with np.errstate(over="ignore"):
                blocks.append(means.astype("f4", copy=False))
    if not blocks:
        raise FxError(f"No item of corpus {corpus!r} has a value in {', '.join(specs)}.")
    values = np.hstack(blocks) if len(blocks) > 1 else blocks[0]
    values[np.isinf(values)] = np.nan
    has_any = ~np.isnan(values).all(axis=1)
    keys = np.array([f"{corpus}/{item}" for item in items.to_pylist()], object)
    recipes = setup_of(store, corpus, {table for source in sources for table in source.tables})
    return Features(keys[has_any], names, values if has_any.all() else values[has_any], recipes)


def _averaged(
    store: Store, corpus: str, source: Source, items: pa.Array, targets: Collection[str]
) -> Iterator[tuple[list[str], np.ndarray]]:
    means, shape = Means(len(items)), ShapeMoments(len(items))
    may_hold_labels = source.name == LABELS or source.name.startswith(QUERY)
    places = {item: place for place, item in enumerate(items.to_pylist())}
    with store.stream(source.sql, corpus=corpus) as reader:
        if "item" not in reader.schema.names or len(set(reader.schema.names)) < len(reader.schema):
            raise UsageError("A query for --features needs a column `item`, and no name twice. Join with USING.")
        barred = {*KEYS, *(targets if may_hold_labels else ())}
        columns = [name for name in reader.schema.names if name.casefold() not in barred]
        for batch in reader:
            coded = pc.fill_null(batch["item"].cast(pa.string()), "").dictionary_encode()
            rows = np.array([places.get(item, -1) for item in coded.dictionary.to_pylist()], int)
            rows = rows[coded.indices.to_numpy()]
            if (rows < 0).any():
                rows, batch = rows[rows >= 0], batch.filter(rows >= 0)
            if source.name == SHAPE:
                shape.add_batch(rows, batch)
            else:
                for name in columns:
                    means.add_column(name, rows, batch[name])
    yield from (shape if source.name == SHAPE else means).finish()
