"""A row of numbers for each item, from tables, patterns of columns or queries."""

from fx.analysis.features.matrix import Features, load_features
from fx.analysis.features.sources import split_specs

__all__ = ["Features", "load_features", "split_specs"]
