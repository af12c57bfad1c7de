"""Join an item's tracklets into one track a person, and name the main person."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from fx.extractors.faces.appearance import likeness
from fx.extractors.media.picture import Region

MainRule = Literal["prominent", "longest", "largest", "first", "left", "right", "centre"]

# The likeness that joins a tracklet to a track: in the place where it was just seen, there but across a cut, anywhere.
_SAME_PLACE, _ACROSS_CUT, _ANYWHERE = 0.6, 0.8, 0.85
_PLACE_FADES_S = 8.0
"""After this long, someone else may have taken the place."""
_PLACE_BONUS = 0.15
_RECENT_TRACKS = 200
"""Only this many tracks can be resumed, so that a crowd scene does not take quadratic time."""
_PASSER_BY = 0.25
"""Rules about place, size and order pass over anyone seen for less than this share of the longest track."""


@dataclass
class Tracklet:
    """An unbroken run of one face. Its measures are sums over its frames."""

    shot: int
    looks: np.ndarray
    first: tuple[float, Region] = field(init=False)
    last: tuple[float, Region] = field(init=False)
    frames: int = 0
    area: float = 0.0
    across: float = 0.0
    off_centre: float = 0.0

    def see(self, t: float, box: Region, picture: Region) -> None:
        if not self.frames:
            self.first = (t, box)
        self.last = (t, box)
        self.frames += 1
        self.area += box.width**2
        self.across += box.x
        self.off_centre += math.hypot(box.x - picture.x, box.y - picture.y)


@dataclass(eq=False)
class _Track:
    parts: list[Tracklet]
    looks: np.ndarray

    @property
    def frames(self) -> int:
        return sum(part.frames for part in self.parts)

    def mean(self, measure: Callable[[Tracklet], float]) -> float:
        return sum(map(measure, self.parts)) / self.frames


_RANKINGS: dict[MainRule, Callable[[_Track], float]] = {
    "prominent": lambda track: sum(part.area for part in track.parts),
    "longest": lambda track: track.frames,
    "largest": lambda track: track.mean(lambda part: part.area),
    "first": lambda track: -track.parts[0].first[0],
    "left": lambda track: -track.mean(lambda part: part.across),
    "right": lambda track: track.mean(lambda part: part.across),
    "centre": lambda track: -track.mean(lambda part: part.off_centre),
}


@dataclass(frozen=True)
class People:
    track_of: np.ndarray
    """Each tracklet's track."""
    main: int | None
    """The main person's track; None in an item without faces."""


def identify(tracklets: Sequence[Tracklet], rule: MainRule) -> People:
    """Tracks are numbered as they appear, and from left to right among those that appear together."""
    tracks: list[_Track] = []
    recent: dict[int, None] = {}
    track_of = np.zeros(len(tracklets), np.int32)
    order = sorted(range(len(tracklets)), key=lambda index: (tracklets[index].first[0], tracklets[index].first[1].x))
    for _, together in itertools.groupby(order, key=lambda index: tracklets[index].first[0]):
        starting = {index: tracklets[index] for index in together}
        matches = _match(
            starting, {number: tracks[number] for number in itertools.islice(reversed(recent), _RECENT_TRACKS)}
        )
        for index, tracklet in starting.items():
            track_of[index] = number = matches.get(index, len(tracks))
            if number == len(tracks):
                tracks.append(_Track([], np.zeros_like(tracklet.looks)))
            tracks[number].parts.append(tracklet)
            tracks[number].looks += tracklet.looks
            recent[number] = recent.pop(number, None)
    return People(track_of, _main(tracks, rule))


def _match(starting: dict[int, Tracklet], tracks: dict[int, _Track]) -> dict[int, int]:
    """The track that each tracklet resumes, best pairs first."""
    pairs = [(_affinity(tracks[number], starting[index]), index, number) for index in starting for number in tracks]
    matches: dict[int, int] = {}
    for affinity, index, number in sorted(pairs, key=lambda pair: -pair[0]):
        if affinity and index not in matches and number not in matches.values():
            matches[index] = number
    return matches


def _affinity(track: _Track, tracklet: Tracklet) -> float:
    """0 if they cannot be one person."""
    before = track.parts[-1]
    (ended, there), (began, here) = before.last, tracklet.first
    if began <= ended:
        return 0.0
    alike = max(likeness(track.looks, tracklet.looks), likeness(before.looks, tracklet.looks))
    gap, shift = began - ended, math.hypot(here.x - there.x, here.y - there.y) / there.width
    if gap <= _PLACE_FADES_S and shift < min(1 + gap, 3) and 0.6 < here.width / there.width < 1.7:
        needed = _SAME_PLACE if before.shot == tracklet.shot else _ACROSS_CUT
        needed += (_ANYWHERE - needed) * gap / _PLACE_FADES_S
        return alike + _PLACE_BONUS / (1 + shift) if alike >= needed else 0.0
    return alike if alike >= _ANYWHERE else 0.0


def _main(tracks: list[_Track], rule: MainRule) -> int | None:
    if not tracks:
        return None
    least = 0 if rule == "prominent" else _PASSER_BY * max(track.frames for track in tracks)
    candidates = [number for number, track in enumerate(tracks) if track.frames >= least]
    return max(candidates, key=lambda number: (_RANKINGS[rule](tracks[number]), _RANKINGS["prominent"](tracks[number])))
