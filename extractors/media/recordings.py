"""Recognise RGB-D recordings among a corpus's files, and pair their colour, depth and mask frames."""

import bisect
import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path, PurePosixPath

from fx.extractors.media.kinds import IMAGE_SUFFIXES, VIDEO_SUFFIXES
from fx.extractors.media.source import MediaError

COLOUR, DEPTH, MASK = "colour", "depth", "mask"
_ROLES = {"rgb": COLOUR, "color": COLOUR, "colour": COLOUR, "depth": DEPTH, "mask": MASK}
_ROLE_WORD = re.compile(rf"(?<![a-z])({'|'.join(_ROLES)})s?(?![a-z])")
LIST_NAMES = frozenset(f"{word}.txt" for word in _ROLES)
_EPOCH_SECONDS = re.compile(r"\d{9,10}\.\d+")

_Files = dict[str, list[str]]
"""A recording's files, by role."""


@dataclass(frozen=True)
class FrameFiles:
    position: float
    """Seconds if the recording is timed, or else frames."""
    colour: str | None
    depth: str | None
    mask: str | None


@dataclass(frozen=True)
class Recording:
    """Paths are relative to the corpus's folder."""

    members: tuple[str, ...]
    videos: tuple[str, str] | None = None
    """Colour and depth, if they are videos."""
    frames: tuple[FrameFiles, ...] = ()
    is_timed: bool = False
    problem: str | None = None
    """Why the files do not fit together. They are still one item, so that none is taken for a photograph."""


def find_recordings(root: Path, names: Collection[str]) -> dict[str, Recording]:
    """By item: the recording's folder, or its colour video. `names` are media files and timestamp lists."""
    if not any("depth" in name.lower() for name in names):
        return {}
    folders = defaultdict(list)
    for name in sorted(names):
        folders[PurePosixPath(name).parent].append(name)
    found: dict[str, Recording] = {}
    taken: set[str] = set()
    subfolders = _role_folders(folders)
    for candidates in (
        _listed(root, names, folders, subfolders),
        _in_subfolders(root, subfolders),
        _side_by_side(root, folders),
    ):
        for item, recording in candidates:
            if item not in found and taken.isdisjoint(recording.members):
                found[item] = recording
                taken.update(recording.members)
    return found


def _listed(
    root: Path,
    present: Collection[str],
    folders: Mapping[PurePosixPath, list[str]],
    subfolders: Mapping[PurePosixPath, _Files],
) -> Iterator[tuple[str, Recording]]:
    """TUM's form: rgb.txt and depth.txt, with a timestamp and a path on each line."""
    for folder, names in folders.items():
        lists = {_role(name): name for name in names if PurePosixPath(name).name.lower() in LIST_NAMES}
        if DEPTH not in lists:
            continue
        members = {*lists.values(), *(name for its in subfolders.get(folder, {}).values() for name in its)}
        try:
            streams = {role: _read_list(root, name, present) for role, name in lists.items() if role}
        except MediaError as error:
            if len(members) > len(lists):
                yield folder.as_posix(), Recording(tuple(sorted(members)), problem=str(error))
            continue
        members.update(name for stream in streams.values() for name in stream.values())
        yield folder.as_posix(), Recording(tuple(sorted(members)), frames=_paired(streams, True), is_timed=True)


def _read_list(root: Path, name: str, present: Collection[str]) -> dict[float, str]:
    stream, title = {}, PurePosixPath(name).name
    try:
        lines = (root / name).read_text(encoding="utf-8-sig", errors="replace").splitlines()
    except OSError as error:
        raise MediaError(f"{title} cannot be read: {error.strerror}") from None
    for number, line in enumerate(map(str.strip, lines), 1):
        if line and not line.startswith("#"):
            if not (entry := re.fullmatch(r"(\d+(?:\.\d*)?)[\s,;]+(.+)", line)):
                raise MediaError(f"line {number} of {title} is not a timestamp and a path")
            file = (PurePosixPath(name).parent / entry[2].replace("\\", "/")).as_posix()
            if file not in present:
                raise MediaError(f"line {number} of {title} names {entry[2]}, which is not in the recording's folder")
            stream[float(entry[1])] = file
    if not stream:
        raise MediaError(f"{title} lists no frame")
    return stream


def _in_subfolders(root: Path, subfolders: Mapping[PurePosixPath, _Files]) -> Iterator[tuple[str, Recording]]:
    for parent, files in subfolders.items():
        # Alone, a folder of ordinary photographs may be named depth too.
        if DEPTH in files and (COLOUR in files or _is_deep(root / files[DEPTH][0])):
            yield parent.as_posix(), _sequence(files)


