"""The tables about a person's dealings with a partner."""

import pyarrow as pa

from fx.schemas.table import PER_ITEM, Table, column

EVENTS = Table(
    "events",
    "imported event",
    (
        *PER_ITEM,
        column("t", pa.float64(), "When it begins, on the recording's clock.", unit="s", range=">= 0"),
        column("t_end", pa.float64(), "When it ends; NULL for an instant.", unit="s", range=">= t"),
        column("actor", pa.string(), "Who acts: the log's actor, or the annotation's tier."),
        column("action", pa.string(), "What is done."),
    ),
)


def _shares(name: str, bins: int, meaning: str) -> pa.Field:
    return column(name, pa.list_(pa.float32(), bins), meaning, range="0 to 1, sum 1")


INTERACTION = Table(
    "interaction",
    "video or RGB-D recording",
    (
        *PER_ITEM,
        _shares("h_qom", 64, "Frames by quantity of motion, in 64 bins from 0 to 1. Larger values join the last."),
        _shares("h_sync", 4, "10 s windows by synchrony of motion peaks with `events`, in 4 bins from 0 to 1."),
        _shares("h_dom", 3, "The same windows by who leads: the partner, neither, the person."),
        column("std_d", pa.float32(), "Standard deviation of distance; NULL without depth.", unit="m", range=">= 0"),
    ),
)
