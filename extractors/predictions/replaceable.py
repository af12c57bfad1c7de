"""A built-in face feature whose network a user's own can stand in for."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from fx.extractors.extractor import Columns, Extractor, Need
from fx.extractors.models.described import DescribedModel
from fx.extractors.models.manifest import Output, column_name
from fx.extractors.models.model import Infer, Model
from fx.extractors.models.registry import described_model
from fx.extractors.predictions.running import face_views, predict_faces
from fx.extractors.window import Window
from fx.schemas.exceptions import UsageError
from fx.schemas.table import Table


class ReplaceableNetwork(Extractor, ABC):
    """Its settings have a `model`."""

    needs = (Need.FACES,)
    wanted: ClassVar[Mapping[str, tuple[str, ...]]]
    """Each value that it takes from the network, with the names of the class or number that may give it."""

    def __init__(self, settings: Any, infer: Infer) -> None:
        super().__init__(settings, infer)
        self._model = described_model(settings.model)
        self._places = self._find_values(self._model)

    @classmethod
    def models(cls, settings: Any) -> tuple[Model, ...]:
        model = described_model(settings.model)
        cls._find_values(model)
        return (model,)

    def extract(self, window: Window) -> dict[Table, Columns]:
        values = np.hstack(predict_faces(self._model, face_views(window), self.infer))[:, self._places]
        return {self.tables[0]: {**window.face_keys(), **self.columns(values)}}

    @abstractmethod
    def columns(self, values: np.ndarray) -> Columns:
        """From a row a face, in the order of `wanted`."""

    @classmethod
    @abstractmethod
    def accepts(cls, value: str, output: Output) -> bool:
        """Whether this kind of output can give the value."""

    @classmethod
    def _find_values(cls, model: DescribedModel) -> list[int]:
        refusal = f"The model {model.name} cannot stand in for {cls.name}"
        if model.manifest.input != "face":
            raise UsageError(f"{refusal}: it reads frames, not faces.")
        offered = [
            (output, column_name(label))
            for output in model.manifest.outputs
            for label in output.classes or output.value_columns
        ]
        places = []
        for value, names in cls.wanted.items():
            found = [at for at, (output, label) in enumerate(offered) if label in names and cls.accepts(value, output)]
            if len(found) != 1:
                raise UsageError(
                    f"{refusal}: exactly one of its outputs must give {value} (named {' or '.join(names)}), "
                    f"and {len(found)} do. It gives {', '.join(label for _, label in offered)}."
                )
            places += found
        return places
