"""How far raters agree with each other, and how far what they perceive matches a measured score."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from fx.analysis.cohort import load_cohort
from fx.analysis.figures import COLOURS
from fx.analysis.plots import panels
from fx.analysis.report import Report, opened
from fx.analysis.request import Names, names
from fx.analysis.results import from_rows
from fx.analysis.statistics.basics import corrected, margin_95, spearman, subject_means, two_sided_p
from fx.analysis.statistics.grouping import groups_by
from fx.featurestore import AnyStore, Store
from fx.featurestore.agreement import agreement, agreement_table, medians
from fx.schemas.exceptions import FxError, UsageError

_ALL = "all"
_BOXES = 20


class _Ratings(NamedTuple):
    """One scale's, each counted once."""

    scale: str
    stimuli: np.ndarray
    raters: np.ndarray
    values: np.ndarray
    z: np.ndarray


def rater_agreement(
    corpus: str, scale: Names = (), *, store: AnyStore = None, plot: str | Path | None = None
) -> Report:
    """ICC(1,1) and ICC(1,k) of the raw and of the z-scored ratings, on these scales or all."""
    scales = _load(opened(store, plot), corpus, names(scale))
    if plot:
        _plot_boxes(plot, scales)
    return Report(agreement_table([agreement(*one[:4]) for one in scales]), {})


def perceived_against_measured(
    corpus: str,
    target: str,
    scale: str | None = None,
    *,
    control: Names = (),
    by: str | None = None,
    rater_by: str | None = None,
    store: AnyStore = None,
    subject: str | None = None,
    where: str | None = None,
    plot: str | Path | None = None,
) -> Report:
    """The perceived score is the median of the z-scored ratings, from each group of raters in turn.

    Each row has Spearman's rho, and the slope of `target` on the perceived score with the `control` labels held equal.
    """
    store = opened(store, plot)
    ratings, *more = _load(store, corpus, [scale] if scale else [])
    if more:
        raise UsageError(f"Choose one with --scale: {', '.join(one.scale for one in (ratings, *more))}.")
    rated = store.query(
        "select distinct corpus || '/' || item, stimulus from ratings where scale = ?", [ratings.scale], corpus
    )
    stimuli = dict(zip(*(column.to_pylist() for column in rated.columns), strict=True))
    cohort = load_cohort(store, [corpus], subject, where).having([target, *names(control)])
    cohort = cohort.keep(np.array([key in stimuli for key in cohort.keys]), "without ratings")
    known = np.column_stack(
        [cohort.numbers(target), *(_as_columns(cohort.labels[cohort.column(name)]) for name in names(control))]
    )
    targets = groups_by(by, cohort.labels[cohort.column(by)]) if by else {}

    rows, points = [], {}
    for raters, is_theirs in _rater_groups(store, corpus, ratings, rater_by):
        middle = medians(ratings.stimuli[is_theirs], ratings.z[is_theirs])
        values = np.column_stack([[middle.get(stimuli[key], np.nan) for key in cohort.keys], known])
        for group, chosen in (*targets.items(), (_ALL, np.ones(len(cohort), bool))):
            chosen = chosen & ~np.isnan(values[:, 0])
            points[group] = subject_means(cohort.groups[chosen], values[chosen])
            rows.append({"raters": raters, "targets": group, **_association(points[group])})
    for row, adjusted in zip(rows, corrected(np.array([row["p"] for row in rows])), strict=True):
        slope = {key: row.pop(key) for key in list(row) if key.startswith("slope")}
        row |= {"p_corrected": adjusted, **slope}
    if plot:
        _plot_points(plot, {group: points[group] for group in targets or [_ALL]}, ratings.scale, target, by)
    return Report(from_rows(rows), cohort.left_out)


def _load(store: Store, corpus: str, wanted: list[str]) -> list[_Ratings]:
    rows = store.query(
        """select scale, list(stimulus), list(rater), list(value), list(z)
        from (select distinct scale, stimulus, rater, value, z from ratings) group by scale order by scale""",
        corpus=corpus,
    )
    kinds = (str, str, float, float)
    scales = {
        scale.casefold(): _Ratings(scale, *map(np.array, lists, kinds))
        for scale, *lists in zip(*(column.to_pylist() for column in rows.columns), strict=True)
    }
    if not scales:
        raise FxError(f"Corpus {corpus!r} has no ratings. Import them with `fx ratings import`.")
    if absent := [name for name in wanted if name.casefold() not in scales]:
        raise UsageError(
            f"There is no scale {absent[0]!r}. The scales are: {', '.join(one.scale for one in scales.values())}."
        )
    return [scales[name.casefold()] for name in wanted or scales]


