"""Draw one frame's faces and silhouettes on its picture."""

import math
from collections.abc import Collection

import cv2
import numpy as np

from fx.pipeline.showing.canvas import BLUE, GREEN, NIGHT, RED, WHITE, YELLOW, Canvas, Colour, track_colour
from fx.pipeline.showing.marks import FaceMark, FrameMarks
from fx.pipeline.showing.outlines import Outline
from fx.schemas.faces import LEFT_EYE, RIGHT_EYE

Rectangle = tuple[float, float, float, float]
"""Left, top, right and bottom."""

# In iBUG order: the jaw, the brows and the nose are open lines; the eyes and the lips are loops.
_EYES = (range(68)[RIGHT_EYE], range(68)[LEFT_EYE])
_STROKES = [
    *map(list, (range(17), range(17, 22), range(22, 27), range(27, 31), range(31, 36))),
    *([*loop, loop[0]] for loop in (*_EYES, range(48, 60), range(60, 68))),
]
_NOSE_TIP = 30
_TEXT, _TAG_HEIGHT, _PADDING = 14, 22, 6
_SMALL_FACE, _LARGE_FACE = 70, 150
"""In units. Below the first, lines are thin; above the second there is room for the points as well."""
_TINT = 0.08
_GAZE: Colour = (225, 50, 200)
"""It stands out on skin of any shade."""


