"""Write an ONNX graph one operator at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from onnx import ModelProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

_OPSETS = {"": 17, "ai.onnx.ml": 3}
_IR_VERSION = 9


class GraphBuilder:
    """Values are named by strings; an array passed as an input becomes a constant."""

    def __init__(self, input: str = "image") -> None:
        self.input = input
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
        pictures = helper.make_tensor_value_info(self.input, TensorProto.UINT8, ["batch", 3, height, width])
        return self._model(pictures, outputs).SerializeToString()

    def of_rows(self, width: int, output: str, name: str) -> ModelProto:
        """The model, from rows of floats to rows of floats, whose output gets this name."""
        self._nodes.append(helper.make_node("Identity", [output], [name]))
        return self._model(helper.make_tensor_value_info(self.input, TensorProto.FLOAT, ["batch", width]), [name])

    def _model(self, input: ValueInfoProto, outputs: Sequence[str]) -> ModelProto:
        rows = [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", None]) for name in outputs]
        graph = helper.make_graph(self._nodes, "fx", [input], rows, self._constants)
        domains = sorted({node.domain for node in self._nodes})
        opsets = [helper.make_opsetid(domain, _OPSETS[domain]) for domain in domains]
        return helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)

    def _constant(self, value: np.ndarray) -> str:
        name = f"constant_{len(self._constants)}"
        self._constants.append(
            numpy_helper.from_array(value.astype(np.float32) if value.dtype.kind == "f" else value, name)
        )
        return name
