"""What counts as a flaw in an item, and how much."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fx.pipeline.showing.quality.measures import EXTREME_PITCH, EXTREME_YAW, SILENCE_DB

Columns = Mapping[str, np.ndarray]
"""As floats, with NaN for NULL. Text is 1 where there is some."""

_COVERAGE, _FACE_PX, _OFTEN, _MOSTLY, _SPEECH = 0.8, 64, 0.25, 0.5, 0.1


@dataclass(frozen=True)
class Check:
    name: str
    rule: str
    table: str | None
    """Without it, the check is not made."""
    weigh: Callable[[Columns], np.ndarray]
    """Above 0 for the items that have the flaw."""
    column: str | None = None
    """The measure that it judges."""


def _where(is_flawed: np.ndarray, weight: np.ndarray | float) -> np.ndarray:
    return np.where(is_flawed, weight, 0.0)


CHECKS = (
    Check("Failed", "Nothing could be read.", None, lambda c: _where((c["cause"] > 0) & ~(c["kind"] > 0), 100)),
    Check(
        "Damaged",
        "The file breaks off, or its latest attempt failed. Some rows are stored.",
        None,
        lambda c: _where((c["cause"] > 0) & (c["kind"] > 0), 50),
    ),
    Check(
        "Unfinished",
        "A feature has yet to be computed. Run fx extract again.",
        None,
        lambda c: _where(c["lacks"] > 0, 0.5),
    ),
    Check("No face", "No face was found in any frame.", "faces", lambda c: _where(c["coverage"] == 0, 20), "coverage"),
    Check(
        "Low face coverage",
        f"The main person's face is in under {_COVERAGE:.0%} of the frames.",
        "faces",
        lambda c: _where((c["coverage"] > 0) & (c["coverage"] < _COVERAGE), 10 * (1 - c["coverage"])),
        "coverage",
    ),
    Check(
        "Small face",
        f"The main face is under {_FACE_PX} px wide on average.",
        "faces",
        lambda c: _where(c["face_size"] < _FACE_PX, 5 - 4 * c["face_size"] / _FACE_PX),
        "face_size",
    ),
    Check(
        "Extreme pose",
        f"The main face is beyond {EXTREME_YAW}° of yaw or {EXTREME_PITCH}° of pitch, or in profile, in over "
        f"{_OFTEN:.0%} of its frames.",
        "faces",
        lambda c: _where(c["extreme_pose"] > _OFTEN, 4 * c["extreme_pose"]),
        "extreme_pose",
    ),
    Check(
        "Track switches",
        "One track gives way to another: a cut to someone else, or one person taken for two.",
        "faces",
        lambda c: _where(c["switches"] > 0, 4 - 6 / (1 + c["switches"].clip(1))),
        "switches",
    ),
    Check(
        "Several faces",
        f"Over {_OFTEN:.0%} of the frames have more than one, so check who the main person is.",
        "faces",
        lambda c: _where(c["several_faces"] > _OFTEN, c["several_faces"]),
    ),
    Check(
        "No silhouette",
        f"The main person's is missing, or touches another, in over {_MOSTLY:.0%} of the frames.",
        "motion",
        lambda c: _where((c["duration"] > 0) & (c["silhouette"] < _MOSTLY), 2 * (1 - c["silhouette"])),
    ),
    Check(
        "No sound",
        "A recording has no sound track.",
        "audio",
        lambda c: _where((c["duration"] > 0) & np.isnan(c["silence"]) & ~(c["lacks"] > 0), 4),
    ),
    Check(
        "Silence",
        f"Over {_MOSTLY:.0%} of the sound is below {SILENCE_DB} dBFS.",
        "audio",
        lambda c: _where(c["silence"] > _MOSTLY, 4 * c["silence"]),
        "silence",
    ),
    Check(
        "Little speech",
        f"There is sound, but under {_SPEECH:.0%} of it is speech.",
        "audio",
        lambda c: _where((c["speech"] < _SPEECH) & (c["silence"] <= _MOSTLY), 2 - c["speech"] / _SPEECH),
        "speech",
    ),
)


def as_columns(items: pa.Table) -> Columns:
    def floats(column: pa.ChunkedArray) -> np.ndarray:
        values = pc.is_valid(column) if pa.types.is_string(column.type) else column
        return values.cast(pa.float64()).to_numpy()

    return {name: floats(items[name]) for name in items.column_names}


def weigh_items(columns: Columns, tables: Collection[str]) -> dict[Check, np.ndarray]:
    return {check: check.weigh(columns) for check in CHECKS if check.table in (None, *tables)}
