"""The shared step that gives each person a silhouette, and keeps it theirs while their face is turned away."""

import itertools
import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import cv2
import numpy as np

from fx.extractors.media.picture import Picture, Region
from fx.extractors.media.source import Source
from fx.extractors.models.model import Infer
from fx.extractors.motion.bodies import Body, Box, find_bodies
from fx.extractors.motion.foreground import Foreground

if TYPE_CHECKING:
    from fx.extractors.window import Frame, Window

_COMPARABLE = 0.25
"""A faceless body counts as a person, not as a flaw of the mask, from this share of the largest one's area."""
_ESTABLISHED_S = 0.5
"""The segmenter's false alarms come and go more quickly."""
_SECOND_FACE_LINGERS_S = 2.0


@dataclass(frozen=True, eq=False)
class Silhouette:
    body: Body
    trail: int
    """The same number for as long as each silhouette can be compared with the one before."""
    since: float
    owner: int | None = None
    """The tracklet last seen on this body."""
    crowded_above: float = math.inf
    """An area above which the body, until `crowded_until`, is taken to include someone else."""
    crowded_until: float = 0.0
    is_shared: bool = False

    def is_established(self, t: float) -> bool:
        return t - self.since >= _ESTABLISHED_S


@dataclass(frozen=True)
class Scene:
    silhouettes: list[Silhouette]
    """Those that are one person's alone."""
    n_people: int
    given: Silhouette | None
    """The only person in the user's mask or in depth without colour, and so the main person, whatever the faces."""


class Silhouettes:
    def __init__(self, infer: Infer, source: Source) -> None:
        self._foreground = Foreground(infer, source)
        self._is_given = source.has_masks or not source.has_colour
        self._trails = itertools.count()
        self._previous: list[Silhouette] = []

    def annotate(self, window: "Window") -> None:
        """Fill in every frame's scene, sampled or not."""
        for frame, foreground in zip(window.frames, self._foreground.masks(window.frames), strict=True):
            frame.scene = self.step(frame, foreground)

    def step(self, frame: "Frame", foreground: np.ndarray) -> Scene:
        """The scene in the next frame, from its uint8 mask of people."""
        faces = {tracklet: _on_grid(face.box, frame.picture, foreground) for tracklet, face in frame.faces.items()}
        bodies = find_bodies(foreground, faces)
        previous = [one for one in self._previous if not frame.starts_shot and one.body.mask.shape == foreground.shape]
        sources = [_sources(body, previous, is_alone=len(bodies) == 1) for body in bodies]
        self._previous = []
        for body, earlier in zip(bodies, sources, strict=True):
            siblings = [other for other, its in zip(bodies, sources, strict=True) if its[:1] == earlier[:1]]
            self._previous.append(self._continue(body, earlier, siblings, frame.t))
        people = [one for one in self._previous if one.body.faces or one.body.area >= _COMPARABLE * bodies[0].area]
        hidden = sum(max(0, 1 + one.is_shared - len(one.body.faces)) for one in people)
        given = people[0] if self._is_given and len(people) == 1 else None
        return Scene([one for one in self._previous if not one.is_shared], len(faces) + hidden, given)

    def _continue(self, body: Body, earlier: list[Silhouette], siblings: list[Body], t: float) -> Silhouette:
        """`earlier` are the silhouettes that the body covers; `siblings` the bodies that came from the first."""
        now = Silhouette(body, next(self._trails), t)
        if earlier and body is siblings[0]:
            before = earlier[0]
            has_split = any(other.area >= _COMPARABLE * body.area for other in siblings[1:])
            if not has_split:
                now = replace(before, body=body, trail=now.trail if before.is_shared else before.trail)
            elif not before.is_shared:
                now = replace(now, owner=before.owner)
            for other in earlier[1:]:
                is_person = other.body.area >= _COMPARABLE * before.body.area and other.is_established(t)
                if is_person or other.owner not in (None, before.owner):
                    now = replace(now, crowded_above=before.body.area + other.body.area / 2, crowded_until=math.inf)
        if len(body.faces) > 1:
            until = max(now.crowded_until, t + _SECOND_FACE_LINGERS_S)
            now = replace(now, crowded_above=0.75 * body.area, crowded_until=until)
        if body.area > now.crowded_above and t < now.crowded_until:
            return replace(now, is_shared=True, owner=None)
        return replace(now, is_shared=False, owner=body.faces[0] if body.faces else now.owner)


def _sources(body: Body, previous: list[Silhouette], *, is_alone: bool) -> list[Silhouette]:
    """The previous frame's silhouettes that the body covers, most first."""
    if is_alone and len(previous) == 1:
        return previous
    overlaps = [(cv2.countNonZero(body.mask & one.body.mask), one) for one in previous]
    ranked = sorted(overlaps, key=lambda pair: -pair[0])
    return [one for overlap, one in ranked if overlap > _COMPARABLE * min(body.area, one.body.area)]


def _on_grid(face: Region, picture: Picture, grid: np.ndarray) -> Box:
    """The middle of the face."""
    across, down = grid.shape[1] / picture.width, grid.shape[0] / picture.height
    half = face.width / 4
    x, y = int((face.x - half) * across), int((face.y - half) * down)
    return x, y, math.ceil(2 * half * across) + 1, math.ceil(2 * half * down) + 1
