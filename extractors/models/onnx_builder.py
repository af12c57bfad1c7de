"""Write an ONNX graph one operator at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

_OPSET = 17
_IR_VERSION = 9


class GraphBuilder:
    """Values are named by strings; an array passed as an input becomes a constant."""

    input = "image"

    def __init__(self) -> None:
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def add(self, kind: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"{kind}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def serialise(self, outputs: Sequence[str], size: tuple[int, int] | None = None) -> bytes:
        """The model, from a batch of 8-bit planar RGB pictures to a row of floats a picture in each output."""
        width, height = size or ("width", "height")
        graph = helper.make_graph(
            self._nodes,
            "fx",
            [helper.make_tensor_value_info(self.input, TensorProto.UINT8, ["batch", 3, height, width])],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", None]) for name in outputs],
            self._constants,
        )
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", _OPSET)], ir_version=_IR_VERSION)
        return model.SerializeToString()

    def _constant(self, value: np.ndarray) -> str:
        name = f"constant_{len(self._constants)}"
        self._constants.append(
            numpy_helper.from_array(value.astype(np.float32) if value.dtype.kind == "f" else value, name)
        )
        return name
