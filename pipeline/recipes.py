"""Settle a run's features and settings, from what was asked for and what the corpus remembers."""

import dataclasses
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from fx.extractors.extractor import Extractor
from fx.extractors.faces.extractors import Faces
from fx.extractors.item import Job
from fx.extractors.models.model import Model
from fx.extractors.registry import extractors
from fx.extractors.settings import build_settings
from fx.schemas.exceptions import FxError, UsageError
from fx.schemas.records import ITEMS
from fx.schemas.table import Table

Recipe = dict[str, Any]
"""All that a table's values depend on. The device is not part of it."""

EVERY_FRAME = "all"
_DECODER_VERSION = 1


@dataclass(frozen=True)
class Setup:
    """The features asked for and those that the corpus has, which a changed file needs again."""

    kinds: dict[str, type[Extractor]]
    settings: dict[str, Any]
    fps: float | None
    wanted: frozenset[str]

    def job(self, features: Iterable[str]) -> Job:
        faces = self.settings.get(Faces.name) or Faces.Settings()
        return Job({self.kinds[name]: self.settings[name] for name in self.kinds if name in features}, faces, self.fps)

    def models(self, features: Iterable[str]) -> set[Model]:
        """Also those of the steps upstream."""
        return {model for name in _with_upstream(features, self.kinds) for model in self._own_models(name)}

    def recipes(self) -> dict[Table, Recipe]:
        recipes = {table: self._recipe(name) for name, kind in self.kinds.items() for table in kind.tables}
        return {ITEMS: {"version": _DECODER_VERSION}, **recipes}

    def _own_models(self, feature: str) -> tuple[Model, ...]:
        return self.kinds[feature].models(self.settings[feature])

    def _recipe(self, feature: str) -> Recipe:
        return {
            "feature": feature,
            "version": self.kinds[feature].version,
            "fps": self.fps,
            "settings": dataclasses.asdict(self.settings[feature]),
            "models": {model.name: model.sha256 for model in self._own_models(feature)},
            "upstream": {name: self._recipe(name) for name in _with_upstream([feature], self.kinds) - {feature}},
        }


def settle(
    remembered: Mapping[str, Recipe],
    features: str | Iterable[str] | None,
    fps: float | str | None,
    values: Mapping[str, Any],
) -> Setup:
    """Without `features`, those that the corpus has, or else the defaults. `values` are by `feature.key`."""
    known = extractors()
    before = {recipe["feature"]: recipe for recipe in remembered.values() if "feature" in recipe}
    available = before.keys() & known.keys()
    if features is None:
        wanted = available or {name for name, kind in known.items() if kind.is_default}
    else:
        names = features.split(",") if isinstance(features, str) else features
        wanted = {_feature(name, known) for name in names if name.strip()}
        if not wanted:
            raise UsageError(f"Name at least one feature of {', '.join(known)}.")
    wanted = _with_upstream(wanted, known)
    kinds = {name: kind for name, kind in known.items() if name in wanted | available}

    given: dict[str, dict[str, Any]] = defaultdict(dict)
    for name, value in values.items():
        feature, dot, key = name.strip().partition(".")
        if not dot:
            raise UsageError(f"A setting is named FEATURE.KEY, as in faces.main, not {name!r}.")
        if (feature := _feature(feature, known)) not in kinds:
            raise UsageError(
                f"{name} has no effect, because {feature} is not among the features. Add it to --features."
            )
        given[feature][key] = value
    settings = {}
    for name, kind in kinds.items():
        keys = {field.name for field in dataclasses.fields(kind.Settings)}
        kept = {key: value for key, value in before.get(name, {}).get("settings", {}).items() if key in keys}
        settings[name] = build_settings(name, kind.Settings, kept | given[name])
    rate = next((recipe["fps"] for recipe in before.values()), None) if fps is None else _rate(fps)
    setup = Setup(kinds, settings, rate, frozenset(wanted))
    _check_orphans(setup, [recipe for name, recipe in before.items() if name not in known])
    return setup


def describe_change(old: Recipe, new: Recipe) -> str:
    """The first difference, in a user's words."""
    name = new.get("feature", "the decoder")
    if old.get("fps") != new.get("fps"):
        return f"--fps {old.get('fps') or EVERY_FRAME}, not {new.get('fps') or EVERY_FRAME}"
    for key, value in new.get("settings", {}).items():
        if (was := old.get("settings", {}).get(key, value)) != value:
            return f"{name}.{key}={was}, not {value}"
    for upstream, recipe in new.get("upstream", {}).items():
        if (was := old.get("upstream", {}).get(upstream, recipe)) != recipe:
            return describe_change(was, recipe)
    return f"another {'model for' if old.get('models') != new.get('models') else 'version of'} {name}"


def _feature(name: str, known: Mapping[str, type[Extractor]]) -> str:
    for feature in known:
        if feature.lower() == name.strip().lower():
            return feature
    raise UsageError(f"There is no feature {name.strip()!r}. The features are {', '.join(known)}.")


def _with_upstream(features: Iterable[str], kinds: Mapping[str, type[Extractor]]) -> set[str]:
    """Every shared step hangs on the faces' tracks."""
    features = set(features)
    return features | {Faces.name} if any(kinds[name].needs for name in features) else features


def _rate(fps: float | str) -> float | None:
    if str(fps).strip().lower() == EVERY_FRAME:
        return None
    try:
        if 0 < float(fps) < math.inf:
            return float(fps)
    except ValueError:
        pass
    raise UsageError(f"--fps takes a number above 0, or `{EVERY_FRAME}`, not {fps!r}.")


def _check_orphans(setup: Setup, orphans: list[Recipe]) -> None:
    """A table whose extractor is gone cannot be redone, so what it hangs on must stay."""
    current = {recipe.get("feature"): recipe for recipe in setup.recipes().values()}
    for recipe in orphans:
        if recipe["fps"] != setup.fps or any(current.get(name, old) != old for name, old in recipe["upstream"].items()):
            raise FxError(
                f"These settings would outdate the {recipe['feature']} rows, whose extractor is not installed.\n"
                "Install it again, or extract into another corpus."
            )
