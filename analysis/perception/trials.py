"""Read an experiment's trials, traces and participants from the store."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from fx.featurestore import Store
from fx.schemas.exceptions import FxError, UsageError
from fx.schemas.trials import TRACES, TRIAL_KEY, TRIALS

Notify = Callable[[str], None]
"""Is told, a sentence at a time, what was left out and how the work went."""

_LISTED = 5
_TRIALS = """
    select rater, part, trial, stimulus, item, response, coalesce(expression, label) as expression from trials
    left join (
        select item, lower(coalesce(text, printf('%g', number))) as label from label_values
        where corpus = $corpus and lower(name) = lower($label)
    ) using (item)
    where corpus = $corpus {condition} order by rater, part, trial, stimulus
"""
_IS_TRACED = f"and (corpus, {', '.join(TRIAL_KEY)}) in (select distinct corpus, {', '.join(TRIAL_KEY)} from traces)"


def listed(names: Collection[str]) -> str:
    more = f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else ""
    return ", ".join(map(repr, islice(names, _LISTED))) + more


def read_trials(store: Store, corpus: str, part: str | None, label: str, traced: bool = False) -> pa.Table:
    """One part's trials. Where they came without an `expression`, the item's label of the name `label` gives it."""
    _check_imported(store, corpus, TRACES.name if traced else TRIALS.name)
    trials = store.query(_TRIALS.format(condition=_IS_TRACED * traced), {"corpus": corpus, "label": label})
    parts = sorted(trials["part"].unique().to_pylist())
    kind = "trials with traces" if traced else "trials"
    if not parts:
        raise FxError(f"Corpus {corpus!r} has no {kind}. Import them with `fx trials import`.")
    if part is None and len(parts) > 1:
        raise UsageError(f"The {kind} are of the parts {listed(parts)}. Choose one with --part.")
    if part is not None and part.casefold() not in parts:
        raise UsageError(f"No {kind} are of part {part!r}, only of {listed(parts)}.")
    return trials if part is None else trials.filter(trials["part"].to_numpy() == part.casefold())


def having(trials: pa.Table, columns: Sequence[str], notify: Notify) -> pa.Table:
    """The trials that have a value in each of the columns."""
    for name in columns:
        known = trials[name].is_valid().to_numpy()
        if not known.any():
            fix = "Import it with the trials, or as a label that --label names." if name == "expression" else ""
            raise UsageError(f"No trial has a value for {name}. {fix}".strip())
        if not known.all():
            notify(f"Left out {(~known).sum():,} of {len(trials):,} trials without a value for {name}.")
            trials = trials.filter(known)
    return trials


def only_expressions(trials: pa.Table, expressions: Sequence[str]) -> pa.Table:
    """All of them, if none is named."""
    shown, wanted = trials["expression"].to_numpy(), [name.casefold() for name in expressions]
    if absent := set(wanted) - set(shown):
        raise UsageError(f"No trial shows {listed(absent)}. They show {', '.join(np.unique(shown))}.")
    return trials.filter(np.isin(shown, wanted)) if wanted else trials


def read_traces(
    store: Store, corpus: str, part: str | None = None, rater: str | None = None
) -> Iterator[tuple[tuple[Any, ...], pa.Table]]:
    """Each trial's key, with its t, x and y in order."""
    _check_imported(store, corpus, TRACES.name)
    key = ", ".join(TRIAL_KEY)
    rows = store.query(
        f"select {key}, list({{'t': t, 'x': x, 'y': y}} order by sample) as samples from traces "
        "where corpus = $corpus and ($part is null or part = $part) and ($rater is null or rater = $rater) "
        "group by all order by all",
        {"corpus": corpus, "part": part, "rater": rater},
    )
    for trial, samples in zip(trial_keys(rows), rows["samples"], strict=True):
        yield trial, pa.Table.from_struct_array(samples.values)


def trial_keys(rows: pa.Table) -> Iterator[tuple[Any, ...]]:
    return zip(*(rows[name].to_pylist() for name in TRIAL_KEY), strict=True)


def rater_attribute(store: Store, corpus: str, name: str, raters: Sequence[str]) -> tuple[str, pa.Array]:
    """A title, and a number for each of the raters. Two kinds of text become 0 and 1; the title names the 1."""
    rows = store.query("select rater, name, number, text from rater_values where corpus = ?", [corpus]).to_pylist()
    values = {
        row["rater"]: row["text"].casefold() if row["text"] else row["number"]
        for row in rows
        if row["name"].casefold() == name.casefold()
    }
    if not values:
        known = sorted({row["name"] for row in rows})
        fix = f"They have {', '.join(known)}." if known else "Import their answers with `fx trials import`."
        raise UsageError(f"The participants have no {name!r}. {fix}")
    found = [values.get(rater) for rater in raters]
    kinds = sorted({value for value in found if isinstance(value, str)})
    if not kinds:
        return name, pa.array(found, pa.float64())
    if len(kinds) > 2:
        raise UsageError(f"A predictor is a number or has two values, and {name} has {listed(kinds)}.")
    return f"{name} = {kinds[-1]}", pa.array([value and float(value == kinds[-1]) for value in found], pa.float64())


def codes(column: pa.ChunkedArray) -> tuple[list[str], np.ndarray]:
    """The distinct values in order, and each row's place among them."""
    values, places = np.unique(column.to_numpy(), return_inverse=True)
    return values.tolist(), places


def _check_imported(store: Store, corpus: str, table: str) -> None:
    if table not in store.recipes(corpus):
        raise FxError(f"Corpus {corpus!r} has no {table}. Import them with `fx trials import`.")
