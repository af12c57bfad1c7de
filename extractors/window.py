"""What an extractor is given: a short run of decoded frames, with the results of the shared steps."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from fx.extractors.faces.finding import Face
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
    sampled: bool = True
    """Whether `--fps` keeps this frame. Faces are sought, and rows written, only in sampled frames."""
    faces: dict[int, Face] = field(default_factory=dict)
    """By tracklet: an unbroken run of one face. Tracklets are joined into tracks when the item ends."""
    scene: "Scene | None" = None
    """The silhouettes, if an extractor needs them."""


@dataclass(frozen=True)
class Window:
    """Consecutive frames of one shot: about a second of a video, or a still."""

    frames: list[Frame]

    @property
    def sampled(self) -> list[Frame]:
        return [frame for frame in self.frames if frame.sampled]

    @property
    def faces(self) -> list[tuple[Frame, int, Face]]:
        """Every face with its frame and tracklet, in the order of the per-face tables' rows."""
        return [(frame, tracklet, face) for frame in self.frames for tracklet, face in sorted(frame.faces.items())]

    def face_keys(self) -> dict[str, list]:
        """The key columns of a per-face table."""
        faces = self.faces
        return {**frame_keys([frame for frame, _, _ in faces]), "track": [tracklet for _, tracklet, _ in faces]}


def frame_keys(frames: list[Frame]) -> dict[str, list]:
    """The key columns of a per-frame table."""
    return {"frame": [frame.index for frame in frames], "t": [frame.t for frame in frames]}
