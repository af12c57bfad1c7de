"""The first principal component of several scores, kept as a label."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fx.analysis.cohort import load_cohort
from fx.analysis.figures import COLOURS, GREY
from fx.analysis.plots import panels
from fx.analysis.report import Report, opened
from fx.analysis.request import Names, names
from fx.analysis.results import from_rows
from fx.analysis.statistics.basics import subject_means
from fx.analysis.targets import Target, split_at_median
from fx.featurestore import AnyStore, Store
from fx.featurestore.imported import editing
from fx.schemas.exceptions import FxError, UsageError
from fx.schemas.labels import LABEL_VALUES


@dataclass(frozen=True)
class Component(Report):
    labels: tuple[str, str]
    """The names under which the score and its half, low or high, are stored."""


def first_component(
    corpus: str,
    of: Names,
    name: str = "component",
    *,
    sign: str | None = None,
    replace: bool = False,
    store: AnyStore = None,
    subject: str | None = None,
    where: str | None = None,
    plot: str | Path | None = None,
) -> Component:
    """Of the subjects' standardised scores. It rises with `sign`, by default the first of them.

    The table has each component's eigenvalue, share of the variance and loadings.
    """
    store = opened(store, plot)
    cohort = load_cohort(store, [corpus], subject, where).having(names(of))
    scores = list(dict.fromkeys(map(cohort.column, names(of))))
    anchor = cohort.column(sign) if sign else next(iter(scores), "")
    if len(scores) < 2 or anchor not in scores:
        raise UsageError("--of names two scores or more, and --sign one of them.")
    if not name.strip() or name.casefold() in (*map(str.casefold, scores), "corpus", "item", "split", "subject"):
        raise UsageError(f"The component needs a name of its own, not {name!r}.")
    values = subject_means(cohort.groups, np.column_stack([cohort.numbers(score) for score in scores]))
    if not (spreads := np.ptp(values, axis=0)).all():
        raise UsageError(f"Every subject has the same {scores[spreads.argmin()]}. Leave it out.")

    standard = (values - values.mean(axis=0)) / values.std(axis=0, ddof=1)
    eigenvalues, loadings = (part[..., ::-1] for part in np.linalg.eigh(np.cov(standard.T)))
    loadings = loadings * np.where(loadings[scores.index(anchor)] < 0, -1, 1)
    component = standard @ loadings[:, 0]
    halves, members = split_at_median(Target(name, component)), np.unique(cohort.groups, return_inverse=True)[1]
    items = [key.partition("/")[2] for key in cohort.keys]
    texts = [halves.classes[int(half)] for half in halves.values[members]]
    labels = name, f"{name}_half"
    _store(store, corpus, labels, items, component[members].round(9).tolist(), texts, replace)
    if plot:
        _plot(plot, scores, eigenvalues, loadings[:, 0])
    rows = [
        {"component": index + 1, "eigenvalue": value, "share": value / len(scores)}
        | {f"loading_{score}": loading for score, loading in zip(scores, loadings[:, index], strict=True)}
        for index, value in enumerate(eigenvalues)
    ]
    return Component(from_rows(rows), cohort.left_out, labels)


def _store(
    store: Store,
    corpus: str,
    labels: tuple[str, str],
    items: list[str],
    scores: list[float],
    halves: list[str],
    replace: bool,
) -> None:
    nothing = [None] * len(items)
    columns = [items * 2, np.repeat(labels, len(items)).tolist(), [*scores, *nothing], [*nothing, *halves]]
    new = pa.table(columns, schema=LABEL_VALUES.arrow)
    with editing(store, corpus) as edit:
        old = edit.read(LABEL_VALUES)
        is_same_name = pc.utf8_lower(pc.field("name")).isin([label.lower() for label in labels])
        earlier, order = old.filter(is_same_name), [("name", "ascending"), ("item", "ascending")]
        if earlier.num_rows and not replace and earlier.sort_by(order).to_pylist() != new.sort_by(order).to_pylist():
            raise FxError(
                f"There is a label {labels[0]!r} already, with other values. Choose another --name, or add --replace."
            )
        edit.write(LABEL_VALUES, pa.concat_tables([old.filter(~is_same_name), new]))


def _plot(path: str | Path, scores: list[str], eigenvalues: np.ndarray, loadings: np.ndarray) -> None:
    with panels(path, 2, 3.2, max(2.5, 0.2 * len(scores))) as (scree, bars):
        numbers = range(1, len(scores) + 1)
        scree.plot(numbers, eigenvalues, "o-")
        scree.axhline(1, color=GREY, linewidth=0.8, linestyle="--")
        scree.set(xlabel="Component", ylabel="Eigenvalue", xticks=numbers[:: 1 + len(scores) // 12], ylim=(0, None))
        bars.barh(scores[::-1], loadings[::-1], color=COLOURS[0])
        bars.axvline(0, color=GREY, linewidth=0.8)
        bars.set(xlabel="Loading on the first component")
