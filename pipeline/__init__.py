"""Work out what is missing or stale, compute it in worker processes, and store it. Import labels and ratings."""

from fx.pipeline.extraction import extract
from fx.pipeline.labels import import_labels
from fx.pipeline.report import Progress, Report

__all__ = ["Progress", "Report", "extract", "import_labels"]
