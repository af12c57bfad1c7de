"""The `interaction` feature's declaration. It reads stored rows, since events can be imported at any time."""

from dataclasses import dataclass

from fx.extractors.extractor import Extractor
from fx.extractors.settings import setting
from fx.schemas.interaction import INTERACTION


@dataclass(frozen=True)
class InteractionSettings:
    max_delay: float = setting(2.0, "The most seconds between two events that count as synchronous.", minimum=0)


class Interaction(Extractor):
    name = "interaction"
    version = 1
    summary = "For each recording: histograms of motion, synchrony and dominance, and the spread of distance"
    tables = (INTERACTION,)
    builds_on = ("motion", "distance")
    Settings = InteractionSettings
