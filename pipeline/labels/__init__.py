"""Import what users know about items and raters: labels, ratings and raters' attributes."""

from fx.pipeline.labels.corpora import AddedCorpus, add_corpus
from fx.pipeline.labels.importing import import_labels, remove_labels
from fx.pipeline.labels.raters import RaterReport, import_raters
from fx.pipeline.labels.ratings import RatingReport, import_ratings, remove_ratings
from fx.pipeline.labels.report import LabelReport

__all__ = [
    "AddedCorpus",
    "LabelReport",
    "RaterReport",
    "RatingReport",
    "add_corpus",
    "import_labels",
    "import_raters",
    "import_ratings",
    "remove_labels",
    "remove_ratings",
]
