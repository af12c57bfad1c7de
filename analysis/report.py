"""What an analysis takes and gives."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from fx.analysis.figures import figure_format
from fx.featurestore import AnyStore, Store, open_store


@dataclass(frozen=True)
class Report:
    table: pa.Table
    left_out: Mapping[str, int]
    """How many items, by reason."""


def opened(store: AnyStore, *plots: str | Path | None) -> Store:
    """A figure that could not be saved is refused now, before the work."""
    for plot in filter(None, plots):
        figure_format(plot)
    return open_store(store)
