"""Work out what is missing or stale, compute it in worker processes, and store it. Import labels and ratings."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fx.pipeline.extraction import extract
    from fx.pipeline.labels import add_corpus, import_labels, import_raters, import_ratings
    from fx.pipeline.report import Progress, Report

__all__ = ["Progress", "Report", "add_corpus", "extract", "import_labels", "import_raters", "import_ratings"]

_MODULES = {"extract": "extraction", "Progress": "report", "Report": "report"}


def __getattr__(name: str) -> object:
    """Loaded on first use, so that importing a table does not wait for the extractors."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES.get(name, 'labels')}"), name)
