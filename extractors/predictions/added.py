"""An extractor, with a table of its own, for each network that the user has added."""

import copyreg
from collections.abc import Iterator
from functools import cache
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa

from fx.extractors.extractor import Columns, Division, Extractor, Need
from fx.extractors.models.added import added_models
from fx.extractors.models.described import DescribedModel
from fx.extractors.models.manifest import Output
from fx.extractors.models.model import Model
from fx.extractors.predictions.running import face_views, likeliest, predict_faces, predict_frames
from fx.extractors.window import Window, frame_keys
from fx.schemas.table import PER_FACE, PER_FRAME, Table, column


class _MadeForModel(type):
    """Workers get an extractor by pickle, which would look for these classes by name and find none."""

    model: DescribedModel


class _AddedNetwork(Extractor):
    version = 1
    model: ClassVar[DescribedModel]

    @classmethod
    def models(cls, settings: Any) -> tuple[Model, ...]:
        return (cls.model,)

    def extract(self, window: Window) -> dict[Table, Columns]:
        columns: dict[str, Any]
        if self.model.manifest.input == "face":
            columns, results = window.face_keys(), predict_faces(self.model, face_views(window), self.infer)
        else:
            columns = frame_keys(window.sampled)
            results = predict_frames(self.model, [frame.picture for frame in window.sampled], self.infer)
        for output, values in zip(self.model.manifest.outputs, results, strict=True):
            columns.update(zip(output.value_columns, values.T, strict=True))
            if output.classes:
                columns[output.class_column] = likeliest(output.classes, values)
        return {self.tables[0]: columns}


def added_extractors() -> list[type[Extractor]]:
    return [extractor_for(model) for model in added_models().values()]


@cache
def extractor_for(model: DescribedModel) -> Any:
    on_faces = model.manifest.input == "face"
    columns = [field for output in model.manifest.outputs for field in _fields(output)]
    table = Table(model.name, model.manifest.input, (*(PER_FACE if on_faces else PER_FRAME), *columns))
    declaration = {
        "__module__": __name__,
        "name": model.name,
        "summary": model.purpose,
        "tables": (table,),
        "needs": (Need.FACES,) if on_faces else (),
        "division": Division.BY_STRETCH,
        "model": model,
    }
    return _MadeForModel(model.name, (_AddedNetwork,), declaration)


def _fields(output: Output) -> Iterator[pa.Field]:
    if not output.classes:
        span = " to ".join(np.format_float_positional(end, trim="-") for end in output.range or ())
        for name, label in zip(output.value_columns, output.columns or [output.name], strict=True):
            yield column(name, pa.float32(), f"The network's value for {label}.", range=span)
        return
    for name, label in zip(output.value_columns, output.classes, strict=True):
        yield column(name, pa.float32(), f"Probability that {output.name} is {label}.", range="0 to 1")
    yield column(output.class_column, pa.string(), "The likeliest class.", range=", ".join(output.classes))


copyreg.pickle(_MadeForModel, lambda kind: (extractor_for, (kind.model,)))