class Overlay:
    def __init__(self, canvas: Canvas, scale: tuple[float, float], layers: Collection[str]) -> None:
        """`scale` is from the stored coordinates to the canvas's."""
        self._canvas, self._scale, self._layers = canvas, np.array(scale), layers

    def draw(self, marks: FrameMarks, outlines: list[Outline]) -> None:
        for outline in outlines:
            self._silhouette(outline)
        for face in marks.faces:
            self._face(face)
        distance = _distance(marks) if "distance" in self._layers else ""
        taken = [self._box(face) for face in marks.faces]
        for face in sorted(marks.faces, key=lambda face: (not face.is_main, -face.w)):
            self._label(face, distance if face.is_main else "", taken)
        if distance and not any(face.is_main for face in marks.faces):
            self._tag("main", distance, 8 * self._canvas.unit, 8 * self._canvas.unit, YELLOW)

    def _box(self, face: FaceMark) -> Rectangle:
        across, down = self._scale.tolist()
        return face.x * across, face.y * down, (face.x + face.w) * across, (face.y + face.h) * down

    def _silhouette(self, outline: Outline) -> None:
        canvas, colour = self._canvas, YELLOW if outline.is_main else WHITE
        # A finer grid, blurred, takes the steps out of the coarse mask's edge.
        size = max(2, canvas.width // 2), max(2, canvas.height // 2)
        blur = 2 * math.ceil(size[0] / outline.mask.shape[1] / 2) + 1
        mask = cv2.compare(cv2.blur(cv2.resize(outline.mask * 255, size), (blur, blur)), 127, cv2.CMP_GT)  # type: ignore[call-overload]
        contours, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
        growth = np.array([canvas.width, canvas.height]) / size
        loops = [_smoothed(contour[:, 0] + 0.5) * growth for contour in contours if len(contour) > 8]
        if outline.is_main:
            tint = np.column_stack([np.eye(3) * (1 - _TINT), np.multiply(colour, _TINT)])
            inside = cv2.resize(mask, (canvas.width, canvas.height), interpolation=cv2.INTER_NEAREST)
            cv2.copyTo(cv2.transform(canvas.pixels, tint), inside, canvas.pixels)
        canvas.lines(loops, colour, 1)

    def _face(self, face: FaceMark) -> None:
        canvas, layers = self._canvas, self._layers
        left, top, right, bottom = self._box(face)
        size = max(right - left, bottom - top)
        weight = 1 if size < _SMALL_FACE * canvas.unit else 2
        if "boxes" in layers:
            corners = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]
            canvas.lines([corners], track_colour(face.track, face.is_main), weight)
        nose = np.array([left + right, top + bottom]) / 2
        eyes = [nose - (0, size / 4)]
        if face.xs and face.ys:
            points = np.column_stack([face.xs, face.ys]) * self._scale
            nose, eyes = points[_NOSE_TIP], [points[eye].mean(axis=0) for eye in _EYES]
            if "landmarks" in layers:
                canvas.lines([points[stroke] for stroke in _STROKES], WHITE, weight / 2)
                if size > _LARGE_FACE * canvas.unit:
                    canvas.dots(points, WHITE, 1.6)
        if "pose" in layers and face.yaw is not None and face.pitch is not None and face.roll is not None:
            for axis, colour in zip(head_axes(face.yaw, face.pitch, face.roll), (RED, GREEN, BLUE), strict=True):
                canvas.lines([[nose, nose + 0.3 * size * axis]], colour, weight)
        if "gaze" in layers and face.gaze_yaw is not None and face.gaze_pitch is not None:
            reach = 0.7 * size * np.sin(np.radians([-face.gaze_yaw, face.gaze_pitch]))
            for eye in eyes:
                canvas.arrow(eye, reach, _GAZE, 0.7 * weight)

    def _label(self, face: FaceMark, distance: str, taken: list[Rectangle]) -> None:
        """Above the box or below it, and with fewer words if it would cover another face or label."""
        canvas, layers = self._canvas, self._layers
        name = f"{face.track}{' main' * face.is_main}" if "boxes" in layers else ""
        emotion = f"{face.emotion} {face.probability:.0%}" if face.emotion and "emotion" in layers else ""
        details = " · ".join(filter(None, (emotion, distance)))
        box, height, gap = self._box(face), _TAG_HEIGHT * canvas.unit, 3 * canvas.unit
        places = []
        for words in (details, ""):
            width = sum(self._widths(name, words))
            x = max(0, min(box[0] - canvas.unit, canvas.width - width))
            tops = [y for y in (box[1] - gap - height, box[3] + gap) if 0 <= y <= canvas.height - height]
            places += [(words, (x, y, x + width, y + height)) for y in tops or [max(0, box[1])]]
        others = [other for other in taken if other != box]
        free = (place for place in places if not any(_overlap(place[1], other) for other in others))
        words, place = next(free, places[-1])
        if face.is_main and words != details:
            words, place = places[0]
        taken.append(place)
        self._tag(name, words, place[0], place[1], track_colour(face.track, face.is_main))

    def _widths(self, name: str, details: str) -> list[float]:
        canvas = self._canvas
        return [
            canvas.text_width(text, _TEXT, bold=bold) + 2 * _PADDING * canvas.unit if text else 0
            for text, bold in ((name, True), (details, False))
        ]

    def _tag(self, name: str, details: str, x: float, y: float, colour: Colour) -> None:
        canvas, height = self._canvas, _TAG_HEIGHT * self._canvas.unit
        parts = (name, colour, NIGHT, True), (details, NIGHT, WHITE, False)
        for (text, ground, ink, bold), width in zip(parts, self._widths(name, details), strict=True):
            if text:
                canvas.box(x, y, x + width, y + height, ground)
                canvas.text(text, x + _PADDING * canvas.unit, y + height / 2, ink, _TEXT, bold=bold)
                x += width


def head_axes(yaw: float, pitch: float, roll: float) -> np.ndarray:
    """(3, 2): where the head's own left, up and forward point in the picture."""
    x, y, z = (cv2.Rodrigues(vector)[0] for vector in np.diag(np.radians([pitch, yaw, roll])))
    return (z @ y @ x @ np.diag([1, -1, -1])).T[:, :2]


def _distance(marks: FrameMarks) -> str:
    if marks.distance_m is None:
        return ""
    return f"{'≈ ' * (marks.source == 'face_assumed_focal')}{marks.distance_m:.2f} m"


def _smoothed(loop: np.ndarray) -> np.ndarray:
    points = (sum(np.roll(loop, shift, axis=0) for shift in range(-2, 3)) / 5)[::3]  # type: ignore[index]
    return np.vstack([points, points[:1]])


def _overlap(first: Rectangle, second: Rectangle) -> bool:
    return first[0] < second[2] and second[0] < first[2] and first[1] < second[3] and second[1] < first[3]
