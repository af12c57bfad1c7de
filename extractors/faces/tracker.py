"""Follow faces from frame to frame, and search for new ones once a window.

Every frame gets its own measurement. A face that a search finds is followed back through the window, so its rows
begin where it first shows, not where it was first looked for.
"""

from dataclasses import dataclass
from functools import partial

from fx.extractors.faces.appearance import describe, likeness
from fx.extractors.faces.changes import ChangeWatch
from fx.extractors.faces.finding import Face, FaceFinder, same_place
from fx.extractors.faces.people import Tracklet
from fx.extractors.media.picture import Region
from fx.extractors.window import Frame, Window

_PATIENCE_S = 0.4
"""How long a lost face is looked for where it was."""
_CLEARLY_BETTER = 5.0


@dataclass
class _Lead:
    """Where and when a tracklet's face was last seen."""

    box: Region
    t: float
    is_lost: bool = False


class Tracker:
    def __init__(self, finder: FaceFinder) -> None:
        self._finder = finder
        self._leads: dict[int, _Lead] = {}
        self._changes = ChangeWatch()
        self.shots = 0
        self.tracklets: list[Tracklet] = []

    @property
    def is_idle(self) -> bool:
        return not self._leads

    @property
    def searches_every_frame(self) -> bool:
        return self._finder.searches_every_frame

    def restart(self) -> None:
        self._leads, self._changes = {}, ChangeWatch()

    def annotate(self, window: Window) -> None:
        """Fill in the sampled frames' faces."""
        self.shots += window.frames[0].starts_shot
        frames = window.sampled
        if not frames:
            return
        followed = set(self._leads)
        for frame in frames:
            self._follow(self._leads, frame)
        last = frames[-1]
        if followed - last.faces.keys():
            # Someone was lost, perhaps without moving, so everything is searched again.
            self._changes = ChangeWatch()
        newcomers = {tracklet: _Lead(last.faces[tracklet].box, last.t) for tracklet in self._search(last)}
        for frame in reversed(frames[:-1]):
            self._follow(newcomers, frame)
        self._leads = {tracklet: _Lead(face.box, last.t) for tracklet, face in last.faces.items()}
        self._record(frames)

    def _follow(self, leads: dict[int, _Lead], frame: Frame) -> None:
        if not leads:
            return
        in_view = [lead.box for lead in leads.values() if not lead.is_lost]
        followed = iter(self._finder.follow(frame.picture, in_view))
        for tracklet, lead in list(leads.items()):
            # From a stale box the mesh alone would settle on anything, so a lost face needs the detector.
            face = self._finder.recover(frame.picture, lead.box) if lead.is_lost else next(followed)
            if face is not None:
                self._claim(leads, frame, tracklet, face)
            elif abs(frame.t - lead.t) > _PATIENCE_S:
                del leads[tracklet]
        for tracklet, lead in leads.items():
            face = frame.faces.get(tracklet)
            leads[tracklet] = _Lead(face.box, frame.t) if face else _Lead(lead.box, lead.t, is_lost=True)

    def _claim(self, leads: dict[int, _Lead], frame: Frame, tracklet: int, face: Face) -> None:
        """Give the face to the tracklet. Where two arrive at one face, as when heads cross, one of them ends."""
        rival = _holder(frame, face)
        if rival is not None:
            if rival not in leads or self._fit(leads, frame, rival, face) >= self._fit(leads, frame, tracklet, face):
                del leads[tracklet]
                return
            del leads[rival], frame.faces[rival]
        frame.faces[tracklet] = face

    def _fit(self, leads: dict[int, _Lead], frame: Frame, tracklet: int, face: Face) -> tuple[bool, float]:
        return not leads[tracklet].is_lost, likeness(self.tracklets[tracklet].looks, describe(frame.picture, face.box))

    def _search(self, frame: Frame) -> list[int]:
        """Check the followed faces against the detector, and start a tracklet for each new one."""
        for tracklet, face in list(frame.faces.items()):
            # The mesh alone can cling to the back of a head, or to what was behind it.
            if not face.is_sure and self._finder.recover(frame.picture, face.box) is None:
                del frame.faces[tracklet]
        started = []
        known = [face.box for face in frame.faces.values()]
        for face in self._finder.search(frame.picture, known, partial(self._changes.choose, frame.picture, known)):
            holder = _holder(frame, face)
            if holder is None:
                started.append(len(self.tracklets))
                frame.faces[started[-1]] = face
                self.tracklets.append(Tracklet(self.shots, describe(frame.picture, face.box)))
            elif face.strength > frame.faces[holder].strength + _CLEARLY_BETTER:
                frame.faces[holder] = face
        return started

    def _record(self, frames: list[Frame]) -> None:
        for frame in frames:
            for tracklet, face in frame.faces.items():
                self.tracklets[tracklet].see(frame.t, face.box, frame.picture.whole)
        last = frames[-1]
        for tracklet, face in last.faces.items():
            if self.tracklets[tracklet].frames > 1:
                self.tracklets[tracklet].looks += describe(last.picture, face.box)


def _holder(frame: Frame, face: Face) -> int | None:
    return next((tracklet for tracklet, held in frame.faces.items() if same_place(held.box, face.box)), None)
