"""Work out what is missing or stale, compute it in worker processes, and store it."""

from fx.pipeline.extraction import extract
from fx.pipeline.report import Progress, Report

__all__ = ["Progress", "Report", "extract"]
