"""`extract`: bring a corpus's tables up to date with its folder."""

import contextlib
import os
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa

from fx.extractors.columns import to_arrow
from fx.extractors.models.registry import ensure_present
from fx.featurestore import Store
from fx.pipeline.interaction import derive_interaction
from fx.pipeline.messages import Outcome
from fx.pipeline.plan import Plan, Task, make_plan
from fx.pipeline.pool import Placement, Pool
from fx.pipeline.recipes import Setup, settle
from fx.pipeline.recording import recording
from fx.pipeline.report import Progress, Report, Tally
from fx.pipeline.target import Target, find_target
from fx.schemas.exceptions import FxError, UsageError

_PROGRESS_EVERY_S = 0.1
_LARGE_SHARE = 0.02


def extract(
    path: str | os.PathLike[str] | None = None,
    *,
    corpus: str | None = None,
    store: Store | str | os.PathLike[str] | None = None,
    features: str | Iterable[str] | None = None,
    fps: float | str | None = None,
    settings: Mapping[str, Any] | None = None,
    gpu: bool = False,
    workers: int | None = None,
    replace: bool = False,
    prune: bool = False,
    progress: Callable[[Progress], None] | None = None,
) -> Report:
    """Compute what the store lacks about a folder, a file or a registered corpus.

    The arguments are the options of `fx extract`; `settings` are by name, as in `{"faces.main": "left"}`. What is left
    out stays as the corpus remembers it. A bad file raises nothing: it is listed in the report, and in `errors`.
    """
    started = time.monotonic()
    if workers is not None and workers < 1:
        raise UsageError(f"--workers must be at least 1, not {workers}.")
    store = store if isinstance(store, Store) else Store(store)
    target = find_target(store, None if path is None else Path(path).expanduser(), corpus)
    if prune and not (target.is_whole and target.listing.files):
        raise FxError("--prune needs a folder with readable media in it. Nothing was deleted.")
    setup = settle(store.recipes(target.corpus) if target.is_registered else {}, features, fps, settings or {})
    store.add_corpus(target.corpus, target.folder)
    plan = make_plan(store, target, setup, replace=replace, prune=prune)

    tally = Tally(plan.tasks)
    if plan.tasks or plan.replaces or target.listing.unreadable:
        tally = run_plan(store, target, setup, plan, _placement(plan, gpu, workers), progress)
    pruned = plan.vanished if prune else []
    if pruned or plan.cleared:
        store.prune(target.corpus, pruned + plan.cleared)
    derive_interaction(store, target.corpus, setup)
    causes = dict(sorted((_recorded_causes(store, target.corpus, plan.damaged) | tally.causes).items()))
    errors = pa.table({"item": to_arrow(causes, pa.string()), "cause": to_arrow(causes.values(), pa.string())})
    return Report(
        target.corpus,
        tally.done,
        plan.skipped,
        errors,
        tally.frames,
        time.monotonic() - started,
        vanished=len(plan.vanished) - len(pruned),
        pruned=len(pruned),
        unknown=dict(target.listing.unknown.most_common()),
    )


def run_plan(
    store: Store,
    target: Target,
    setup: Setup,
    plan: Plan,
    placement: Placement,
    progress: Callable[[Progress], None] | None = None,
) -> Tally:
    models = setup.models({name for task in plan.tasks for name in task.features})
    ensure_present(models)
    tasks = {task.item: task for task in _ordered(plan.tasks, placement.workers)}
    with contextlib.ExitStack() as stack:
        # The networks must be known to run before anything is replaced.
        pool = stack.enter_context(Pool(target.folder, setup, models, placement))
        store.declare(target.corpus, setup.recipes(), replace=plan.replaces)
        store.declare(target.corpus, setup.recipes(derived=True), replace=True)
        tally = Tally(plan.tasks)
        recorder = stack.enter_context(recording(store, target.corpus, setup, plan, placement, tally))
        # Registered again, so that the workers have stopped before their scratch folder goes.
        stack.push(pool)
        for item, cause in target.listing.unreadable.items():
            recorder.put(Outcome(item, cause))
            tally.causes[item] = cause
        stamps, reported = {}, 0.0
        for message in pool.run(tasks.values(), recorder.scratch):
            if isinstance(message, Outcome):
                recorder.put(message, tasks[message.item])
                if message.facts:
                    stamps[message.item] = (message.stamp, message.facts["hash"])
            if message:
                tally.count(message)
            recorder.commit_if_due()
            if progress and time.monotonic() - reported > _PROGRESS_EVERY_S:
                progress(tally.progress())
                reported = time.monotonic()
    store.save_file_stamps(target.corpus, store.file_stamps(target.corpus) | stamps)
    if progress:
        progress(tally.progress())
    return tally


def _placement(plan: Plan, gpu: bool, workers: int | None) -> Placement:
    if workers is None:
        import joblib  # It knows of containers' and schedulers' limits.

        workers = joblib.cpu_count()
    workers = max(1, min(workers, len(plan.tasks)))
    return Placement.on_gpu(workers) if gpu else Placement(workers)


def _ordered(tasks: list[Task], workers: int) -> list[Task]:
    """By name, which keeps Parquet's statistics useful; but large files first, so that none is left to run alone."""
    large = _LARGE_SHARE * sum(task.file.size for task in tasks) / workers
    return sorted(tasks, key=lambda task: (-task.file.size if task.file.size > large else 0, task.item))


def _recorded_causes(store: Store, corpus: str, items: list[str]) -> dict[str, str]:
    if not items:
        return {}
    rows = store.query("select item, cause from errors where corpus = ?", [corpus]).to_pylist()
    wanted = set(items)
    return {row["item"]: row["cause"] for row in rows if row["item"] in wanted}
