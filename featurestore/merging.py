"""Which small parts to merge.

Parts of like size are merged eight at a time, so a row is rewritten a logarithmic number of times. A full part is left
alone, which bounds the cost of replacing one item and the size of a footer.
"""

import math
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

FAN_IN = 8
FULL_BYTES = 32 << 20
FULL_ITEMS = 10_000


def fullness(size: int, items: int) -> float:
    return max(size / FULL_BYTES, items / FULL_ITEMS)


def next_merge(parts: Mapping[Path, float]) -> list[Path]:
    """Given each part's fullness, those to merge now: none, or enough of one tier to fill a part at most twice."""
    tiers = defaultdict(list)
    for part, share in parts.items():
        if share < 1:
            tiers[math.floor(math.log(share, FAN_IN))].append(part)
    crowded = [tier for tier, members in tiers.items() if len(members) >= FAN_IN]
    return _enough(tiers[min(crowded)], parts) if crowded else []


def next_compaction(parts: Mapping[Path, float]) -> list[Path]:
    """The same without waiting for a tier to fill, until at most one part is not full."""
    small = [part for part, share in parts.items() if share < 1]
    return _enough(small, parts) if len(small) > 1 else []


def _enough(candidates: list[Path], parts: Mapping[Path, float]) -> list[Path]:
    chosen, total = [], 0.0
    for part in candidates:
        chosen.append(part)
        total += parts[part]
        if total >= 1:
            break
    return chosen
