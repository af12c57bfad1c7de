"""What the parent and its helper processes tell each other."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fx.extractors.item import Extraction
from fx.extractors.models.model import Model
from fx.extractors.passages import Passage, Reading
from fx.extractors.spool import Spool
from fx.pipeline.plan import Task
from fx.pipeline.recipes import Setup
from fx.pipeline.remote_checks import Expectations


@dataclass(frozen=True)
class EngineAddress:
    address: str
    key: bytes


@dataclass(frozen=True)
class EngineOrders:
    gpu: int | None
    models: set[Model]
    expected: Expectations | None


@dataclass(frozen=True)
class WorkerOrders:
    folder: Path
    setup: Setup
    models: set[Model]
    lanes: int
    """How many items to read at once."""
    expected: Expectations | None
    """For a worker on another machine to check."""
    engine: EngineAddress | None = None
    """Where a shared engine listens; None to run the networks in the worker."""


@dataclass(frozen=True)
class Ready:
    """The networks have loaded."""


@dataclass(frozen=True)
class Content:
    """A file as it was before it was read."""

    stamp: str
    hash: str
    size: int


@dataclass(frozen=True)
class Survey:
    """A video that is long enough to be shared."""

    content: Content
    seconds: float
    can_seek: bool


@dataclass(frozen=True)
class Whole:
    """Answered by an `Outcome`, or if `may_divide` perhaps by a `Survey`."""

    may_divide: bool


@dataclass(frozen=True)
class Undivided:
    """Those features of a shared video that must see all of it. Answered by an `Extraction`."""


@dataclass(frozen=True)
class Stitch:
    """Answered by an `Outcome`."""

    content: Content
    readings: tuple[Reading, ...]
    undivided: Extraction | None


Step = Whole | Passage | Undivided | Stitch


@dataclass(frozen=True)
class Assignment:
    number: int
    task: Task
    step: Step
    scratch: Path
    is_second_reading: bool = False
    has_spare_core: bool = False


@dataclass(frozen=True)
class Advance:
    """A sign of life."""

    number: int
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
class ReadAgain:
    """What was read cannot be trusted, though the file may be sound."""


Result = Outcome | Survey | Reading | Extraction | ReadAgain


@dataclass(frozen=True)
class Answer:
    number: int
    result: Result


@dataclass(frozen=True)
class Fatal:
    """No item is to blame, so the run stops."""

    error: Exception
