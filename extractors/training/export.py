"""A trained network as ONNX, and its trunk back from ONNX."""

from collections.abc import Sequence

import numpy as np
import onnx
import torch
from google.protobuf.message import DecodeError
from onnx import TensorProto, numpy_helper

from fx.extractors.models.manifest import LUMA
from fx.extractors.models.onnx_builder import GraphBuilder
from fx.extractors.training.heads import Head, NumberHead
from fx.extractors.training.network import VARIANCE_FLOOR, Layer, Residual, Trunk
from fx.schemas.exceptions import UsageError


def to_onnx(trunk: Trunk, heads: Sequence[Head], *, average_mirror: bool) -> bytes:
    """From 8-bit RGB crops to an output for each head: the classes' probabilities, or the number."""
    graph = GraphBuilder()
    pictures = _standardised(graph, trunk.grey)
    if average_mirror:
        backwards = (np.array([value]) for value in (-1, np.iinfo(np.int64).min, 3, -1))
        pictures = graph.add("Concat", pictures, graph.add("Slice", pictures, *backwards), axis=0)
    features = _features(graph, trunk, pictures)
    if average_mirror:
        pairs = graph.add("Reshape", features, np.array([2, -1, heads[0].in_features]))
        features = graph.add("ReduceMean", pairs, axes=[0], keepdims=0)
    return graph.serialise([_head(graph, head, features) for head in heads])


def load_trunk(trunk: Trunk, network: bytes) -> None:
    """Give the trunk the weights of a network that `to_onnx` wrote."""
    refusal = UsageError("Training can only start from a network that `fx models train` made.")
    try:
        graph = onnx.load_from_string(network).graph
    except DecodeError:
        raise refusal from None
    constants = {constant.name: numpy_helper.to_array(constant) for constant in graph.initializer}
    makers = {node.output[0]: node for node in graph.node}
    stored = [
        constants.get(name)
        for node in graph.node
        if node.op_type == "BatchNormalization" and node.input[0] in makers
        for name in (*makers[node.input[0]].input[1:], *node.input[1:])
    ]
    wanted = [tensor for layer in trunk.layers() for tensor in _tensors(layer)]
    if [getattr(array, "shape", None) for array in stored] != [tensor.shape for tensor in wanted]:
        raise refusal
    for tensor, array in zip(wanted, stored, strict=True):
        tensor.copy_(torch.tensor(array))


def _tensors(layer: Layer) -> list[torch.Tensor]:
    norm = layer.norm
    assert norm.running_mean is not None and norm.running_var is not None
    tensors = (layer.convolution.weight, norm.weight, norm.bias, norm.running_mean, norm.running_var)
    return [tensor.detach() for tensor in tensors]


def _standardised(graph: GraphBuilder, grey: bool) -> str:
    pictures = graph.add("Cast", graph.input, to=TensorProto.FLOAT)
    if grey:
        pictures = graph.add("Conv", pictures, np.tile(LUMA, (3, 1)).reshape(3, 3, 1, 1))
    centred = graph.add("Sub", pictures, graph.add("ReduceMean", pictures, axes=[1, 2, 3]))
    variance = graph.add("ReduceMean", graph.add("Mul", centred, centred), axes=[1, 2, 3])
    return graph.add("Div", centred, graph.add("Sqrt", graph.add("Add", variance, np.array(VARIANCE_FLOOR * 255**2))))


def _features(graph: GraphBuilder, trunk: Trunk, maps: str) -> str:
    for stage in trunk.stages:
        if isinstance(stage, Residual):
            maps = graph.add("Add", maps, _layer(graph, stage.second, _layer(graph, stage.first, maps)))
        else:
            assert isinstance(stage, Layer)
            maps = _layer(graph, stage, maps)
    return graph.add("Flatten", graph.add("GlobalAveragePool", maps))


def _layer(graph: GraphBuilder, layer: Layer, maps: str) -> str:
    # onnxruntime folds the normalisation in as it loads. Kept apart in the file, it lets training go on from here.
    filters, *statistics = (tensor.numpy() for tensor in _tensors(layer))
    maps = graph.add("Conv", maps, filters, strides=layer.convolution.stride, pads=[*layer.convolution.padding] * 2)
    return graph.add("Relu", graph.add("BatchNormalization", maps, *statistics, epsilon=layer.norm.eps))


def _head(graph: GraphBuilder, head: Head, features: str) -> str:
    logits = graph.add("Gemm", features, head.weight.detach().numpy(), head.bias.detach().numpy(), transB=1)
    probabilities = graph.add("Softmax", logits)
    if not isinstance(head, NumberHead):
        return probabilities
    mean = graph.add("MatMul", probabilities, head.centres.numpy()[:, None])
    return graph.add("Clip", mean, np.array(head.low), np.array(head.high))
