"""Labels by group: means, t-tests and histograms."""

from itertools import combinations
from pathlib import Path

import numpy as np

from fx.analysis.cohort import load_cohort
from fx.analysis.figures import COLOURS
from fx.analysis.plots import panels
from fx.analysis.report import Report, opened
from fx.analysis.request import Names, names
from fx.analysis.results import from_rows
from fx.analysis.statistics.basics import corrected, margin_95, subject_means, two_sided_p
from fx.analysis.statistics.grouping import groups_by
from fx.featurestore import AnyStore

_MOST_BINS = 20


def group_differences(
    corpus: Names,
    target: Names,
    by: str,
    *,
    store: AnyStore = None,
    subject: str | None = None,
    where: str | None = None,
    plot: str | Path | None = None,
) -> Report:
    """A t-test of each target between each two groups, on each subject's mean within a group."""
    cohort = load_cohort(opened(store, plot), names(corpus), subject, where).having([by])
    members = groups_by(by, cohort.labels[cohort.column(by)])
    samples = {
        name: {
            group: subject_means(cohort.groups, np.where(chosen, cohort.numbers(name), np.nan))
            for group, chosen in members.items()
        }
        for name in map(cohort.column, names(target))
    }
    rows = [
        {"target": name, "group_a": first, "group_b": second, **t_test(values[first], values[second])}
        for name, values in samples.items()
        for first, second in combinations(values, 2)
    ]
    for row, adjusted in zip(rows, corrected(np.array([row["p"] for row in rows])), strict=True):
        row["p_corrected"] = adjusted
    if plot:
        _plot(plot, by, samples)
    return Report(from_rows(rows), cohort.left_out)


def t_test(first: np.ndarray, second: np.ndarray) -> dict[str, float]:
    """Of one value for each subject in each group, NaN where they are not in it.

    This is Welch's test if no subject is in both, the paired test if all are, and between the two otherwise (Derrick,
    Russ, Toher and White 2017).
    """
    a, b = first[~np.isnan(first)], second[~np.isnan(second)]
    both = ~np.isnan(first + second)
    pairs, alone = int(both.sum()), len(a) + len(b) - 2 * int(both.sum())
    means = [sample.mean() if len(sample) else np.nan for sample in (a, b)]
    deviations = np.array([sample.std(ddof=1) if len(sample) > 1 else np.nan for sample in (a, b)])
    with np.errstate(divide="ignore", invalid="ignore"):
        sizes = np.array([len(a), len(b)], float)
        errors = deviations**2 / sizes
        r = np.nan_to_num(np.corrcoef(first[both], second[both])[0, 1]) if pairs > 1 else 0
        error = np.sqrt(errors.sum() - 2 * r * deviations.prod() * pairs / sizes.prod())
        welch = errors.sum() ** 2 / (errors**2 / (sizes - 1)).sum()
        degrees = pairs - 1 + (welch - pairs + 1) * alone / sizes.sum()
        difference, margin = means[0] - means[1], margin_95(error, degrees)
        pooled = np.sqrt((sizes - 1) @ deviations**2 / (sizes.sum() - 2))
        return {
            **{"n_a": len(a), "n_b": len(b), "mean_a": means[0], "mean_b": means[1]},
            **{"difference": difference, "low": difference - margin, "high": difference + margin},
            **{"d": difference / pooled, "t": difference / error, "df": degrees},
            "p": float(two_sided_p(difference / error, degrees)),
        }


def _plot(path: str | Path, by: str, samples: dict[str, dict[str, np.ndarray]]) -> None:
    with panels(path, len(samples), 3, 2.4) as all_axes:
        for axes, (name, groups) in zip(all_axes, samples.items(), strict=True):
            known = {group: values[~np.isnan(values)] for group, values in groups.items()}
            edges = _edges(np.concatenate(list(known.values())))
            for index, (group, values) in enumerate(known.items()):
                shares, colour = np.histogram(values, edges)[0] / max(len(values), 1), COLOURS[index % len(COLOURS)]
                axes.stairs(
                    shares, edges, fill=True, facecolor=(colour, 0.25), edgecolor=colour, linewidth=1.2, label=group
                )
            axes.set(xlabel=name, ylabel="Share of the group")
        drawn = all_axes[0].figure
        drawn.legend(
            *all_axes[0].get_legend_handles_labels(), title=by, loc="outside upper center", ncols=min(len(known), 4)
        )


def _edges(values: np.ndarray) -> np.ndarray:
    """A questionnaire's few possible scores get a bin each."""
    distinct = np.unique(values)
    if 1 < len(distinct) <= _MOST_BINS:
        middles = (distinct[1:] + distinct[:-1]) / 2
        return np.array([2 * distinct[0] - middles[0], *middles, 2 * distinct[-1] - middles[-1]])
    return np.histogram_bin_edges(values, int(np.clip(len(values) ** 0.5, 5, _MOST_BINS)))
