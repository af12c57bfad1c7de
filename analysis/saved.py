"""A trained model as one ONNX file, whose card says what it needs and what it gives."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from fx.analysis.targets import Target
from fx.featurestore.durable import sync_file
from fx.schemas.exceptions import FxError

if TYPE_CHECKING:
    import onnx

_CARD = "fx.card"
_MOST_BYTES = 2**31 - 2**24


class Card(msgspec.Struct, frozen=True):
    request: dict[str, Any]
    """The options that it was trained with."""
    inputs: list[str]
    """The features, in the order of the input's columns."""
    classes: dict[str, list[str]]
    """By target, in the order of the output's columns; none for a number."""
    recipes: dict[str, dict[str, Any]]
    """The extractors' versions, settings and models, by table."""
    items: int
    fx: str

    @property
    def targets(self) -> list[Target]:
        return [Target(name, np.empty(0), tuple(classes)) for name, classes in self.classes.items()]


def write_model(model: "onnx.ModelProto", card: Card, path: Path) -> None:
    model.metadata_props.add(key=_CARD, value=msgspec.json.encode(card).decode())
    if sum(len(tensor.raw_data) for tensor in model.graph.initializer) > _MOST_BYTES:
        raise FxError("The model would pass ONNX's limit of 2 GB. Use fewer features, --pca N, or --model ridge.")
    path.write_bytes(model.SerializeToString())
    sync_file(path)


def open_model(path: Path) -> tuple[Card, Any]:
    """Its card, and a session."""
    from fx.extractors.models.sessions import NetworkError, open_session

    try:
        session = open_session(path, None)
        return msgspec.json.decode(session.get_modelmeta().custom_metadata_map[_CARD], type=Card), session
    except (NetworkError, KeyError, msgspec.MsgspecError):
        raise FxError(f"{path} is damaged, or was not saved by `fx train`. Train the model again.") from None
