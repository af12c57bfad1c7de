"""Read ELAN and Praat annotations. A tier is an actor, and an annotation's text an action."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from fx.pipeline.events.event import Event
from fx.schemas.exceptions import UsageError


def read_elan(path: Path) -> Iterator[Event]:
    """An annotation that refers to another has that one's times; one that is not aligned in time has NaN."""
    try:
        root = ElementTree.parse(path).getroot()
        slots = {
            slot.get("TIME_SLOT_ID"): float(slot.get("TIME_VALUE", "nan")) / 1000 for slot in root.iter("TIME_SLOT")
        }
        annotations = {one.get("ANNOTATION_ID"): one for one in root.iterfind("TIER/ANNOTATION/*")}
        for tier in root.iter("TIER"):
            for annotation in tier.iterfind("ANNOTATION/*"):
                anchor = annotation
                for _ in annotations:
                    if "ANNOTATION_REF" not in anchor.attrib:
                        break
                    anchor = annotations[anchor.get("ANNOTATION_REF")]
                start, end = (slots[anchor.attrib[f"TIME_SLOT_REF{side}"]] for side in (1, 2))
                text = (annotation.findtext("ANNOTATION_VALUE") or "").strip()
                place = f"{path}, annotation {annotation.get('ANNOTATION_ID')}"
                yield Event(place, None, start, end, tier.attrib["TIER_ID"], text or None)
    except (ElementTree.ParseError, KeyError, ValueError) as error:
        raise UsageError(f"{path} cannot be read as an ELAN file: {error}.") from None


def read_textgrid(path: Path) -> Iterator[Event]:
    """Intervals without text are the gaps between events."""
    from praatio import textgrid
    from praatio.utilities.errors import PraatioException

    try:
        grid = textgrid.openTextgrid(str(path), includeEmptyIntervals=False, reportingMode="silence")
    except (PraatioException, ValueError, IndexError, KeyError, AttributeError) as error:
        raise UsageError(f"{path} cannot be read as a TextGrid ({error}). Save it from Praat as a text file.") from None
    for tier in grid.tiers:
        for start, *end, label in tier.entries:
            yield Event(f"{path}, tier {tier.name}", None, start, end[0] if end else None, tier.name, label)
