"""What the parent and its helper processes tell each other."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fx.extractors.models.model import Model
from fx.extractors.spool import Spool
from fx.pipeline.plan import Task
from fx.pipeline.recipes import Setup


@dataclass(frozen=True)
class EngineAddress:
    address: str
    key: bytes


@dataclass(frozen=True)
class EngineOrders:
    gpu: int | None
    models: set[Model]


@dataclass(frozen=True)
class WorkerOrders:
    folder: Path
    setup: Setup
    models: set[Model]
    lanes: int
    """How many items to read at once."""
    engine: EngineAddress | None
    """Where a shared engine listens; None to run the networks in the worker."""


@dataclass(frozen=True)
class Ready:
    """The networks have loaded."""


@dataclass(frozen=True)
class Assignment:
    task: Task
    scratch: Path


@dataclass(frozen=True)
class Advance:
    item: str
    frames: int
    share: float


@dataclass(frozen=True)
class Outcome:
    item: str
    cause: str | None = None
    """Set for a file that gave nothing, and for one that broke off."""
    facts: dict[str, Any] | None = None
    """The row of `items`; None if the file gave nothing."""
    stamp: str = ""
    rows: dict[str, Spool] | None = None
    """By table name."""


@dataclass(frozen=True)
class Fatal:
    """No item is to blame, so the run stops."""

    error: Exception
