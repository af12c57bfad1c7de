"""What to learn from what, and how to test it: the options of `fx train`."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from fx.analysis.features import split_specs
from fx.analysis.learning.selection import HALF, Selection
from fx.analysis.learning.settings import SETTINGS
from fx.schemas.exceptions import UsageError

FUSION = "fusion"
MODELS = (*SETTINGS, FUSION)
Names = str | Iterable[str]
"""A list, or text with commas."""


@dataclass(frozen=True)
class Request:
    corpora: list[str]
    targets: list[str]
    features: list[str]
    model: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    cv: str | None = None
    folds: int | None = None
    repeats: int | None = None
    test_share: float | None = None
    subject: str | None = None
    where: str | None = None
    pca: float | str | None = None
    select: float | str | None = None
    bands: Sequence[float | str] = ()
    separate: bool = False
    classify: bool = False
    median_split: bool = False
    levels: int | None = None
    permutations: int = 0
    seed: int = 0

    def __post_init__(self) -> None:
        if not self.corpora or not self.targets:
            raise UsageError("Name a corpus with --corpus, and a label to predict with --target.")
        if self.model is not None and self.model not in MODELS:
            raise UsageError(f"--model is one of {', '.join(MODELS)}, not {self.model!r}.")
        if sum(map(bool, (self.classify, self.median_split, self.levels))) > 1:
            raise UsageError("Give one of --classify, --median-split and --levels.")
        if self.levels is not None and not 2 <= self.levels <= 100:
            raise UsageError(f"--levels is from 2 to 100, not {self.levels}.")
        if self.bands and self.select is None:
            raise UsageError("--bands narrows what --select keeps, so add --select.")
        if self.model == FUSION and (self.components or self.selection or self.separate):
            raise UsageError("--pca, --select and --separate do not go with --model fusion.")

    @property
    def components(self) -> float | None:
        if self.pca is None:
            return None
        return math.inf if self.pca == "all" else _size("--pca", self.pca, "all")

    @property
    def selection(self) -> Selection | None:
        if self.select is None:
            return None
        try:
            bands = tuple(sorted(map(float, self.bands)))
        except ValueError:
            raise UsageError("--bands takes numbers, as in --bands 70,80,90.") from None
        return Selection(HALF if self.select == HALF else _size("--select", self.select, HALF), bands)


def make_request(corpus: Names, target: Names, features: Names = (), **options: Any) -> Request:
    options["settings"] = dict(options.get("settings") or {})
    return Request(names(corpus), names(target), split_specs(features), **options)


def names(given: Names) -> list[str]:
    """Without repeats. Only a single text is parted at its commas."""
    parts = given.split(",") if isinstance(given, str) else given
    return list(dict.fromkeys(part.strip() for part in parts if part.strip()))


def _size(option: str, value: float | str, word: str) -> float:
    try:
        if 0 < (size := float(value)) < 1 or (size >= 1 and size.is_integer()):
            return size
    except ValueError:
        pass
    raise UsageError(f"{option} takes a count, a share below 1 or `{word}`, not {value!r}.")