def _rater_groups(store: Store, corpus: str, ratings: _Ratings, by: str | None) -> Iterator[tuple[str, np.ndarray]]:
    """All raters come last."""
    if by:
        raters = store.query("from raters", corpus=corpus)
        attributes = {name.casefold(): name for name in raters.column_names[2:]}
        if not (name := attributes.get(by.casefold())):
            raise UsageError(
                f"The raters have no attribute {by!r}. They have: {', '.join(attributes.values()) or 'none'}."
            )
        values = np.array(raters[name].to_pylist(), object if raters[name].type == pa.string() else float)
        for group, chosen in groups_by(name, values).items():
            yield group, np.isin(ratings.raters, np.array(raters["rater"].to_pylist(), str)[chosen])
    yield _ALL, np.ones(len(ratings.raters), bool)


def _as_columns(values: np.ndarray) -> np.ndarray:
    """Text as an indicator of each value but the first."""
    return values[:, None] == np.unique(values)[1:] if values.dtype == object else values


def _association(values: np.ndarray) -> dict[str, Any]:
    """The columns are the perceived score, the measured one and the controls."""
    [rho], [p], _ = spearman(values[:, :1], values[:, 1])
    slope = error = degrees = np.nan
    if np.isfinite(rho):
        controls = np.column_stack([np.ones(len(values)), values[:, 2:]])
        weights, _, rank, _ = np.linalg.lstsq(controls, values[:, :2])
        perceived, measured = (values[:, :2] - controls @ weights).T
        if (degrees := len(values) - rank - 1) > 0 and not np.allclose(perceived, 0):
            slope = perceived @ measured / (perceived @ perceived)
            error = np.sqrt(np.square(measured - slope * perceived).sum() / degrees / (perceived @ perceived))
    margin = margin_95(error, degrees)
    return {
        **{"n": len(values), "rho": rho, "p": p},
        **{"slope": slope, "slope_low": slope - margin, "slope_high": slope + margin},
        "slope_p": float(two_sided_p(slope / max(error, 1e-300), degrees)),
    }


def _plot_boxes(path: str | Path, scales: list[_Ratings]) -> None:
    """Stimuli from the lowest median to the highest, at even steps."""
    with panels(path, len(scales), 6, 3, across=1) as all_axes:
        for axes, ratings in zip(all_axes, scales, strict=True):
            ordered = sorted((middle := medians(ratings.stimuli, ratings.z)), key=middle.__getitem__)
            shown = [
                ordered[at] for at in np.linspace(0, len(ordered) - 1, min(_BOXES, len(ordered))).round().astype(int)
            ]
            samples = [ratings.z[(ratings.stimuli == stimulus) & ~np.isnan(ratings.z)] for stimulus in shown]
            if samples:
                outliers = {"marker": "+", "markersize": 2, "markeredgewidth": 0.4}
                axes.boxplot(samples, medianprops={"color": COLOURS[1]}, flierprops=outliers)
            axes.set_xticks(range(1, len(shown) + 1), [name[-16:] for name in shown], rotation=90, fontsize=7)
            axes.set(
                title=ratings.scale,
                ylabel="Rating, z-scored by rater",
                xlabel=f"{len(shown)} of {len(ordered):,} stimuli, by median",
            )


def _plot_points(path: str | Path, points: dict[str, np.ndarray], scale: str, target: str, by: str | None) -> None:
    with panels(path, 1, 4, 3.4) as [axes]:
        for group, values in points.items():
            dots = axes.scatter(values[:, 0], values[:, 1], 10, alpha=0.6, linewidths=0, label=group)
            if len(np.unique(values[:, 0])) > 1:
                ends = np.array([values[:, 0].min(), values[:, 0].max()])
                axes.plot(
                    ends,
                    np.polyval(np.polyfit(values[:, 0], values[:, 1], 1), ends),
                    color=dots.get_facecolor()[0],
                    alpha=1,
                )
        axes.set(xlabel=f"Perceived {scale}, median z", ylabel=target)
        if by:
            axes.legend(title=by)
