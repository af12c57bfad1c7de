"""MediaPipe's networks, taken from Google's own wheel without installing it."""

from dataclasses import dataclass, replace
from pathlib import Path

from fx.extractors.models.model import Model, models_folder
from fx.extractors.models.wheels import read_wheel

# Later wheels hold no weights.
_REQUIREMENT = "mediapipe==0.10.21"
_WHEEL_SHA256 = "05dc4a9e593655a79558d05d6227d31018c2537a4bd3362b51e230cf22aecfe3"
# Raise this when the converter's graphs change, so that cached files are made again.
_CONVERTER_VERSION = 4


@dataclass(frozen=True)
class MediaPipeModel(Model):
    member: str
    input_range: tuple[float, float]
    trim: tuple[int, int, int, int] | None = None
    """Left, top, right and bottom margins to leave out of a fixed input size; None for a free size."""
    shortcut: str | None = None
    """A function in `shortcuts`."""

    @property
    def path(self) -> Path:
        return models_folder() / f"{self.name}-{self.sha256[:12]}-{_CONVERTER_VERSION}.onnx"

    def fetch(self) -> None:
        """One download brings every MediaPipe network."""
        for model, weights in download_weights().items():
            model.keep(model.converted(weights))

    def converted(self, weights: bytes) -> bytes:
        from fx.extractors.models import shortcuts
        from fx.extractors.models.tflite_graph import read_tflite
        from fx.extractors.models.tflite_to_onnx import convert

        graph = read_tflite(weights)
        return convert(
            getattr(shortcuts, self.shortcut)(graph) if self.shortcut else graph, self.input_range, self.trim
        )


def _network(
    name: str, purpose: str, member: str, sha256: str, input_range: tuple[float, float], citation: str
) -> MediaPipeModel:
    source = f"{_REQUIREMENT} wheel, modules/{member}"
    return MediaPipeModel(
        name, purpose, source, sha256, "Apache-2.0", citation, f"mediapipe/modules/{member}", input_range
    )


FACE_DETECTOR = _network(
    "face_detector",
    "Finds faces (BlazeFace, full range)",
    "face_detection/face_detection_full_range_sparse.tflite",
    "2c3728e6da56f21e21a320433396fb06d40d9088f2247c05e5635a688d45dfe1",
    (-1, 1),
    "Bazarevsky et al. (2019). BlazeFace: Sub-millisecond Neural Face Detection on Mobile GPUs. arXiv:1907.05047",
)
_MESH = _network(
    "face_mesh",
    "Places 468 points on a face",
    "face_landmark/face_landmark.tflite",
    "1055cb9d4a9ca8b8c688902a3a5194311138ba256bcc94e336d8373a5f30c814",
    (0, 1),
    "Kartynnik et al. (2019). Real-time Facial Surface Geometry from Monocular Video on Mobile GPUs. arXiv:1907.06724",
)
FACE_MESH = replace(_MESH, trim=(0, 0, 0, 0))
TIGHT_FACE_MESH = replace(
    _MESH,
    name="face_mesh_tight",
    purpose="The same without the crop's margins, to follow a face",
    trim=(24, 16, 24, 8),
    shortcut="factor_output",
)
IRIS = _network(
    "iris",
    "Places the iris and the lids of an eye",
    "iris_landmark/iris_landmark.tflite",
    "d1744d2a09c25f501d39eba4faff47e53ecca8852c5ce19bce8eeac39357521f",
    (0, 1),
    "Ablavatski et al. (2020). Real-time Pupil Tracking from Monocular Video for Digital Puppetry. arXiv:2006.11341",
)
_SEGMENTER = _network(
    "segmenter",
    "Separates people from the background",
    "selfie_segmentation/selfie_segmentation_landscape.tflite",
    "a77d03f4659b9f6b6c1f5106947bf40e99d7655094b6527f214ea7d451106edd",
    (0, 1),
    "Lugaresi et al. (2019). MediaPipe: A Framework for Building Perception Pipelines. arXiv:1906.08172",
)
SEGMENTER = replace(_SEGMENTER, shortcut="coarsen_mask")
PERSON_DETECTOR = _network(
    "person_detector",
    "Tells whether an outline without a face is a person's (BlazePose's detector)",
    "pose_detection/pose_detection.tflite",
    "9ba9dd3d42efaaba86b4ff0122b06f29c4122e756b329d89dca1e297fd8f866c",
    (-1, 1),
    "Bazarevsky et al. (2020). BlazePose: On-device Real-time Body Pose Tracking. arXiv:2006.10204",
)
NETWORKS = (FACE_DETECTOR, FACE_MESH, TIGHT_FACE_MESH, IRIS, SEGMENTER, PERSON_DETECTOR)


def download_weights() -> dict[MediaPipeModel, bytes]:
    """Each network's TFLite file."""
    members = read_wheel(_REQUIREMENT, _WHEEL_SHA256, {model.member for model in NETWORKS})
    return {model: members[model.member] for model in NETWORKS}
