"""A cache of files' hashes, by a stamp of their size and times. Losing it costs only the hashing."""

import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

from fx.featurestore.durable import write_atomically
from fx.featurestore.journal import unless_read_only
from fx.featurestore.layout import Layout
from fx.featurestore.workspace import workspace

Stamps = Mapping[str, tuple[str, str]] | Iterable[tuple[str, tuple[str, str]]]


def load(layout: Layout, corpus: str) -> dict[str, tuple[str, str]]:
    try:
        return {
            item: (stamp, digest) for item, (stamp, digest) in json.loads(layout.stamps(corpus).read_bytes()).items()
        }
    except (OSError, ValueError, TypeError, AttributeError):
        return {}


def save(layout: Layout, corpus: str, stamps: Stamps) -> None:
    """Add to those saved. They pass through one at a time, and of two for one item the later counts."""
    added = stamps.items() if isinstance(stamps, Mapping) else stamps
    path = layout.stamps(corpus)
    with unless_read_only(), workspace(layout) as folder:
        path.parent.mkdir(exist_ok=True)
        write_atomically(path, _as_json(chain(load(layout, corpus).items(), added)), aside=folder / path.name)


def forget(layout: Layout, corpus: str) -> None:
    layout.stamps(corpus).unlink(missing_ok=True)


def _as_json(stamps: Iterable[tuple[str, tuple[str, str]]]) -> Iterator[str]:
    yield "{"
    for index, (item, known) in enumerate(stamps):
        yield f"{',' if index else ''}{json.dumps(item)}:{json.dumps(known)}"
    yield "}"
