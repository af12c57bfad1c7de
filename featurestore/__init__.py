"""Parquet on disk: corpora, crash-safe writing, SQL and export. Knows no pixels."""

from fx.featurestore.corpora import Corpus
from fx.featurestore.names import corpus_name_for
from fx.featurestore.recipes import RecipeConflict
from fx.featurestore.store import AnyStore, Store, open_store
from fx.featurestore.writer import Writer

__all__ = ["AnyStore", "Corpus", "RecipeConflict", "Store", "Writer", "corpus_name_for", "open_store"]
