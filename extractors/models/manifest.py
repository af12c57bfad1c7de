"""How to feed a network and what its outputs mean, as a JSON file says it."""

import math
import re
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from fx.schemas.exceptions import UsageError

LUMA = (0.299, 0.587, 0.114)
"""The shares of red, green and blue in a grey input."""

_SMALLEST, _LARGEST = 8, 2048
_PerChannel = float | tuple[float, float, float]
_KEY_COLUMNS = ("corpus", "item", "frame", "t", "track")


def column_name(text: str) -> str:
    """`East Asian` gives `east_asian`, so that a query needs no quotes."""
    return re.sub(r"\W+", "_", text.casefold().replace("+", "_plus_")).strip("_")


class Output(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """One number, several numbers (`columns`), or probabilities that sum to 1 (`classes`)."""

    name: str = ""
    classes: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    activation: Literal["none", "softmax", "sigmoid"] = "none"
    tensor: str = ""
    """The graph's output. By default, outputs are taken in order."""
    range: tuple[float, float] | None = None
    """Of a number. The summary's histogram covers it."""

    def __post_init__(self) -> None:
        if bool(self.name) == bool(self.columns) or (self.columns and self.classes):
            raise ValueError("an output has a `name`, a `name` and `classes`, or only `columns`")
        if self.range and (self.classes or not -math.inf < self.range[0] < self.range[1] < math.inf):
            raise ValueError("an output's `range` is a number's lower end, then its higher one")
        if len(self.classes) == 1:
            raise ValueError("`classes` needs two names or more")
        if self.activation == "softmax" and len(self.value_columns) == 1:
            raise ValueError("the softmax of one value is always 1")
        for text in (*self.classes, *(self.columns or [self.name])):
            if not column_name(text):
                raise ValueError(f"{text!r} has no letter or digit to name a column with")

    @property
    def value_columns(self) -> list[str]:
        """The table's column for each of the output's values."""
        names = [f"{self.name}_{label}" for label in self.classes] or self.columns or [self.name]
        return [column_name(name) for name in names]

    @property
    def class_column(self) -> str:
        """The column that names the likeliest class."""
        return column_name(self.name)


class Terms(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    purpose: str = ""
    source: str = ""
    licence: str = ""
    citation: str = ""


class Manifest(Terms, frozen=True, kw_only=True):
    input: Literal["face", "frame"]
    size: int | tuple[int, int]
    scale: Annotated[float, Meta(ge=0.25, le=4)] = 1.0
    channels: Literal["RGB", "BGR", "grey"] = "RGB"
    layout: Literal["NCHW", "NHWC"] | None = None
    range: tuple[float, float] | None = None
    mean: _PerChannel = 0.0
    std: _PerChannel = 1.0
    outputs: Annotated[tuple[Output, ...], Meta(min_length=1)]
    sha256: str = ""

    def __post_init__(self) -> None:
        # Not declared with `Meta`: on a union with a tuple, that crashes msgspec 0.23 in the garbage collector.
        if not all(_SMALLEST <= side <= _LARGEST for side in self.pixels):
            raise ValueError(f"`size` must be from {_SMALLEST} to {_LARGEST}")
        spreads = self.std if isinstance(self.std, tuple) else (self.std,)
        if not all(0 < spread < math.inf for spread in spreads):
            raise ValueError("`std` must be above 0")
        if self.range and self.range[0] == self.range[1]:
            raise ValueError("`range` must have two different ends")
        if self.channels == "grey" and (isinstance(self.mean, tuple) or isinstance(self.std, tuple)):
            raise ValueError("a grey input takes one `mean` and one `std`")
        if self.input == "frame" and self.scale != 1:
            raise ValueError("`scale` sizes a face's crop, and does not apply to a frame")
        taken = list(_KEY_COLUMNS)
        for output in self.outputs:
            for name in (*output.value_columns, *([output.class_column] if output.classes else [])):
                if name in taken:
                    raise ValueError(f"the table would have two columns named {name!r}")
                taken.append(name)

    @property
    def pixels(self) -> tuple[int, int]:
        """The input's width and height."""
        return self.size if isinstance(self.size, tuple) else (self.size, self.size)

    def to_json(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"


def read_manifest(path: Path) -> Manifest:
    try:
        return msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=Manifest)
    except (msgspec.MsgspecError, UnicodeDecodeError) as error:
        raise UsageError(f"The manifest {path} cannot be used: {error}.") from None
