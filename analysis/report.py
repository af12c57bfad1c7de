"""What an analysis takes and gives."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from fx.analysis.figures import figure_format
from fx.featurestore import Store

AnyStore = Store | str | os.PathLike[str] | None


@dataclass(frozen=True)
class Report:
    table: pa.Table
    left_out: Mapping[str, int]
    """How many items, by reason."""


def opened(store: AnyStore, plot: str | Path | None = None) -> Store:
    """A figure that could not be saved is refused now, before the work."""
    if plot:
        figure_format(plot)
    return store if isinstance(store, Store) else Store(store)
