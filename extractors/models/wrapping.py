"""Wrap an ONNX graph so that it takes batches of 8-bit planar RGB, like every network in fx.

Only operators that mean the same in every opset are added, so an old graph needs no conversion.
"""

from collections.abc import Sequence

import numpy as np
from onnx import GraphProto, ModelProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from fx.extractors.models.manifest import LUMA, Manifest

# The first version in which a constant need not also be an input.
_MIN_IR_VERSION = 4
_MIXES = {"RGB": np.eye(3), "BGR": np.eye(3)[::-1], "grey": np.array([LUMA])}


def picture_inputs(graph: GraphProto) -> list[ValueInfoProto]:
    constants = {constant.name for constant in graph.initializer}
    return [value for value in graph.input if value.name not in constants]


def wrap(model: ModelProto, manifest: Manifest, tensors: Sequence[str], *, one_by_one: bool) -> ModelProto:
    """`manifest` has its layout and range filled in. The outputs are `tensors`, as a row of floats a picture."""
    inner = model.graph
    (picture,) = picture_inputs(inner)
    # A graph that was wrapped before holds these names already.
    prefix = f"fx{len(inner.node)}/"
    image, results = f"{prefix}image", [f"{prefix}output{index}" for index in range(len(tensors))]
    nodes, constants = _preparation(image, picture, manifest, prefix)
    nodes += inner.node
    constants += inner.initializer
    for tensor, result, output in zip(tensors, results, manifest.outputs, strict=True):
        activation = {"none": "Identity", "softmax": "Softmax", "sigmoid": "Sigmoid"}[output.activation]
        nodes += [
            helper.make_node("Cast", [tensor], [f"{result}/float"], to=TensorProto.FLOAT),
            helper.make_node("Flatten", [f"{result}/float"], [f"{result}/rows"], axis=1),
            helper.make_node(activation, [f"{result}/rows"], [result]),
        ]
    graph = _batch_graph(nodes, image, results, constants)
    graph.sparse_initializer.extend(inner.sparse_initializer)
    return helper.make_model(
        _looped(graph, prefix) if one_by_one else graph,
        opset_imports=model.opset_import,
        functions=model.functions,
        ir_version=max(model.ir_version, _MIN_IR_VERSION),
    )


def _preparation(
    image: str, picture: ValueInfoProto, manifest: Manifest, prefix: str
) -> tuple[list[NodeProto], list[TensorProto]]:
    """Channel order, grey and normalisation are together one 1x1 convolution."""
    assert manifest.range is not None
    black, white = manifest.range
    mix = _MIXES[manifest.channels]
    mean, std = (np.broadcast_to(value, len(mix)) for value in (manifest.mean, manifest.std))
    weights, bias = mix * (white - black) / 255 / std[:, None], (black - mean) / std
    kind = picture.type.tensor_type.elem_type
    nodes, constants, value = [], [], image
    if not np.array_equal(weights, np.eye(3)) or bias.any():
        # A cast to whole numbers rounds down.
        bias = bias + (0.5 if kind == TensorProto.UINT8 else 0)
        constants = [
            numpy_helper.from_array(weights[:, :, None, None].astype(np.float32), f"{prefix}weights"),
            numpy_helper.from_array(bias.astype(np.float32), f"{prefix}bias"),
        ]
        value = f"{prefix}normalised"
        nodes += [
            helper.make_node("Cast", [image], [f"{prefix}float"], to=TensorProto.FLOAT),
            helper.make_node("Conv", [f"{prefix}float", *(constant.name for constant in constants)], [value]),
        ]
    if manifest.layout == "NHWC":
        nodes.append(helper.make_node("Transpose", [value], [value := f"{prefix}interleaved"], perm=[0, 2, 3, 1]))
    return [*nodes, helper.make_node("Cast", [value], [picture.name], to=kind)], constants


def _batch_graph(
    nodes: Sequence[NodeProto], image: str, results: Sequence[str], constants: Sequence[TensorProto]
) -> GraphProto:
    inputs = [helper.make_tensor_value_info(image, TensorProto.UINT8, ["batch", 3, "height", "width"])]
    outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, None]) for name in results]
    return helper.make_graph(nodes, "fx", inputs, outputs, constants)


def _looped(single: GraphProto, prefix: str) -> GraphProto:
    """Run a graph that can take only one picture on each picture of a batch."""

    def own(*names: str) -> list[str]:
        return [f"{prefix}loop/{name}" for name in names]

    def scalars(kind: int, *names: str) -> list[ValueInfoProto]:
        return [helper.make_tensor_value_info(name, kind, []) for name in own(*names)]

    # Old opsets insist that a loop carries a value, so a spare one is handed along.
    steps = [
        helper.make_node("Reshape", own("turn", "one"), own("row")),
        helper.make_node("Gather", own("batch", "row"), [single.input[0].name]),
        helper.make_node("Identity", own("going"), own("goes_on")),
        helper.make_node("Identity", own("spare_in"), own("spare_out")),
        *single.node,
    ]
    inputs = scalars(TensorProto.INT64, "turn") + scalars(TensorProto.BOOL, "going", "spare_in")
    outputs = [*scalars(TensorProto.BOOL, "goes_on", "spare_out"), *single.output]
    body = helper.make_graph(
        steps, "one picture", inputs, outputs, single.initializer, sparse_initializer=single.sparse_initializer
    )
    stacks, results = ([f"{output.name}/{form}" for output in single.output] for form in ("stacked", "all"))
    nodes = [
        helper.make_node("Shape", own("batch"), own("shape")),
        helper.make_node("Gather", own("shape", "zero"), own("count")),
        helper.make_node("Loop", own("count", "yes", "yes"), own("spare") + stacks, body=body),
        *(helper.make_node("Flatten", [stack], [result]) for stack, result in zip(stacks, results, strict=True)),
    ]
    values = np.array(0, np.int64), np.array([1], np.int64), np.array(True)
    constants = list(map(numpy_helper.from_array, values, own("zero", "one", "yes")))
    return _batch_graph(nodes, own("batch")[0], results, constants)
