"""The contract between a feature and the rest of fx."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pyarrow as pa

from fx.extractors.media.source import Source
from fx.extractors.models.model import Infer, Model
from fx.schemas.table import Table

if TYPE_CHECKING:
    from fx.extractors.faces.people import People
    from fx.extractors.window import Window

Columns = Mapping[str, Any]
"""Columns by name, as lists or NumPy arrays, without `item`. A list column is a 2-D array. NaN is stored as NULL."""


class Need(Enum):
    """A shared step. It runs once an item, however many extractors need it."""

    FACES = "faces"
    SILHOUETTES = "silhouettes"
    """They are given to people by their faces, so name `FACES` too."""
    SOUND = "sound"


class Division(Enum):
    """How an extractor can take part when several workers share a long video."""

    NONE = "none"
    """One instance sees the whole item."""
    BY_STRETCH = "by stretch"
    """Each stretch has an instance of its own, which is first shown the sampled frame before it, without faces.

    Rows may depend on nothing earlier. Frame numbers and tracklets are provisional, and are put right only in the
    columns `frame` and `track`. Yet another instance revises the rows. It cannot need silhouettes or sound.
    """
    BY_NOTES = "by notes"
    """Workers take its `note` of each window. One instance then sees all windows, without pixels or meshes."""


@dataclass(frozen=True)
class NoSettings:
    pass


class Extractor:
    """Turns windows of frames into rows. One instance sees one item, from its first frame to its last."""

    name: ClassVar[str]
    version: ClassVar[int]
    """Raise it when the values change: a table never mixes versions."""
    summary: ClassVar[str]
    tables: ClassVar[tuple[Table, ...]]
    needs: ClassVar[tuple[Need, ...]] = ()
    builds_on: ClassVar[tuple[str, ...]] = ()
    """Features whose stored rows it is computed from, instead of from the media. The pipeline does that."""
    is_default: ClassVar[bool] = False
    division: ClassVar[Division] = Division.NONE
    """It is not inherited, since a subclass may keep more state."""
    Settings: ClassVar[type] = NoSettings
    """A frozen dataclass whose fields are made with `fx.extractors.settings.setting`."""

    def __init__(self, settings: Any, infer: Infer) -> None:
        self.settings = settings
        self.infer = infer

    @classmethod
    def models(cls, settings: Any) -> tuple[Model, ...]:
        """The networks that it runs with these settings. They are fetched beforehand, and their hashes recorded."""
        return ()

    @classmethod
    def needs_with(cls, settings: Any) -> tuple[Need, ...]:
        """Override it where `needs` depends on the settings."""
        return cls.needs

    @classmethod
    def division_with(cls, settings: Any) -> Division:
        """Override it where `division` depends on the settings."""
        return vars(cls).get("division", Division.NONE)

    def begin(self, source: Source) -> bool:
        """Whether it has anything to say about this item."""
        return source.has_colour

    def note(self, window: "Window") -> Any:
        """What `extract` needs to know of this window's pixels and meshes, if the division is `BY_NOTES`."""
        return None

    def extract(self, window: "Window") -> Mapping[Table, Columns]:
        """This window's rows. A `track` column takes tracklets, which fx replaces with tracks."""
        return {}

    def hear(self, samples: np.ndarray) -> Mapping[Table, Columns]:
        """The rows that the next stretch of sound completes, if it needs `SOUND`."""
        return {}

    def finish(self) -> Mapping[Table, Columns]:
        """The rows that were waiting for the item's end."""
        return {}

    def revise(self, table: Table, rows: pa.RecordBatch, people: "People") -> pa.RecordBatch:
        """The final form of some rows, once the item has ended and its main person is known.

        `rows` also has any further columns that `extract` gave, to which the table's schema is then blind.
        """
        return rows
