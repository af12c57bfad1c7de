"""Settle a run's features and settings, from what was asked for and what the corpus remembers."""

import dataclasses
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from fx.extractors.extractor import Extractor, Need
from fx.extractors.faces.extractors import Faces
from fx.extractors.item import Job
from fx.extractors.media.rgbd_settings import RGBD, RgbdSettings
from fx.extractors.models.model import Model
from fx.extractors.registry import extractors
from fx.extractors.settings import build_settings
from fx.featurestore.catalog import Recipe
from fx.schemas.exceptions import FxError, UsageError
from fx.schemas.records import ITEMS
from fx.schemas.table import Table

EVERY_FRAME = "all"
_DECODER_VERSION = 1


@dataclass(frozen=True)
class Setup:
    """The features asked for and those that the corpus has, which a changed file needs again."""

    kinds: dict[str, type[Extractor]]
    settings: dict[str, Any]
    """By feature, and under `rgbd` those for reading."""
    fps: float | None
    wanted: frozenset[str]

    @property
    def rgbd(self) -> RgbdSettings:
        return self.settings[RGBD]

    def job(self, features: Iterable[str]) -> Job:
        kinds = {self.kinds[name]: self.settings[name] for name in self.kinds if name in features}
        return Job(kinds, self.settings.get(Faces.name) or Faces.Settings(), self.fps)

    def models(self, features: Iterable[str]) -> set[Model]:
        """Also those of the steps upstream."""
        return {
            model
            for feature in features
            for name in {feature, *self._upstream(feature)}
            for model in self._models(name)
        }

    def recipes(self, *, derived: bool = False) -> dict[Table, Recipe]:
        """Those of the tables that are extracted from the media, or those of the tables `derived` from them."""
        kinds = (kind for kind in self.kinds.values() if bool(kind.builds_on) == derived)
        recipes = {table: self._recipe(kind.name) for kind in kinds for table in kind.tables}
        return recipes if derived else {ITEMS: self._reading(), **recipes}

    def _models(self, feature: str) -> tuple[Model, ...]:
        return self.kinds[feature].models(self.settings[feature])

    def _upstream(self, feature: str) -> set[str]:
        return _upstream(self.kinds[feature], self.settings[feature])

    def _reading(self) -> Recipe:
        return {"group": RGBD, "version": _DECODER_VERSION, "settings": dataclasses.asdict(self.rgbd)}

    def _recipe(self, feature: str) -> Recipe:
        return {
            "feature": feature,
            "version": self.kinds[feature].version,
            "fps": self.fps,
            "settings": dataclasses.asdict(self.settings[feature]),
            "models": {model.name: model.sha256 for model in self._models(feature)},
            "upstream": {ITEMS.name: self._reading(), **{name: self._recipe(name) for name in self._upstream(feature)}},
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
    given = _by_feature(values, known)

    @cache
    def settings(name: str) -> Any:
        kind, recipe = (
            (RgbdSettings, remembered.get(ITEMS.name)) if name == RGBD else (known[name].Settings, before.get(name))
        )
        keys = {field.name for field in dataclasses.fields(kind)}
        kept = {key: value for key, value in (recipe or {}).get("settings", {}).items() if key in keys}
        return build_settings(name, kind, kept | given.get(name, {}))

    def with_upstream(names: set[str]) -> set[str]:
        return names.union(*(with_upstream(_upstream(known[name], settings(name))) for name in names))

    kinds = {name: kind for name, kind in known.items() if name in with_upstream(wanted | available)}
    if idle := sorted(given.keys() - {RGBD, *kinds}):
        raise UsageError(f"Settings of {idle[0]} have no effect without that feature. Add it to --features.")
    rate = next((recipe["fps"] for recipe in before.values()), None) if fps is None else _rate(fps)
    setup = Setup(kinds, {name: settings(name) for name in (RGBD, *kinds)}, rate, frozenset(with_upstream(wanted)))
    _check_orphans(setup, [recipe for name, recipe in before.items() if name not in known])
    return setup


def describe_change(old: Recipe, new: Recipe) -> str:
    """The first difference, in a user's words."""
    name = new.get("feature") or new["group"]
    if old.get("fps") != new.get("fps"):
        return f"--fps {old.get('fps') or EVERY_FRAME}, not {new.get('fps') or EVERY_FRAME}"
    for key, value in new.get("settings", {}).items():
        if (was := old.get("settings", {}).get(key, value)) != value:
            return f"{name}.{key}={was}, not {value}"
    for upstream, recipe in new.get("upstream", {}).items():
        if (was := old.get("upstream", {}).get(upstream, recipe)) != recipe:
            return describe_change(was, recipe)
    what = "model for" if old.get("models") != new.get("models") else "version of"
    return f"another {what} {new.get('feature', 'the decoder')}"


def _feature(name: str, known: Mapping[str, type[Extractor]]) -> str:
    for feature in known:
        if feature.lower() == name.strip().lower():
            return feature
    raise UsageError(f"There is no feature {name.strip()!r}. The features are {', '.join(known)}.")


def _by_feature(values: Mapping[str, Any], known: Mapping[str, type[Extractor]]) -> dict[str, dict[str, Any]]:
    given: dict[str, dict[str, Any]] = defaultdict(dict)
    for name, value in values.items():
        feature, dot, key = name.strip().partition(".")
        if not dot:
            raise UsageError(f"A setting is named FEATURE.KEY, as in faces.main, not {name!r}.")
        given[RGBD if feature.lower() == RGBD else _feature(feature, known)][key] = value
    return dict(given)


def _upstream(kind: type[Extractor], settings: Any) -> set[str]:
    """The features whose values this one's depend on."""
    return {*kind.builds_on, *[Faces.name] * (Need.FACES in kind.needs_with(settings))} - {kind.name}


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
    current = {recipe.get("feature", ITEMS.name): recipe for recipe in setup.recipes().values()}
    for recipe in orphans:
        if recipe["fps"] != setup.fps or any(current.get(name, old) != old for name, old in recipe["upstream"].items()):
            raise FxError(
                f"These settings would outdate the {recipe['feature']} rows, whose extractor is not installed.\n"
                "Install it again, or extract into another corpus."
            )
