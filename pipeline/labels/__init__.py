"""Import what users know about items and raters: labels, ratings and raters' attributes."""

from fx.pipeline.labels.importing import LabelReport, import_labels, remove_labels

__all__ = ["LabelReport", "import_labels", "remove_labels"]
