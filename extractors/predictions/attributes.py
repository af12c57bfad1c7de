"""The `attributes` feature."""

from dataclasses import dataclass
from types import MappingProxyType

import numpy as np

from fx.extractors.extractor import Columns, Division
from fx.extractors.models.manifest import Output
from fx.extractors.predictions.replaceable import ReplaceableNetwork
from fx.extractors.settings import setting
from fx.schemas.predictions import ATTRIBUTES


@dataclass(frozen=True)
class AttributeSettings:
    model: str = setting(
        "attributes", "The network: fx's own, or one from `fx models add` with a number `age` and a class `female`."
    )


class Attributes(ReplaceableNetwork):
    name = "attributes"
    version = 1
    summary = "Apparent age and gender"
    tables = (ATTRIBUTES,)
    division = Division.BY_STRETCH
    Settings = AttributeSettings
    wanted = MappingProxyType({"age": ("age",), "p_female": ("female", "woman")})

    @classmethod
    def accepts(cls, value: str, output: Output) -> bool:
        return bool(output.classes) == (value == "p_female")

    def columns(self, values: np.ndarray) -> Columns:
        return dict(zip(self.wanted, values.T, strict=True))
