"""One extraction, from the request to its report."""

import contextlib
import json
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from fx.extractors.columns import to_arrow
from fx.extractors.models.registry import ensure_present
from fx.featurestore import AnyStore, open_store
from fx.pipeline.agenda import Agenda
from fx.pipeline.crew import Crew
from fx.pipeline.hosts import Hosts, Placement
from fx.pipeline.interaction import derive_interaction
from fx.pipeline.messages import Outcome, WorkerOrders
from fx.pipeline.plan import Plan, make_plan
from fx.pipeline.pool import Pool
from fx.pipeline.recipes import Setup, settle
from fx.pipeline.recording import recording
from fx.pipeline.remote_checks import Expectations
from fx.pipeline.report import Progress, Report
from fx.pipeline.shards import Shard, plan_shard
from fx.pipeline.tally import Tally
from fx.pipeline.target import Target, find_target
from fx.schemas.exceptions import FxError, UsageError

_PROGRESS_EVERY_S = 0.1
_ITEMS_TO_LOOK_FOR = 8
_STAMP_BYTES_HELD = 4 << 20


class Run:
    def __init__(
        self,
        store: AnyStore,
        hosts: Hosts,
        placement: Placement,
        patience: float,
        progress: Callable[[Progress], None] | None,
    ) -> None:
        self._store = open_store(store)
        self._hosts, self._placement, self._patience, self._progress = hosts, placement, patience, progress

    def extract(
        self,
        path: Path | None,
        corpus: str | None,
        features: str | Iterable[str] | None,
        fps: float | str | None,
        settings: Mapping[str, Any],
        shard_name: str | None,
        *,
        replace: bool,
        prune: bool,
    ) -> Report:
        store, started = self._store, time.monotonic()
        shard = None if shard_name is None else Shard.parse(shard_name)
        target = whole = find_target(store, path, corpus)
        if prune and not (whole.is_whole and whole.listing.files):
            raise FxError("--prune needs a folder with readable media in it. Nothing was deleted.")
        if shard and not whole.is_whole:
            raise UsageError("--shard splits a folder, and could pass over a single file. Leave it out.")
        setup = settle(store.recipes(whole.corpus) if whole.is_registered else {}, features, fps, settings)
        store.add_corpus(whole.corpus, whole.folder)
        if shard:
            target, plan = plan_shard(store, whole, setup, shard, replaces=replace, prune=prune)
        else:
            plan = make_plan(store, whole, setup, replace=replace, prune=prune)

        if plan.tasks and whole.listing.unknown.keys() & {".pkl", ".csv"}:
            from fx.pipeline.labels.corpora import (
                label_new_clips,
            )  # Most folders have no annotations, and need not wait.

            label_new_clips(store, whole)

        tally = Tally([])
        if plan.tasks or plan.replaces or target.listing.unreadable:
            tally = self._compute(target, setup, plan)
        self._hosts.close()
        pruned = plan.vanished if prune else []
        if pruned or plan.cleared:
            store.prune(target.corpus, pruned + plan.cleared)
        derive_interaction(store, target.corpus, setup, shard.holds if shard else lambda _: True)
        causes = dict(sorted((self._recorded_causes(target.corpus, plan.damaged) | tally.causes).items()))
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
            elsewhere=len(whole.listing.files) - len(target.listing.files),
        )

    def _compute(self, target: Target, setup: Setup, plan: Plan) -> Tally:
        store, crew = self._store, Crew(self._hosts, self._placement, self._orders(target, setup, plan))
        pool = Pool(crew, self._placement.lanes, self._patience)
        # The networks must be known to run before anything is replaced.
        pool.await_first(max(1, len(plan.tasks)))
        store.declare(target.corpus, setup.recipes(), replace=plan.replaces)
        store.declare(target.corpus, setup.recipes(derived=True), replace=True)
        tally = Tally(plan.tasks)
        tally.workers = len(crew.workers)
        with contextlib.ExitStack() as stack:
            stamps = stack.enter_context(tempfile.SpooledTemporaryFile(_STAMP_BYTES_HELD, "w+"))
            stack.callback(self._save_stamps, target.corpus, stamps)
            recorder = stack.enter_context(recording(store, target.corpus, setup, plan, self._placement, tally))
            # The workers must have stopped before their scratch folder goes.
            stack.callback(self._hosts.close)
            for item, cause in target.listing.unreadable.items():
                recorder.put(Outcome(item, cause))
                tally.causes[item] = cause
            reported = 0.0
            for outcome in pool.run(Agenda(plan.tasks, setup, crew.seats, recorder.scratch, tally)):
                if outcome:
                    recorder.put(outcome)
                    tally.count(outcome)
                    if outcome.facts:
                        print(json.dumps([outcome.item, (outcome.stamp, outcome.facts["hash"])]), file=stamps)
                tally.workers = max(tally.workers, len(crew.workers))
                recorder.commit_if_due()
                if self._progress and time.monotonic() - reported > _PROGRESS_EVERY_S:
                    self._progress(tally.progress())
                    reported = time.monotonic()
        if self._progress:
            self._progress(tally.progress())
        return tally

    def _orders(self, target: Target, setup: Setup, plan: Plan) -> WorkerOrders:
        models = setup.models({name for task in plan.tasks for name in task.features})
        ensure_present(models)
        expected = None
        if self._hosts.is_remote:
            items = tuple(task.item for task in plan.tasks[:: 1 + len(plan.tasks) // _ITEMS_TO_LOOK_FOR])
            expected = Expectations.here(setup, models, target.folder, items, self._store.path)
        return WorkerOrders(target.folder, setup, models, self._placement.lanes, expected)

    def _save_stamps(self, corpus: str, stamps: IO[str]) -> None:
        # They only spare the next run some hashing, so their failure must not hide what ended this one.
        with contextlib.suppress(FxError, OSError):
            stamps.seek(0)
            self._store.save_file_stamps(corpus, map(json.loads, stamps))

    def _recorded_causes(self, corpus: str, items: list[str]) -> dict[str, str]:
        if not items:
            return {}
        rows = self._store.query("select item, cause from errors where corpus = ?", [corpus]).to_pylist()
        wanted = set(items)
        return {row["item"]: row["cause"] for row in rows if row["item"] in wanted}
