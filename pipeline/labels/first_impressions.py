"""The annotation files of ChaLearn First Impressions, in its editions of 2016 and 2017."""

import math
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from fx.pipeline.labels.columns import Column, Value, named
from fx.pipeline.labels.pickles import read_pickle
from fx.pipeline.labels.values import SPLITS, Gathered, Values
from fx.schemas.exceptions import UsageError

_CLIP = re.compile(r"(?P<clip>[\w-]+\.\d{3})\.\w+")
_FILE = re.compile(
    r"(annotation|transcription)_(train|training|val|validation|test)\.pkl"
    r"|(train|training|val|validation|test)_gt\.csv|eth_gender_annotations?(_\w+)?\.csv",
    re.IGNORECASE,
)
# The column called neuroticism is scored the other way round, and the 2016 files misspell it.
_TRAITS = {
    **{name: name for name in ("openness", "conscientiousness", "extraversion", "agreeableness")},
    **dict.fromkeys(("neuroticism", "neurotisicm"), "emotional_stability"),
    "interview": "interview",
}
_CODES = {
    "ethnicity": {"1": "Asian", "2": "Caucasian", "3": "African-American"},
    "gender": {"1": "male", "2": "female"},
}
_ORDER = ("split", *dict.fromkeys(_TRAITS.values()), "neuroticism", *_CODES, "transcript")


def clip_of(path: str) -> str | None:
    """The name without its suffix, so that a clip's sound or a frame of it counts as the clip."""
    match = _CLIP.fullmatch(path.rpartition("/")[2])
    return match["clip"] if match else None


def find_annotation_files(folder: Path) -> list[Path]:
    """At any depth. Copies that macOS adds to archives start with a dot, and so do not count."""
    return sorted(Path(here, name) for here, _, names in os.walk(folder) for name in names if _FILE.fullmatch(name))


def is_annotation_table(columns: Sequence[Column]) -> bool:
    """Whether the table is one of the corpus's own, with nothing added."""
    titles = {column.title.casefold() for column in columns}
    if titles == {"videoname", "youtubeid", *_CODES}:
        return all(set(named(columns, name).distinct) <= codes.keys() for name, codes in _CODES.items())
    return {"videoname", "valueextraversion"} <= titles <= {"videoname", *(f"value{name}" for name in _TRAITS)}


def gather_annotations(gathered: Gathered, files: Mapping[Path, Sequence[Column]], items: Iterable[str]) -> list[str]:
    """`files` has the columns of those that are tables. Returns the annotated clips that are not among the items."""
    by_clip: Values = {name: {} for name in _ORDER}
    # The pickles are the later edition, and so come last.
    for path in sorted(files, key=lambda path: not files[path]):
        for name, values in (_read_table(path, files[path]) if files[path] else _read_pickle(path)).items():
            by_clip[name].update((clip_of(clip) or clip, value) for clip, value in values.items())
    stability = by_clip["emotional_stability"]
    by_clip["neuroticism"] = {clip: 1 - value for clip, value in stability.items() if isinstance(value, float)}
    clips = {item: clip for item in items if (clip := clip_of(item))}
    annotated = {clip for values in by_clip.values() for clip in values}
    gather_subjects(gathered, (item for item, clip in clips.items() if clip in annotated))
    for name, values in by_clip.items():
        gathered.named(name).update(
            (item, values[clip]) for item, clip in clips.items() if values.get(clip) is not None
        )
    return sorted(annotated - set(clips.values()))


def gather_subjects(gathered: Gathered, items: Iterable[str]) -> None:
    """The YouTube video that each clip was cut from."""
    gathered.named("subject").update((item, clip.rpartition(".")[0]) for item in items if (clip := clip_of(item)))


def _read_pickle(path: Path) -> Values:
    content = read_pickle(path)
    if isinstance(content, dict) and all(isinstance(key, str) for key in content):
        if all(clip_of(clip) and isinstance(text, str) for clip, text in content.items()):
            texts = {clip: text.encode(errors="replace").decode().strip() for clip, text in content.items()}
            return {"transcript": {clip: text for clip, text in texts.items() if text}}
        if content.keys() <= _TRAITS.keys() and all(isinstance(scores, dict) for scores in content.values()):
            return _scores(path, content)
    raise UsageError(f"{path} holds neither the traits nor the transcripts of First Impressions.")


def _read_table(path: Path, columns: Sequence[Column]) -> Values:
    clips = [clip or "" for clip in named(columns, "VideoName").texts]
    values: dict[str, dict] = defaultdict(dict)
    for column in columns:
        if codes := _CODES.get(name := column.title.casefold()):
            values[name] = {clip: codes[code] for clip, code in zip(clips, column.texts, strict=True) if code}
        elif name.startswith("value"):
            values[name.removeprefix("value")] = dict(zip(clips, column.numbers(), strict=True))
    return values if "gender" in values else _scores(path, values)


def _scores(path: Path, traits: Mapping[str, Mapping[object, object]]) -> Values:
    """With the split, which the file's name gives."""
    values: Values = defaultdict(dict)
    for trait, scores in traits.items():
        own = values[_TRAITS[trait]]
        for clip, score in scores.items():
            if isinstance(score, float) and math.isnan(score):
                continue
            if not (isinstance(clip, str) and isinstance(score, int | float) and 0 <= score <= 1):
                raise UsageError(f"{path}: the {trait} of a clip is not a number from 0 to 1. Download the file again.")
            own[clip] = float(score)
    split: Value = next((SPLITS[word] for word in re.findall("[a-z]+", path.stem.lower()) if word in SPLITS), None)
    return {**values, "split": {clip: split for scores in values.values() for clip in scores}}
