"""The `aesthetics` feature."""

from dataclasses import dataclass

import numpy as np

from fx.extractors.aesthetics.people import describe_people, glasses_model
from fx.extractors.extractor import Columns, Division, Extractor
from fx.extractors.models.mediapipe import FACE_DETECTOR, FACE_MESH, PERSON_DETECTOR, SEGMENTER
from fx.extractors.models.model import Infer, Model
from fx.extractors.sampling import Sampler
from fx.extractors.settings import setting
from fx.extractors.window import Window, frame_keys
from fx.schemas.aesthetics import AESTHETICS, AESTHETICS_LOCAL
from fx.schemas.table import Table


@dataclass(frozen=True)
class AestheticsSettings:
    rate: float = setting(1.0, "Frames a second of video, from those that --fps keeps; 0 takes them all.", minimum=0)


class Aesthetics(Extractor):
    name = "aesthetics"
    version = 1
    summary = "Colour, composition, texture, local descriptors, body and face"
    tables = (AESTHETICS, AESTHETICS_LOCAL)
    is_default = True
    division = Division.BY_STRETCH
    Settings = AestheticsSettings

    def __init__(self, settings: AestheticsSettings, infer: Infer) -> None:
        super().__init__(settings, infer)
        self._sampler = Sampler(settings.rate)

    @classmethod
    def models(cls, settings: AestheticsSettings) -> tuple[Model, ...]:
        return (FACE_DETECTOR, FACE_MESH, SEGMENTER, PERSON_DETECTOR, glasses_model())

    def extract(self, window: Window) -> dict[Table, Columns]:
        # These bring in numba, which a process that only plans a run should not wait for.
        from fx.extractors.aesthetics.images import working_and_square
        from fx.extractors.aesthetics.low_level import describe

        frames = [frame for frame in window.sampled if self._sampler.takes(frame.t)]
        rows: dict[Table, list[dict]] = {AESTHETICS: [], AESTHETICS_LOCAL: []}
        for frame in frames:
            scalars, local = describe(*working_and_square(frame.picture))
            rows[AESTHETICS].append(scalars | describe_people(frame, self.infer))
            rows[AESTHETICS_LOCAL].append(local)
        return {
            table: {**frame_keys(frames), **{name: np.array([row[name] for row in some]) for name in some[0]}}
            for table, some in rows.items()
            if some
        }
