"""A cache of files' hashes, by a stamp of their size and times. Losing it costs only the hashing."""

import json
from collections.abc import Mapping

from fx.featurestore.durable import write_atomically
from fx.featurestore.journal import unless_read_only
from fx.featurestore.layout import Layout
from fx.featurestore.workspace import workspace


def load(layout: Layout, corpus: str) -> dict[str, tuple[str, str]]:
    try:
        return {
            item: (stamp, digest) for item, (stamp, digest) in json.loads(layout.stamps(corpus).read_bytes()).items()
        }
    except (OSError, ValueError, TypeError, AttributeError):
        return {}


def save(layout: Layout, corpus: str, stamps: Mapping[str, tuple[str, str]]) -> None:
    path = layout.stamps(corpus)
    with unless_read_only(), workspace(layout) as folder:
        path.parent.mkdir(exist_ok=True)
        write_atomically(path, json.dumps(dict(stamps)), aside=folder / path.name)


def forget(layout: Layout, corpus: str) -> None:
    layout.stamps(corpus).unlink(missing_ok=True)
