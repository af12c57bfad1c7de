"""A worker process: decodes items and runs their extractors."""

import errno
import gc
import threading
import time
import warnings
from collections.abc import Callable
from typing import Any

from fx.extractors.item import extract_item
from fx.extractors.media.open import open_item
from fx.extractors.media.source import MediaError
from fx.extractors.models.engine import Engine
from fx.extractors.models.model import Infer
from fx.extractors.models.sessions import NetworkError
from fx.pipeline.child import connect_to_parent
from fx.pipeline.files import content_hash, current_stamp
from fx.pipeline.messages import Advance, Assignment, Fatal, Outcome, Ready, WorkerOrders
from fx.pipeline.shared_engine import RemoteEngine

_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_REPORT_EVERY_S = 0.25


def main() -> None:
    # Pillow warns of odd metadata and of pictures that are merely large.
    warnings.filterwarnings("ignore", module="PIL")
    messages, send = connect_to_parent()
    orders: WorkerOrders = messages.get()

    def lane(infer: Infer) -> None:
        while True:
            send(_attempt(messages.get(), orders, infer, send))

    try:
        engines: list[Infer] = [
            RemoteEngine(orders.engine) if orders.engine else Engine.on(None, orders.models)
            for _ in range(orders.lanes)
        ]
    except NetworkError as error:
        send(Fatal(error))
        return
    gc.freeze()  # What is imported stays, so collections need not walk through it.
    send(Ready())
    for infer in engines[1:]:
        threading.Thread(target=lane, args=(infer,), daemon=True).start()
    lane(engines[0])


def _attempt(
    assignment: Assignment, orders: WorkerOrders, infer: Infer, send: Callable[[Any], None]
) -> Outcome | Fatal:
    item = assignment.task.item
    try:
        return _extract(assignment, orders, infer, send)
    except MediaError as error:
        return Outcome(item, str(error))
    except NetworkError as error:
        return Fatal(error)
    except OSError as error:
        if error.errno in _DISK_FULL:
            return Fatal(error)
        return Outcome(item, f"the file cannot be read: {error.strerror or error}")
    except Exception as error:
        return Outcome(item, f"extraction failed with {type(error).__name__}: {error}")


def _extract(assignment: Assignment, orders: WorkerOrders, infer: Infer, send: Callable[[Any], None]) -> Outcome:
    task, reported = assignment.task, time.monotonic()

    def report(frames: int, share: float) -> None:
        nonlocal reported
        if time.monotonic() - reported > _REPORT_EVERY_S:
            reported = time.monotonic()
            send(Advance(task.item, frames, share))

    files = (orders.folder, task.item, task.file.recording)
    stamp, digest = current_stamp(*files), content_hash(*files)
    source = open_item(*files, orders.setup.rgbd)
    result = extract_item(source, task.item, orders.setup.job(task.features), infer, assignment.scratch, report)
    # The features were chosen for the content that the plan saw. A stamp also changes with a file's permissions.
    if task.hash not in (None, digest) or (current_stamp(*files) != stamp and content_hash(*files) != digest):
        raise MediaError("the file changed while it was being read")
    facts = {"item": task.item, **result.facts, "complete": not result.damage, "size": task.file.size, "hash": digest}
    rows = {table.name: spool for table, spool in result.rows.items()}
    return Outcome(task.item, result.damage, facts, stamp, rows)
