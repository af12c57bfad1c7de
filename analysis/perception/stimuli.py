"""`make_stimuli`: point-light animations of a corpus's faces."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePosixPath
from urllib.parse import quote

import numpy as np
import pyarrow as pa

from fx.analysis.perception.animation import FORMATS, write_animation
from fx.analysis.perception.point_lights import Clip, draw_dots, read_clips
from fx.analysis.perception.trials import Notify, listed, read_traces
from fx.analysis.perception.window import Window, trace_edges
from fx.featurestore import AnyStore, Store, open_store
from fx.schemas.exceptions import FxError, UsageError

_STILL_S = 2.5
_LONGEST_TRACE_S = 600
_Painter = Callable[[int], np.ndarray]


def make_stimuli(
    corpus: str,
    folder: str | os.PathLike[str],
    *,
    store: AnyStore = None,
    items: Sequence[str] = (),
    format: str = "gif",
    start: float = 0.0,
    duration: float | None = None,
    plays: int | None = None,
    steady: bool = False,
    trace: pa.Table | None = None,
    participant: str | None = None,
    window: Window | None = None,
    replace: bool = False,
    notify: Notify = lambda note: None,
) -> pa.Table:
    """Write a file for each item, and return a row for each. The arguments are the options of `fx analyze stimuli`.

    `trace` has the columns t, x and y. With `participant` there is a file for each of that person's traced trials.
    """
    store, folder = open_store(store), Path(folder)
    if format not in FORMATS:
        raise UsageError(f"A stimulus is a gif or an mp4, not {format!r}.")
    if trace is not None and participant is not None:
        raise UsageError("Give --trace or --participant, not both.")
    if window and trace is None and participant is None:
        raise UsageError("The window needs a cursor to follow. Add --trace or --participant.")
    if folder.resolve().is_relative_to(store.corpus(corpus).folder):
        raise UsageError(f"{folder} is in the corpus's folder, where stimuli would be taken for media. Choose another.")

    names = _file_stems(store, corpus)
    views = _views(store, corpus, _chosen(names, items), trace, participant)
    paths = {(item, tag): folder / f"{names[item]}{tag}.{format}" for item in views for tag in views[item]}
    if not replace and (taken := next((path for path in paths.values() if path.exists()), None)):
        raise FxError(f"{taken} already exists. Add --replace, or choose another folder.")

    def write(clip: Clip) -> list[dict[str, object]]:
        if not (excerpt := _excerpt(clip, start, duration)):
            return []
        written = []
        for tag, cursor in views[clip.item].items():
            edges, painter = _whole(*excerpt) if cursor is None else _through(window or Window(), cursor, *excerpt)
            path = paths[clip.item, tag]
            frames, seconds = write_animation(path, format, edges, painter, plays)
            written.append(
                {"item": clip.item, "file": str(path), "frames": frames, "seconds": seconds, "steadied": clip.steadied}
            )
        return written

    # Encoding is most of the work, and lets other threads run.
    with ThreadPoolExecutor(pa.cpu_count()) as threads:
        batches = read_clips(store, corpus, list(views), steady)
        rows = [row for clips in batches for written in threads.map(write, clips) for row in written]
    reason = "no face" + (f" after {start:g} s" if start else "") + ", or no times"
    if not rows:
        raise FxError(f"There is nothing to draw: {listed(views)} with {reason}.")
    if missed := views.keys() - {row["item"] for row in rows}:
        notify(f"Left out {listed(sorted(missed))} with {reason}.")
    return pa.Table.from_pylist(rows)


def _file_stems(store: Store, corpus: str) -> dict[str, str]:
    """By item. Items that differ only in their suffix keep it."""
    items = sorted(store.contents(corpus, "landmarks"))
    if not items:
        raise FxError(f"Corpus {corpus!r} has no landmarks. Run `fx extract --corpus {corpus} --features landmarks`.")
    stems = {item: corpus if item == "." else str(PurePosixPath(item).with_suffix("")) for item in items}
    uses = Counter(stem.casefold() for stem in stems.values())
    return {item: stem if uses[stem.casefold()] == 1 else item for item, stem in stems.items()}


def _chosen(stems: dict[str, str], patterns: Sequence[str]) -> Iterator[str]:
    from fnmatch import fnmatchcase

    if not patterns:
        yield from stems
    for pattern in patterns:
        found = [item for item, stem in stems.items() if pattern in (item, stem) or fnmatchcase(item, pattern)]
        if not found:
            raise UsageError(f"No item with landmarks is called {pattern!r}. There are {listed(stems)}.")
        yield from found


def _views(
    store: Store, corpus: str, items: Iterator[str], trace: pa.Table | None, participant: str | None
) -> dict[str, dict[str, pa.Table | None]]:
    """By item, then by what is added to the file's name: the cursor's trace, if there is one."""
    if participant is None:
        return {item: {"" if trace is None else "-window": trace} for item in items}
    wanted = set(items)
    views: dict[str, dict[str, pa.Table | None]] = {}
    for (rater, part, trial, stimulus), samples in read_traces(store, corpus, rater=participant):
        if stimulus in wanted:
            views.setdefault(stimulus, {})[quote(f"-{rater}-part{part}-trial{trial}", safe="")] = samples
    if not views:
        raise UsageError(f"Participant {participant!r} has no trace on these items. See the table `traces`.")
    return views


def _excerpt(clip: Clip, start: float, duration: float | None) -> tuple[np.ndarray, np.ndarray] | None:
    """The frames' edges from 0, and their points. None if no face is seen in that time."""
    if clip.edges is None:
        return np.array([0, duration or _STILL_S]), clip.points
    edges = np.clip(clip.edges - start, 0, duration)
    lasts = np.diff(edges) > 1e-6
    if np.isnan(clip.points[lasts]).all():
        return None
    return np.append(edges[:-1][lasts], edges[-1]), clip.points[lasts]


def _whole(edges: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, _Painter]:
    return edges, lambda index: draw_dots(points[index])


def _through(window: Window, trace: pa.Table, edges: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, _Painter]:
    """The clip loops for as long as the trace lasts. A new picture begins when either of them moves on."""
    xs, ys = trace["x"].to_numpy(), trace["y"].to_numpy()
    moves = trace_edges(trace["t"].to_numpy())
    if moves[-1] > _LONGEST_TRACE_S:
        raise UsageError(
            f"The trace lasts {moves[-1]:,.0f} s, and the limit is {_LONGEST_TRACE_S}. "
            "If its times are milliseconds, title their column `t (ms)`."
        )
    onsets = (np.arange(np.ceil(moves[-1] / edges[-1]))[:, None] * edges[-1] + edges[:-1]).ravel()
    changes = np.union1d(onsets[onsets < moves[-1]], moves)
    frames, samples = (np.searchsorted(times, changes, "right") - 1 for times in (onsets, moves))

    def painter(index: int) -> np.ndarray:
        return window.show(draw_dots(points[frames[index] % len(points)]), xs[samples[index]], ys[samples[index]])

    return changes, painter