def _role_folders(folders: Mapping[PurePosixPath, list[str]]) -> dict[PurePosixPath, _Files]:
    """The images in folders named for a role, by the folder above."""
    found: dict[PurePosixPath, _Files] = defaultdict(dict)
    for folder, names in folders.items():
        if (word := _ROLE_WORD.fullmatch(folder.name.lower())) and (images := _with_suffix(names, IMAGE_SUFFIXES)):
            found[folder.parent][_ROLES[word[1]]] = images
    return dict(found)


def _side_by_side(root: Path, folders: Mapping[PurePosixPath, list[str]]) -> Iterator[tuple[str, Recording]]:
    """Names that differ in a word: walk.mp4 and walk_depth.mkv, or color7.png and depth7.png."""
    for folder, names in folders.items():
        for files in _alike(_with_suffix(names, VIDEO_SUFFIXES), numbered=False):
            if len(files[COLOUR]) == len(files[DEPTH]) == 1:
                pair = (files[COLOUR][0], files[DEPTH][0])
                yield pair[0], Recording(pair, videos=pair)
        sequences = _alike(_with_suffix(names, IMAGE_SUFFIXES), numbered=True)
        sequences = [files for files in sequences if _is_deep(root / files[DEPTH][0])]
        for files in sequences:
            yield folder.as_posix() if len(sequences) == 1 else (files[COLOUR] or files[DEPTH])[0], _sequence(files)


def _alike(names: Sequence[str], *, numbered: bool) -> list[_Files]:
    groups: dict[str, _Files] = defaultdict(lambda: defaultdict(list))
    if any(_role(name) == DEPTH for name in names):
        for name in names:
            rest = re.sub(r"[\W_]+", "", _ROLE_WORD.sub("", PurePosixPath(name).stem.lower()))
            groups[re.sub(r"\d+", "#", rest) if numbered else rest][_role(name) or COLOUR].append(name)
    return [files for files in groups.values() if files[DEPTH]]


def _sequence(files: _Files) -> Recording:
    files = {role: names for role, names in files.items() if names}
    members = tuple(sorted(name for names in files.values() for name in names))
    is_timed = all(_EPOCH_SECONDS.search(PurePosixPath(name).stem) for name in members)
    streams = {role: _numbered(names, is_timed) for role, names in files.items()}
    lead = streams.get(COLOUR) or streams[DEPTH]
    for role, stream in streams.items():
        if is_timed or stream is lead:
            continue
        if len(stream) == len(lead):
            # Whatever the numbers are: one stream may count from 0, and another from 1.
            streams[role] = dict(zip(lead, stream.values(), strict=True))
        elif len(stream.keys() & lead.keys()) < min(len(stream), len(lead)) / 2:
            problem = f"its {len(stream)} {role} images cannot be matched to its {len(lead)} others by their numbers"
            return Recording(members, problem=problem)
    return Recording(members, frames=_paired(streams, is_timed), is_timed=is_timed)


def _numbered(names: Sequence[str], is_timed: bool) -> dict[float, str]:
    """In order, by the last number in each name; by rank where that does not tell them apart."""
    pattern = _EPOCH_SECONDS if is_timed else re.compile(r"\d+")
    numbers = {name: [float(text) for text in pattern.findall(PurePosixPath(name).stem)] for name in names}
    ordered = sorted(names, key=lambda name: (numbers[name], name))
    keys = [(numbers[name] or [0.0])[-1] for name in ordered]
    if any(later <= earlier for earlier, later in pairwise(keys)):
        keys = [float(rank) for rank in range(len(names))]
    return dict(zip(keys, ordered, strict=True))


def _paired(streams: Mapping[str, Mapping[float, str]], is_timed: bool) -> tuple[FrameFiles, ...]:
    """A frame for each colour image, or else each depth image, with the others that lie within half a step of it."""
    keys = {role: sorted(stream) for role, stream in streams.items()}
    lead = keys.get(COLOUR) or keys[DEPTH]
    steps = sorted(later - earlier for earlier, later in pairwise(lead))
    step = steps[len(steps) // 2] if steps else math.inf

    def nearest(role: str, key: float) -> str | None:
        its = keys.get(role, [])
        at = bisect.bisect(its, key)
        best = min(its[max(0, at - 1) : at + 1], key=lambda other: abs(other - key), default=None)
        return streams[role][best] if best is not None and abs(best - key) <= 0.6 * step else None

    return tuple(
        FrameFiles((key - lead[0]) / (1 if is_timed else step), *(nearest(role, key) for role in (COLOUR, DEPTH, MASK)))
        for key in lead
    )


def _role(name: str) -> str | None:
    words = _ROLE_WORD.findall(PurePosixPath(name).stem.lower())
    return _ROLES[words[-1]] if words else None


def _with_suffix(names: Sequence[str], suffixes: Collection[str]) -> list[str]:
    return [name for name in names if PurePosixPath(name).suffix.lower() in suffixes]


def _is_deep(path: Path) -> bool:
    from fx.extractors.media.still import is_depth_map

    return is_depth_map(path)
