"""`extract`: bring a corpus's tables up to date with its folder."""

import contextlib
import math
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fx.pipeline.hosts import Hosts, Placement, ThisMachine, head_start
from fx.pipeline.report import Progress, Report
from fx.schemas.exceptions import UsageError

if TYPE_CHECKING:
    from fx.featurestore import Store

PATIENCE_S = 180.0


def extract(
    path: str | os.PathLike[str] | None = None,
    *,
    corpus: str | None = None,
    store: "Store | str | os.PathLike[str] | None" = None,
    features: str | Iterable[str] | None = None,
    fps: float | str | None = None,
    settings: Mapping[str, Any] | None = None,
    gpu: bool = False,
    workers: int | None = None,
    shard: str | None = None,
    ray: str | None = None,
    patience: float | None = None,
    replace: bool = False,
    prune: bool = False,
    progress: Callable[[Progress], None] | None = None,
) -> Report:
    """Compute what the store lacks about a folder, a file or a registered corpus.

    The arguments are the options of `fx extract`; `settings` are by name, as in `{"faces.main": "left"}`. What is left
    out stays as the corpus remembers it. A bad file raises nothing: it is listed in the report, and in `errors`.
    """
    if workers is not None and workers < 1:
        raise UsageError(f"--workers must be at least 1, not {workers}.")
    if patience is not None and not 0 < patience <= math.inf:
        raise UsageError(f"--patience takes seconds above 0, not {patience:g}.")
    early = head_start() if ray is None else contextlib.nullcontext()
    with _exiting_on_sigterm(), early, contextlib.closing(_hosts(workers, ray, gpu)) as hosts:
        # Only now, so that the first worker imports the same on another core.
        from fx.pipeline.run import Run

        run = Run(store, hosts, Placement.of(gpu=gpu), patience or PATIENCE_S, progress)
        place = None if path is None else Path(path).expanduser()
        return run.extract(place, corpus, features, fps, settings or {}, shard, replace=replace, prune=prune)


def _hosts(workers: int | None, ray: str | None, gpu: bool) -> Hosts:
    if ray is None:
        return ThisMachine(workers)
    from fx.pipeline.cluster import Cluster

    return Cluster(ray, workers, gpu=gpu)


@contextlib.contextmanager
def _exiting_on_sigterm() -> Iterator[None]:
    """Schedulers end a job with SIGTERM, which by default would give no time to commit what is finished."""
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return

    def leave(number: int, _frame: object) -> None:
        signal.signal(number, signal.SIG_IGN)
        raise SystemExit(128 + number)

    signal.signal(signal.SIGTERM, leave)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
