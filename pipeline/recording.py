"""Put a run's outcomes, and the run's own row, into the store."""

import contextlib
import dataclasses
import json
import platform
import secrets
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from importlib import metadata
from typing import Any

from fx.extractors.columns import to_batch
from fx.extractors.models.model import Model
from fx.featurestore import Store, Writer
from fx.pipeline.hosts import Placement
from fx.pipeline.messages import Outcome
from fx.pipeline.plan import Plan
from fx.pipeline.recipes import Setup
from fx.pipeline.tally import Tally
from fx.schemas.exceptions import FxError
from fx.schemas.records import ERRORS, ITEMS
from fx.schemas.table import Table

_COMMIT_EVERY_S = 15
_LIBRARIES = ("fx", "av", "numpy", "onnxruntime", "onnxruntime-gpu", "opencv-python-headless", "pillow", "pyarrow")


class Recorder:
    def __init__(self, writer: Writer, run: str, setup: Setup, stored: dict[str, Any]) -> None:
        self._writer, self._run = writer, run
        self._tables = {table.name: table for table in setup.recipes()}
        # Rows that are derived later, or whose extractor is gone, would not match a changed file's frames.
        self._orphans = [name for name, recipe in stored.items() if "feature" in recipe and name not in self._tables]
        self._committed = time.monotonic()
        self.scratch = writer.scratch

    def put(self, outcome: Outcome) -> None:
        """A file that gave nothing keeps the rows it had. Its error has no fingerprint, so it is tried again."""
        tables: dict[Table, Any] = {self._tables[name]: spool for name, spool in (outcome.rows or {}).items()}
        drop = [ERRORS.name]
        if outcome.cause:
            tables[ERRORS] = [to_batch(ERRORS, {"item": [outcome.item], "cause": [outcome.cause], "run": [self._run]})]
        if ITEMS in tables:
            drop += self._orphans
        self._writer.put(outcome.item, outcome.facts["hash"] if outcome.facts else "", tables, drop)

    def commit_if_due(self) -> None:
        if time.monotonic() - self._committed > _COMMIT_EVERY_S:
            self._writer.commit()
            self._committed = time.monotonic()


@contextlib.contextmanager
def recording(
    store: Store, corpus: str, setup: Setup, plan: Plan, placement: Placement, tally: Tally
) -> Iterator[Recorder]:
    """Whatever ends the block, finished items are committed, and the run's row says how far it got."""
    features = sorted({name for task in plan.tasks for name in task.features})
    versions = {**_library_versions(), **{name: setup.kinds[name].version for name in features}}
    settings = {name: dataclasses.asdict(setup.settings[name]) for name in setup.settings}
    started = _now()
    provenance = {
        "run": f"{started:%Y%m%dT%H%M%S}-{secrets.token_hex(3)}",
        "device": "cpu" if placement.gpu is None else "cuda",
        "versions": versions,
    }
    models = sorted(setup.models(features), key=lambda model: model.name)
    terms = {
        model.name: _terms(model, [name for name in features if model in setup.models([name])]) for model in models
    }
    row = {
        **provenance,
        "started": started,
        "features": features,
        "settings": json.dumps({"fps": setup.fps, **settings}),
        "models": json.dumps({model.name: model.sha256 for model in models}),
        "versions": json.dumps({**versions, "model_terms": terms}),
        "skipped": plan.skipped,
    }
    with store.writer(corpus, provenance) as writer:
        writer.record_run({**row, "workers": tally.workers})

        def close() -> None:
            counts = {"done": tally.done, "failed": len(tally.causes), "frames": tally.frames, "workers": tally.workers}
            writer.record_run({**row, **counts, "finished": _now()})

        try:
            yield Recorder(writer, str(row["run"]), setup, store.recipes(corpus))
        except BaseException:
            with contextlib.suppress(FxError, OSError):  # Most likely the same cause again.
                close()
            raise
        close()


def _terms(model: Model, features: list[str]) -> dict[str, Any]:
    """What a methods section needs to say of a network."""
    described = {field: getattr(model, field) for field in ("purpose", "source", "citation", "licence", "sha256")}
    return {**described, "features": features}


def _now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def _library_versions() -> dict[str, str]:
    found = {name: found.version for name in _LIBRARIES for found in metadata.distributions(name=name)}
    return {"python": platform.python_version(), **found}
