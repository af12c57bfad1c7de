"""`bias`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from fx.analysis.bias.contrasts import LABEL, Row, by_extreme, by_group
from fx.analysis.bias.errors import held_out_errors
from fx.analysis.bias.layout import laid_out
from fx.analysis.bias.people import AGE, ATTRACTIVENESS, Absent, Grouping, People, Profile
from fx.analysis.cohort import Cohort, is_known, load_cohort
from fx.analysis.report import Report, opened
from fx.analysis.request import Names, names
from fx.analysis.results import from_rows
from fx.analysis.statistics.basics import corrected
from fx.featurestore import AnyStore
from fx.schemas.exceptions import FxError, UsageError

_USUAL = ("gender", "ethnicity", "ethnicity+gender", AGE, ATTRACTIVENESS, "emotions")
_COUNTS, _TEXTS = ("items", "subjects", "frames"), ("by", "group", "target", "measure")


@dataclass(frozen=True)
class Bias(Report):
    """`table` has a row for each group, target and measure."""

    absent: list[str]
    """The usual attributes that the corpus does not have."""

    def overview(self) -> dict[str, pa.Table]:
        """The paper's layout, by title: tables with a column for each target, whose cells are text."""
        return laid_out(self.table.to_pylist())


def bias(
    corpus: Names,
    target: Names = (),
    *,
    by: Names = (),
    model: str | None = None,
    confidence: float = 0.7,
    share: float = 0.1,
    subject: str | None = None,
    where: str | None = None,
    store: AnyStore = None,
    plot: str | Path | None = None,
) -> Bias:
    """The arguments are the options of `fx analyze bias`."""
    store, corpora = opened(store, plot), names(corpus)
    if not (corpora and 0 < share <= 0.5 and 0 < confidence <= 1):
        raise UsageError("Name a --corpus. --share is above 0 and at most 0.5, and --confidence above 0 and at most 1.")
    cohort = load_cohort(store, corpora, subject, where)
    people, words = People(store, corpora, cohort), names(by)
    parts, absent = _parts(people, words, confidence)
    errors = held_out_errors(store, corpora, model, cohort.keys) if model else {}
    grouped_by = ("gender", "ethnicity", AGE, *"+".join(words).split("+"), subject or "")
    taken = {people.label(word) for word in grouped_by}
    targets = list(dict.fromkeys(map(cohort.column, names(target)))) or _usual_targets(cohort, errors, taken)
    if model and errors.keys().isdisjoint(targets):
        raise UsageError(f"Model {model!r} predicts {', '.join(errors)}, and none of these targets.")

    measures = {name: _measures(cohort, name, errors) for name in targets}
    kinds = dict.fromkeys(kind for own in measures.values() for kind in own)
    rows = [
        row
        for kind in kinds
        for part in parts.values()
        if isinstance(part, Grouping)
        for name, own in measures.items()
        if kind in own and (kind != LABEL or name != part.name)
        for row in by_group(part, name, kind, own[kind], cohort.groups)
    ]
    extremes = [
        row
        for part in parts.values()
        if isinstance(part, Profile)
        for name, own in measures.items()
        if LABEL in own and name != part.name
        for row in by_extreme(part, name, own[LABEL], cohort.groups, share)
    ]
    if not rows + extremes:
        raise FxError("No item has both a target and any of these attributes.")
    _correct(rows + extremes)
    if plot:
        from fx.analysis.bias.plots import plot_bias

        ages = (people.attribute(word) for word in parts if word.casefold().rpartition(".")[2] == AGE)
        plot_bias(plot, rows, extremes, share, confidence, next(ages, None))
    schema = {
        name: pa.string() if name in _TEXTS else pa.int64() if name in _COUNTS else pa.float64()
        for name in (rows + extremes)[0]
    }
    return Bias(from_rows(rows + extremes, pa.schema(schema)), _left_out(cohort, parts.values()), absent)


def _parts(people: People, words: list[str], confidence: float) -> tuple[dict[str, Grouping | Profile], list[str]]:
    parts, absent = {}, []
    for word in words or _USUAL:
        try:
            parts[word] = people.profile(word, confidence) or people.grouping(word)
        except Absent:
            if words:
                raise
            absent += [word] * ("+" not in word)
    if not parts:
        raise FxError(
            f"The corpus has none of {', '.join(absent)}.\n"
            "Import them as labels, run `fx extract --features emotions,attributes`, or name another label with --by."
        )
    return parts, absent


def _usual_targets(cohort: Cohort, errors: Mapping[str, object], taken: set[str | None]) -> list[str]:
    """The model's, or else every number that forms no groups."""
    numbers = [name for name, values in cohort.labels.items() if values.dtype != object and is_known(values).any()]
    targets = [name for name in cohort.labels if name in errors] or [name for name in numbers if name not in taken]
    if not targets:
        raise UsageError("No label is a number. Import some with `fx labels import`, or name a --model.")
    return targets


def _measures(cohort: Cohort, target: str, errors: Mapping[str, dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    if target in errors and cohort.labels[target].dtype == object:
        return errors[target]
    if not is_known(labels := cohort.numbers(target)).any():
        raise UsageError(f"None of these items has {target}.")
    return {LABEL: labels, **errors.get(target, {})}


def _correct(rows: list[Row]) -> None:
    """Two groups' rows hold the same test, which counts once."""
    keys = [(row["by"], row["target"], row["measure"], f"{row['p']:.6g}") for row in rows]
    tests = {key: row["p"] for key, row in zip(keys, rows, strict=True)}
    adjusted = dict(zip(tests, corrected(np.array(list(tests.values()))), strict=True))
    for key, row in zip(keys, rows, strict=True):
        row["p_corrected"] = adjusted[key]


def _left_out(cohort: Cohort, parts: Iterable[Grouping | Profile]) -> dict[str, int]:
    left_out = dict(cohort.left_out)
    for part in parts:
        unknown = part.places < 0 if isinstance(part, Grouping) else np.isnan(next(iter(part.values.values())))
        if unknown.any() and " + " not in part.name:
            left_out[f"without {part.name}"] = int(unknown.sum())
    return left_out
