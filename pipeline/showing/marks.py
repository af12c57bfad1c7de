"""What the store holds about single frames."""

from dataclasses import dataclass, field

from fx.pipeline.showing.subject import Subject
from fx.schemas.predictions import EMOTION_CLASSES

_FRAMES_AT_ONCE = 2000


@dataclass(frozen=True)
class FaceMark:
    track: int
    x: float
    y: float
    w: float
    h: float
    is_main: bool
    yaw: float | None
    pitch: float | None
    roll: float | None
    xs: list[float] | None
    ys: list[float] | None
    gaze_yaw: float | None
    gaze_pitch: float | None
    emotion: str | None
    probability: float | None


@dataclass
class FrameMarks:
    faces: list[FaceMark] = field(default_factory=list)
    area: float | None = None
    distance_m: float | None = None
    source: str | None = None


class Marks:
    """Holds one stretch of frames at a time, so ask for them in order."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._held = range(0)
        self._marks: dict[int, FrameMarks] = {}

    def at(self, frame: int) -> FrameMarks:
        if frame not in self._held:
            self._held = range(frame, frame + _FRAMES_AT_ONCE)
            self._load()
        return self._marks.get(frame) or FrameMarks()

    def _load(self) -> None:
        subject, held = self._subject, self._held

        def rows(table: str) -> str:
            return f"(from {subject.rows(table)} where frame >= {held.start} and frame < {held.stop})"

        bodies = f"""
            select frame, area, distance_m, source from {rows("motion")} full join {rows("distance")} using (frame)"""
        self._marks = {row.pop("frame"): FrameMarks(**row) for row in subject.query(bodies)}
        faces = f"""
            select frame, track, x, y, w, h, is_main, yaw, pitch, roll, xs, ys, gaze_yaw, gaze_pitch,
                emotion, greatest({", ".join(EMOTION_CLASSES)}) as probability
            from {rows("faces")}
            left join {rows("landmarks")} using (frame, track)
            left join {rows("gaze")} using (frame, track)
            left join {rows("emotions")} using (frame, track)
            order by frame, track"""
        for row in subject.query(faces):
            self._marks.setdefault(row.pop("frame"), FrameMarks()).faces.append(FaceMark(**row))
