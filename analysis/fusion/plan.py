"""What a saved fusion model must be given, kept in its ONNX file."""

import msgspec

from fx.analysis.fusion.streams import Kind, Stream

PLAN = "fx.fusion"
"""The key in the file's metadata."""
FEATURES, PIXELS, SOUND, ATTRIBUTES = "features", "pixels", "sound", "attributes"
"""The graph's inputs, of which a model has some. They describe one item, and it predicts for each of its frames."""


class Plan(msgspec.Struct, frozen=True):
    streams: list[Stream]
    columns: list[list[str]]
    """Of each attribute."""
    test_frames: int
    finetuned: bool

    @property
    def reduced(self) -> list[int]:
        return [stream.reduced for stream in self.streams if stream.kind is Kind.ATTRIBUTE]
