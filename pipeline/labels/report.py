"""What an import of labels did."""

from collections.abc import Iterable, Set
from dataclasses import dataclass

from fx.pipeline.labels.values import Gathered


@dataclass(frozen=True)
class LabelReport:
    items: int
    """How many got a label."""
    columns: dict[str, str]
    """`number` or `text`, by name."""
    changed: int
    """Values that were not stored already."""
    unmatched: list[str]
    """Names that match no item. Their rows were left out."""
    unlabelled: list[str]
    """Items that got no label from these files."""
    notes: list[str]


def label_report(gathered: Gathered, changed: int, unmatched: Iterable[str], items: Set[str]) -> LabelReport:
    labelled = {item for values in gathered.values.values() for item, value in values.items() if value is not None}
    left_out = list(dict.fromkeys(unmatched))
    return LabelReport(len(labelled), gathered.kinds(), changed, left_out, sorted(items - labelled), gathered.notes)
