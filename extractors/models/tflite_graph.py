"""Read a TFLite file as a plain list of operators with dense float weights."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import tflite

_OPERATOR_NAMES = {code: name for name, code in vars(tflite.BuiltinOperator).items() if name.isupper()}
_OPTION_NAMES = {code: name for name, code in vars(tflite.BuiltinOptions).items() if name.endswith("Options")}
_DTYPES = {
    tflite.TensorType.FLOAT32: np.float32,
    tflite.TensorType.FLOAT16: np.float16,
    tflite.TensorType.INT32: np.int32,
}
_INDEX_VECTORS = {
    tflite.SparseIndexVector.Int32Vector: tflite.Int32Vector,
    tflite.SparseIndexVector.Uint16Vector: tflite.Uint16Vector,
    tflite.SparseIndexVector.Uint8Vector: tflite.Uint8Vector,
}


@dataclass(frozen=True)
class Operator:
    kind: str
    inputs: list[int]
    output: int
    options: Any


@dataclass(frozen=True)
class TfliteGraph:
    """Tensors are numbered as in the file, and shapes are NHWC."""

    operators: list[Operator]
    constants: dict[int, np.ndarray]
    shapes: list[list[int]]
    input: int
    outputs: list[int]


def read_tflite(content: bytes) -> TfliteGraph:
    model = tflite.Model.GetRootAs(content)
    graph = model.Subgraphs(0)
    tensors = [graph.Tensors(index) for index in range(graph.TensorsLength())]
    shapes = [[tensor.Shape(axis) for axis in range(tensor.ShapeLength())] for tensor in tensors]
    constants = {
        index: _constant(tensor, model.Buffers(tensor.Buffer()).DataAsNumpy(), shapes[index])
        for index, tensor in enumerate(tensors)
        if model.Buffers(tensor.Buffer()).DataLength()
    }
    operators = []
    for entry in map(graph.Operators, range(graph.OperatorsLength())):
        code = model.OperatorCodes(entry.OpcodeIndex())
        kind = (code.CustomCode() or b"").decode() or _OPERATOR_NAMES[code.BuiltinCode()]
        inputs, output = entry.InputsAsNumpy().tolist(), entry.Outputs(0)
        if kind in ("DEQUANTIZE", "DENSIFY"):
            constants[output] = constants[inputs[0]]
        else:
            operators.append(Operator(kind, inputs, output, _options(entry)))
    return TfliteGraph(operators, constants, shapes, graph.Inputs(0), graph.OutputsAsNumpy().tolist())


def _options(entry: Any) -> Any:
    table = entry.BuiltinOptions()
    return table and _view(getattr(tflite, _OPTION_NAMES[entry.BuiltinOptionsType()]), table)


def _view(kind: type, table: Any) -> Any:
    """A flatbuffer union member, as its real type."""
    view = kind()
    view.Init(table.Bytes, table.Pos)
    return view


def _constant(tensor: Any, content: np.ndarray, shape: list[int]) -> np.ndarray:
    values = content.view(_DTYPES[tensor.Type()])
    if values.dtype == np.float16:
        values = values.astype(np.float32)
    sparsity = tensor.Sparsity()
    if sparsity is None:
        return values.reshape(shape)
    # MediaPipe's sparse weights are compressed rows along the last axis.
    last = sparsity.DimMetadata(sparsity.DimMetadataLength() - 1)
    starts = _view(_INDEX_VECTORS[last.ArraySegmentsType()], last.ArraySegments()).ValuesAsNumpy().astype(int)
    columns = _view(_INDEX_VECTORS[last.ArrayIndicesType()], last.ArrayIndices()).ValuesAsNumpy()
    dense = np.zeros((len(starts) - 1, shape[-1]), np.float32)
    dense[np.repeat(np.arange(len(dense)), np.diff(starts)), columns] = values
    return dense.reshape(shape)
