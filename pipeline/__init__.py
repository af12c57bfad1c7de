"""Work out what is missing or stale, compute it in worker processes, and store it. Import labels and ratings."""

from fx.pipeline.extraction import extract
from fx.pipeline.labels import add_corpus, import_labels, import_raters, import_ratings
from fx.pipeline.report import Progress, Report

__all__ = ["Progress", "Report", "add_corpus", "extract", "import_labels", "import_raters", "import_ratings"]
