"""The body and face columns of one frame."""

import math

import numpy as np

from fx.extractors.aesthetics.body import body_share
from fx.extractors.faces.detector import AT_A_GLANCE
from fx.extractors.faces.expression import measure_expression
from fx.extractors.faces.finding import FaceFinder
from fx.extractors.models.described import DescribedModel
from fx.extractors.models.model import Infer
from fx.extractors.models.shipped import shipped_models
from fx.extractors.predictions.running import face_views, likeliest, predict_faces
from fx.extractors.window import Frame, Window

_OF_A_FACE = ("face_x", "face_y", "glasses", "sunglasses", "face_pitch", "face_roll", "face_yaw", "face_smile")


def glasses_model() -> DescribedModel:
    return shipped_models()["glasses"]


def describe_people(frame: Frame, infer: Infer) -> dict[str, float]:
    # A search of its own, as coarse as the other features are. The shared one costs a large photograph several times
    # its decoding, and would track every frame of a video.
    faces = FaceFinder(infer, AT_A_GLANCE).search(frame.picture)
    alone = Window([Frame(frame.index, frame.t, frame.picture, faces=dict(enumerate(faces)))])
    body = body_share(frame.picture, alone.boxes, infer)
    values = {"body_present": body > 0, "body_share": body, "face_count": len(alone.faces), "face_share": 0.0}
    return values | dict.fromkeys(_OF_A_FACE, math.nan) | (_largest_face(alone, infer) if alone.faces else {})


def _largest_face(alone: Window, infer: Infer) -> dict[str, float]:
    picture = alone.frames[0].picture
    boxes = alone.boxes / np.tile((picture.width, picture.height), 2)
    main = np.lexsort(([face.score for _, _, face in alone.faces], boxes[:, 2] * boxes[:, 3]))[-1]
    x, y, width, height = boxes[main]
    values = {"face_share": width * height, "face_x": x + width / 2, "face_y": y + height / 2}
    face = alone.faces[main][2]
    if face.mesh:
        values.update(zip(("face_yaw", "face_pitch", "face_roll"), alone.poses[main], strict=True))
        values["face_smile"] = measure_expression(alone.meshes[[main]])["smile"].item()
        model = glasses_model()
        (probabilities,) = predict_faces(model, [face_views(alone)[main]], infer)
        (eyewear,) = likeliest(model.manifest.outputs[0].classes, probabilities)
        values |= {name: eyewear == name for name in ("glasses", "sunglasses")}
    return values
