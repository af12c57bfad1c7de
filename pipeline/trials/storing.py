"""Merge new trials and traces with the stored ones."""

from collections import defaultdict
from collections.abc import Collection, Mapping

import numpy as np
import pyarrow as pa

from fx.extractors.columns import to_arrow
from fx.featurestore.imported import Edit
from fx.featurestore.rows import table_of
from fx.pipeline.trials.responses import Answer
from fx.pipeline.trials.showings import Showing
from fx.schemas.exceptions import FxError
from fx.schemas.trials import TRACES, TRIAL_KEY, TRIALS


def stored_trials(edit: Edit) -> dict[Showing, Answer]:
    return {
        Showing(*(row[name] for name in TRIAL_KEY)): Answer(*(row[name] for name in Answer._fields))
        for row in edit.read(TRIALS).to_pylist()
    }


def store_trials(
    edit: Edit, stored: Mapping[Showing, Answer], new: Mapping[Showing, Answer], items: Collection[str], replace: bool
) -> dict[Showing, Answer]:
    """A participant's trials of one part stand or go together. Returns all that are then stored."""
    before, after = _by_sitting(stored), _by_sitting(new)
    for (rater, part), trials in after.items():
        if not replace and before.get((rater, part), trials) != trials:
            raise FxError(
                f"Participant {rater} has other trials in part {part} already. Nothing was imported.\n"
                "Add --replace to overwrite them, --part to keep both, or import both files in one command."
            )
    merged = {showing: answer for trials in (before | after).values() for showing, answer in trials.items()}
    rows = [
        {**showing._asdict(), "item": showing.stimulus if showing.stimulus in items else None, **answer._asdict()}
        for showing, answer in merged.items()
    ]
    if new:
        edit.write(TRIALS, table_of(rows, TRIALS.arrow))
    return merged


def stored_traces(edit: Edit) -> dict[Showing, np.ndarray]:
    rows = edit.read(TRACES)
    starts = np.flatnonzero(rows["sample"].to_numpy() == 0)
    samples = np.array([rows[name].to_numpy() for name in "txy"])
    firsts = rows.select(TRIAL_KEY).take(to_arrow(starts, pa.int64())).to_pylist()
    return {Showing(**first): trace for first, trace in zip(firsts, np.hsplit(samples, starts[1:]), strict=False)}


def store_traces(edit: Edit, new: Mapping[Showing, np.ndarray], replace: bool) -> set[Showing]:
    """Returns the trials that then have a trace."""
    traces = stored_traces(edit)
    for showing, trace in new.items():
        if not replace and not np.array_equal(traces.get(showing, trace), trace, equal_nan=True):
            raise FxError(
                f"Participant {showing.rater} has another trace on {showing.stimulus} in part {showing.part} already.\n"
                "Nothing was imported. Add --replace to overwrite it."
            )
        traces[showing] = trace
    if new:
        lengths = [trace.shape[1] for trace in traces.values()]
        keys = table_of([showing._asdict() for showing in traces], pa.schema(TRACES.columns[: len(TRIAL_KEY)]))
        repeated = keys.take(to_arrow(np.repeat(np.arange(len(lengths)), lengths), pa.int64()))
        values = np.concatenate([np.arange(length) for length in lengths]), *np.hstack(list(traces.values()))
        rest = map(to_arrow, values, TRACES.arrow.types[len(TRIAL_KEY) :])
        edit.write(TRACES, pa.Table.from_arrays([*repeated.columns, *rest], schema=TRACES.arrow))
    return set(traces)


def _by_sitting(trials: Mapping[Showing, Answer]) -> dict[tuple[str, str | None], dict[Showing, Answer]]:
    sittings: dict[tuple[str, str | None], dict[Showing, Answer]] = defaultdict(dict)
    for showing, answer in trials.items():
        sittings[showing.rater, showing.part][showing] = answer
    return dict(sittings)
