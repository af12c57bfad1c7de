"""The `faces` and `landmarks` features."""

from dataclasses import dataclass
from typing import Literal

import pyarrow as pa

from fx.extractors.columns import to_arrow, to_numpy
from fx.extractors.extractor import Columns, Division, Extractor, Need
from fx.extractors.faces.crops import CropFinder
from fx.extractors.faces.detector import Reach
from fx.extractors.faces.dlib_backend import DlibFinder
from fx.extractors.faces.finding import FaceFinder
from fx.extractors.faces.people import MainRule, People
from fx.extractors.models.dlib_model import DLIB_68
from fx.extractors.models.mediapipe import FACE_DETECTOR, FACE_MESH, TIGHT_FACE_MESH
from fx.extractors.models.model import Infer, Model
from fx.extractors.settings import setting
from fx.extractors.window import Window, frame_keys
from fx.schemas.faces import FACES, FRAMES, LANDMARKS
from fx.schemas.table import Table

_BACKENDS: dict[str, tuple[type[FaceFinder], tuple[Model, ...]]] = {
    "mediapipe": (FaceFinder, (FACE_DETECTOR, FACE_MESH, TIGHT_FACE_MESH)),
    "crop": (CropFinder, (FACE_MESH,)),
    "dlib": (DlibFinder, (DLIB_68, FACE_MESH)),
}


@dataclass(frozen=True)
class FaceSettings:
    backend: Literal["mediapipe", "crop", "dlib"] = setting(
        "mediapipe", "What finds faces: mediapipe; crop, which takes every picture for one face; or dlib."
    )
    min_size: float = setting(
        40.0, "The smallest face to look for, in pixels; more in proportion in pictures beyond 4,096 px.", minimum=12
    )
    search_every: float = setting(
        1.0, "Seconds between searches for new faces, which are then followed back in time.", minimum=0, maximum=2
    )
    main: MainRule = setting(
        "prominent",
        "Who the main person is: prominent (most face area over time), longest, largest, first, left, right or centre.",
    )

    def finder(self, infer: Infer) -> FaceFinder:
        return _BACKENDS[self.backend][0](infer, Reach(self.min_size))


class Faces(Extractor):
    name = "faces"
    version = 1
    summary = "Each face's box, track and head pose, and who the main person is"
    tables = (FRAMES, FACES)
    needs = (Need.FACES,)
    is_default = True
    division = Division.BY_STRETCH
    Settings = FaceSettings

    @classmethod
    def models(cls, settings: FaceSettings) -> tuple[Model, ...]:
        return _BACKENDS[settings.backend][1]

    def extract(self, window: Window) -> dict[Table, Columns]:
        return {
            FRAMES: {**frame_keys(window.sampled), "n_faces": [len(frame.faces) for frame in window.sampled]},
            FACES: {
                **window.face_keys(),
                **dict(zip(("x", "y", "w", "h"), window.boxes.T, strict=True)),
                **dict(zip(("yaw", "pitch", "roll"), window.poses.T, strict=True)),
                "score": [face.score for _, _, face in window.faces],
            },
        }

    def revise(self, table: Table, rows: pa.RecordBatch, people: People) -> pa.RecordBatch:
        if table is not FACES:
            return rows
        return rows.append_column("is_main", to_arrow(to_numpy(rows["track"]) == people.main, pa.bool_()))


class Landmarks(Extractor):
    name = "landmarks"
    version = 1
    summary = "68 points on each face, in iBUG order"
    tables = (LANDMARKS,)
    needs = (Need.FACES,)
    is_default = True
    division = Division.BY_STRETCH

    def extract(self, window: Window) -> dict[Table, Columns]:
        return {LANDMARKS: {**window.face_keys(), "xs": window.landmarks[:, 0], "ys": window.landmarks[:, 1]}}
