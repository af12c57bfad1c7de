"""What an RGB-D recording's files do not say about themselves."""

import math
from dataclasses import dataclass

from fx.extractors.settings import setting
from fx.schemas.exceptions import UsageError

RGBD = "rgbd"
"""The name of these settings, as a feature's is of its own."""
_UNITS_A_METRE = {"mm": 1000.0, "cm": 100.0, "m": 1.0}


@dataclass(frozen=True)
class RgbdSettings:
    units: str = setting("mm", "Of depth values: mm, cm, m, or how many make a metre, such as 5000.")
    fps: float = setting(0.0, "The rate of image sequences without timestamps; 0 if it is unknown.", minimum=0)
    farthest: float = setting(8.0, "A scene whose median depth is more metres than this has other units.", minimum=1)

    def __post_init__(self) -> None:
        try:
            is_valid = 0 < self.units_a_metre < math.inf
        except ValueError:
            is_valid = False
        if not is_valid:
            raise UsageError(f"rgbd.units is mm, cm, m, or how many units make a metre, not {self.units!r}.")

    @property
    def units_a_metre(self) -> float:
        return _UNITS_A_METRE.get(self.units.lower()) or float(self.units)
