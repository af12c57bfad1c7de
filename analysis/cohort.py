"""The labelled items that an analysis is about, and which of them belong to one subject."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from fx.analysis.targets import Target, as_classes
from fx.featurestore import Store
from fx.schemas.exceptions import FxError, UsageError

EACH_ITEM = "item"
"""As the subject: the items are unrelated."""
_KEYS = ("corpus", "item")


@dataclass(frozen=True)
class Cohort:
    keys: np.ndarray
    """`corpus/item` of each item."""
    groups: np.ndarray
    """Equal numbers for the items of one subject, and for identical files."""
    labels: Mapping[str, np.ndarray]
    """By column: floats with NaN for NULL, or objects with None."""
    targets: tuple[Target, ...] = ()
    left_out: Mapping[str, int] = field(default_factory=dict)
    """How many items, by a reason that can follow the number."""

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def subjects(self) -> int:
        return len(np.unique(self.groups))

    def take(self, rows: np.ndarray) -> "Cohort":
        labels = {name: values[rows] for name, values in self.labels.items()}
        targets = tuple(target.take(rows) for target in self.targets)
        return Cohort(self.keys[rows], self.groups[rows], labels, targets, self.left_out)

    def keep(self, kept: np.ndarray, reason: str) -> "Cohort":
        """Leave the other items out, and count them."""
        if kept.all():
            return self
        left_out = {**self.left_out, reason: int((~kept).sum())}
        if not kept.any():
            raise FxError(f"No item is left to analyse: {describe_left_out(left_out)}.")
        return replace(self.take(kept), left_out=left_out)

    def column(self, name: str) -> str:
        """The label's own spelling."""
        for known in self.labels:
            if known.casefold() == name.strip().casefold():
                return known
        names = [label for label, values in self.labels.items() if is_known(values).any()]
        advice = f"The labels are: {', '.join(names)}." if names else "Import some with `fx labels import`."
        raise UsageError(f"There is no label {name!r}. {advice}")

    def numbers(self, name: str) -> np.ndarray:
        values = self.labels[self.column(name)]
        if values.dtype == object:
            raise UsageError(f"The label {name} is text, such as {next(filter(None, values), '')!r}, and not a number.")
        return values

    def having(self, names: Iterable[str]) -> "Cohort":
        """The items that have all of these labels."""
        cohort = self
        for name in map(self.column, names):
            cohort = cohort.keep(is_known(cohort.labels[name]), f"without {name}")
        return cohort

    def predicting(self, names: Iterable[str]) -> "Cohort":
        """With these labels as targets: text as classes, numbers as they are."""
        names = list(dict.fromkeys(map(self.column, names)))
        cohort = self.having(names)
        columns = {name: cohort.labels[name] for name in names}
        targets = [
            as_classes(name, values) if values.dtype == object else Target(name, values)
            for name, values in columns.items()
        ]
        return replace(cohort, targets=tuple(targets))


def load_cohort(store: Store, corpora: Sequence[str], subject: str | None, where: str | None = None) -> Cohort:
    """The whole items of the corpora, or those that meet the SQL condition `where` on `labels`.

    `subject` is a label, or `item`; by default the label `subject`.
    """
    rows = _stacked([_labelled_items(store, corpus, where) for corpus in corpora])
    labels = {name: _values(rows[name]) for name in rows.column_names[4:] if name not in _KEYS}
    keys, hashes, complete, chosen = (np.array(column.to_pylist(), object) for column in rows.columns[:4])
    cohort = Cohort(keys, np.arange(len(keys)), labels)

    if subject is not None and subject.casefold() == EACH_ITEM:
        subjects = keys
    else:
        if not any(is_known(values).any() for values in labels.values()):
            raise FxError(f"There are no labels yet. Run `fx labels import {corpora[0]} FILE`.")
        subjects = labels[cohort.column(subject or "subject")]
        if subject is None and not is_known(subjects).any():
            raise UsageError(
                "The labels name no subject, and one person's items must not be both learnt and tested.\n"
                "Add --subject COLUMN, or --subject item if the items are unrelated."
            )
    wanted = chosen.astype(bool)
    cohort = replace(cohort, groups=_linked(subjects, hashes))
    whole, named = complete.astype(bool)[wanted], is_known(subjects)[wanted]
    if not wanted.any():
        raise UsageError(f"No item meets --where {where!r}.")
    return cohort.take(wanted).keep(whole, "incomplete").keep(named[whole], "without a subject")


def is_known(values: np.ndarray) -> np.ndarray:
    return np.not_equal(values, None) if values.dtype == object else np.isfinite(values)  # type: ignore[call-overload]


def describe_left_out(left_out: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {reason}" for reason, count in left_out.items())


def _labelled_items(store: Store, corpus: str, where: str | None) -> pa.Table:
    chosen = "true" if where is None else f"item in (select item from labels where (\n{where}\n))"
    rows = store.query(
        f"""select corpus || '/' || item as "fx.key", items.hash as "fx.hash", items.complete as "fx.complete",
        {chosen} as "fx.chosen", labels.* from items left join labels using (corpus, item) order by item""",
        corpus=corpus,
    )
    if not rows.num_rows:
        raise FxError(f"Corpus {corpus!r} has no items yet. Run `fx extract --corpus {corpus}` first.")
    return rows


def _stacked(tables: list[pa.Table]) -> pa.Table:
    try:
        return pa.concat_tables(tables, promote_options="default")
    except pa.ArrowException as error:
        raise UsageError(f"A label is numbers in one corpus and text in another: {error}") from None


def _values(column: pa.ChunkedArray) -> np.ndarray:
    return np.array(column.to_pylist(), float if pa.types.is_floating(column.type) else object)


def _linked(*columns: np.ndarray) -> np.ndarray:
    """A number for each set of rows that equal values in any column chain together."""
    parents = list(range(len(columns[0])))

    def root(row: int) -> int:
        while parents[row] != row:
            parents[row] = parents[parents[row]]
            row = parents[row]
        return row

    for column in columns:
        first: dict[object, int] = {}
        for row in np.flatnonzero(is_known(column)).tolist():
            parents[root(row)] = root(first.setdefault(column[row], row))
    return np.unique([root(row) for row in range(len(parents))], return_inverse=True)[1]
