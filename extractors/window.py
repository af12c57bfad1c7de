"""What an extractor is given: a short run of decoded frames, with the results of the shared steps."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from fx.extractors.faces.finding import Face
from fx.extractors.faces.geometry import geometry
from fx.extractors.media.picture import Picture

if TYPE_CHECKING:
    from fx.extractors.motion.silhouettes import Scene


@dataclass(eq=False)
class Frame:
    index: int
    t: float
    picture: Picture
    starts_shot: bool = False
    """The first frame, or the first after a cut."""
    changes_before: tuple[float, ...] = ()
    """All that the search for cuts remembered of earlier frames."""
    sampled: bool = True
    """Whether `--fps` keeps this frame. Faces are sought, and rows written, only in sampled frames."""
    faces: dict[int, Face] = field(default_factory=dict)
    """By tracklet: an unbroken run of one face. Tracklets are joined into tracks when the item ends."""
    person_levels: np.ndarray | None = None
    """How sure the segmenter is of a person at each pixel, if that was worked out ahead of `scene`."""
    scene: "Scene | None" = None
    """The silhouettes, if an extractor needs them."""


@dataclass(frozen=True)
class Window:
    """Consecutive frames of one shot: about a second of a video, or a still."""

    frames: list[Frame]
    notes: dict[str, Any] = field(default_factory=dict)
    """By feature: what `Extractor.note` gave, if the window comes without pixels."""

    @cached_property
    def sampled(self) -> list[Frame]:
        return [frame for frame in self.frames if frame.sampled]

    @cached_property
    def faces(self) -> list[tuple[Frame, int, Face]]:
        """Every face with its frame and tracklet, in the order of the per-face tables' rows."""
        return [(frame, tracklet, face) for frame in self.frames for tracklet, face in sorted(frame.faces.items())]

    @cached_property
    def meshes(self) -> np.ndarray:
        """(faces, 3, 468). Like the arrays below, NaN for a face that has no mesh."""
        meshes = np.full((len(self.faces), 3, 468), np.nan)
        for row, (_, _, face) in enumerate(self.faces):
            if face.mesh:
                meshes[row] = face.mesh.points
        return meshes

    @cached_property
    def landmarks(self) -> np.ndarray:
        """(faces, 2, 68): the xs, then the ys."""
        landmarks = geometry().landmarks(self.meshes)
        for row, (_, _, face) in enumerate(self.faces):
            if face.landmarks is not None:
                landmarks[row] = face.landmarks
        return landmarks

    @cached_property
    def poses(self) -> np.ndarray:
        """(faces, 3): yaw, pitch and roll, in degrees."""
        return geometry().pose(self.meshes)

    @cached_property
    def boxes(self) -> np.ndarray:
        """(faces, 4): x, y, w and h of the box about the landmarks, or else the detector's, cut to the picture."""
        corners = np.stack([self.landmarks.min(axis=2), self.landmarks.max(axis=2)], axis=1)
        for row in np.flatnonzero(np.isnan(corners[:, 0, 0])):
            box = self.faces[row][2].box
            corners[row] = np.array([box.x, box.y]) + np.array([[-0.5], [0.5]]) * box.width
        picture = self.frames[0].picture
        corners = np.clip(corners, 0, (picture.width, picture.height))
        return np.concatenate([corners[:, 0], corners[:, 1] - corners[:, 0]], axis=1)

    def face_keys(self) -> dict[str, list]:
        """The key columns of a per-face table."""
        faces = self.faces
        return {**frame_keys([frame for frame, _, _ in faces]), "track": [tracklet for _, tracklet, _ in faces]}


def frame_keys(frames: list[Frame]) -> dict[str, list]:
    """The key columns of a per-frame table."""
    return {"frame": [frame.index for frame in frames], "t": [frame.t for frame in frames]}
