"""What is known of the person in each item, from the labels or from networks."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from fx.analysis.cohort import Cohort, is_known
from fx.analysis.features import load_features
from fx.analysis.fusion.measures import Measures, histogram_sql, usual_name, whole_span
from fx.featurestore import Store
from fx.featurestore.sql import quoted
from fx.schemas.exceptions import FxError, UsageError
from fx.schemas.predictions import EMOTION_CLASSES, EMOTIONS
from fx.schemas.summary import BINS

AGE, ATTRACTIVENESS = "age", "attractiveness"
_BAND_STARTS, _BANDS = (19, 25, 33, 46, 61), ("under 19", "19-24", "25-32", "33-45", "46-60", "over 60")
_MOST_GROUPS = 40


class Absent(FxError):
    """The corpus does not have this attribute."""


@dataclass(frozen=True)
class Grouping:
    name: str
    groups: list[str]
    places: np.ndarray
    """Of each item's group; -1 where it is not known."""


@dataclass(frozen=True)
class Profile:
    """Numbers for each item, by name, with NaN where they are not known."""

    name: str
    values: dict[str, np.ndarray]
    frames: np.ndarray | None = None
    """Of how many frames the values are shares, if they are."""


class People:
    """A word is a label if there is one, and else a network's output. `summary.WORD` is always the latter."""

    def __init__(self, store: Store, corpora: Sequence[str], cohort: Cohort) -> None:
        self._store, self._corpora, self._cohort = store, corpora, cohort
        self._measures = Measures(store, corpora[0])

    def label(self, word: str) -> str | None:
        source, dot, name = word.partition(".")
        names = [label for label, values in self._cohort.labels.items() if is_known(values).any()]
        wanted = (name if dot and source.casefold() == "labels" else word).casefold()
        exact = [label for label in names if label.casefold() == wanted]
        return next(iter(exact or [label for label in names if usual_name(label) == usual_name(wanted)]), None)

    def attribute(self, word: str) -> tuple[str, np.ndarray]:
        """Its name, and floats with NaN or objects with None."""
        if label := self.label(word):
            return label, self._cohort.labels[label]
        name = _bare(word)
        if name == EMOTIONS.name:
            raise UsageError("Emotions are shares of frames and not groups, so they cannot be crossed with +.")
        if not (one := self._measures.attribute(name)):
            raise self._absent(name)
        names, values = self._load(f"summary.{one.field.name}")
        if one.field.type != "string":
            return f"apparent {name}", values[:, 0]
        classes = np.array([name.partition("=")[2] for name in names], object)
        return f"apparent {name}", np.where(np.isnan(values[:, 0]), np.array(None), classes[values.argmax(axis=1)])

    def grouping(self, word: str) -> Grouping:
        """`a+b` crosses two."""
        if "+" in word and not self.label(word):
            return _crossed([self.grouping(part.strip()) for part in word.split("+")])
        name, values = self.attribute(word)
        known, places = is_known(values), np.full(len(values), -1)
        if _bare(word) == AGE and values.dtype != object:
            places[known] = np.digitize(values[known], _BAND_STARTS)
            return Grouping(name, list(_BANDS), places)
        groups, places[known] = np.unique(values[known], return_inverse=True)
        if len(groups) > _MOST_GROUPS:
            raise UsageError(f"{name} has {len(groups):,} different values, too many for groups. Import it as classes.")
        return Grouping(name, [group if isinstance(group, str) else f"{group:.15g}" for group in groups], places)

    def profile(self, word: str, confidence: float) -> Profile | None:
        """None for a word that names groups."""
        if _bare(word) == EMOTIONS.name and not self.label(word):
            return self._emotions(confidence)
        return self._attractiveness(word) if _bare(word) == ATTRACTIVENESS else None

    def _emotions(self, confidence: float) -> Profile:
        if EMOTIONS.name not in self._measures.schemas:
            raise self._absent(EMOTIONS.name)
        counts = ", ".join(f"count_if({name} >= {confidence:.9g}::float)::int as {name}" for name in EMOTION_CLASSES)
        rows = f"({self._measures.rows(EMOTIONS.name)}) where {EMOTION_CLASSES[0]} is not null"
        frames, *confident = self._load(f"select item, count(*) as frames, {counts} from {rows} group by item")[1].T
        return Profile(EMOTIONS.name, dict(zip(EMOTION_CLASSES, confident / frames, strict=True)), frames)

    def _attractiveness(self, word: str) -> Profile | None:
        if label := self.label(word):
            values = self._cohort.labels[label]
            if values.dtype == object:
                return None
            span = whole_span(np.nanmin(values), np.nanmax(values))
            name, column, rows = label, quoted(label), "labels"
        elif one := self._measures.attribute(ATTRACTIVENESS):
            if one.field.type == "string":
                return None
            span, rows = self._measures.span(one), f"({self._measures.rows(one.table)})"
            name, column = f"apparent {ATTRACTIVENESS}", quoted(one.measure.source)
        else:
            raise self._absent(ATTRACTIVENESS)
        values = self._load(f"select item, {column} as level, {histogram_sql(column, span)} as bins from {rows}")[1]
        edges = np.linspace(*span, BINS + 1)
        bins = [f"{edges[at]:.3g} to {edges[at + 1]:.3g}" for at in range(BINS)]
        return Profile(name, dict(zip(("mean", *bins), values.T, strict=True)))

    def _load(self, spec: str) -> tuple[list[str], np.ndarray]:
        features, keys = load_features(self._store, self._corpora, [spec]), self._cohort.keys
        values, has = np.full((len(keys), len(features.names)), np.nan), features.has(keys)
        values[has] = features.of(keys[has])
        return features.names, values

    def _absent(self, name: str) -> Absent:
        feature = {EMOTIONS.name: EMOTIONS.name, AGE: "attributes", "gender": "attributes"}.get(name)
        other = f"run `fx extract --corpus {self._corpora[0]} --features {feature}`"
        advice = f"Import it as a label, or {other if feature else 'add your own network with `fx models add`'}."
        return Absent(f"Corpus {self._corpora[0]!r} has no {name}. {advice}")


def _bare(word: str) -> str:
    return usual_name(word.casefold().removeprefix("summary.").removeprefix("labels."))


def _crossed(parts: Sequence[Grouping]) -> Grouping:
    places = np.stack([part.places for part in parts])
    joint = np.ravel_multi_index(tuple(places), [len(part.groups) for part in parts], mode="clip")
    groups = [", ".join(names) for names in product(*(part.groups for part in parts))]
    name = " + ".join(part.name for part in parts)
    name = name.replace("+ apparent ", "+ ") if all(part.name.startswith("apparent ") for part in parts) else name
    return Grouping(name, groups, np.where((places >= 0).all(axis=0), joint, -1))
