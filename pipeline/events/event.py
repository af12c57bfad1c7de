"""An event as a file gives it."""

from typing import NamedTuple


class Event(NamedTuple):
    """Times are seconds on the file's own clock."""

    place: str
    """Where it stands, for messages."""
    item: str | None
    """None if the file's own name tells."""
    t: float
    t_end: float | None
    actor: str | None
    action: str | None
