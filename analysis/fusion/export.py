"""A trained fusion network as one ONNX graph."""

import msgspec
import numpy as np
import onnx
import torch
from onnx import TensorProto, compose, helper
from torch import nn

from fx.analysis.fusion.network import Attributes, FusionNetwork, Scaled
from fx.analysis.fusion.plan import ATTRIBUTES, FEATURES, PIXELS, PLAN, SOUND, Plan
from fx.analysis.fusion.resnets import SOUND_KERNEL, SOUND_STRIDE, ResNet50, SoundLayer, SoundNetwork
from fx.analysis.fusion.scaling import FARTHEST, Scaling
from fx.extractors.models import backbone_graphs
from fx.extractors.models.onnx_builder import GraphBuilder


def to_onnx(network: FusionNetwork, labels: Scaling, plan: Plan) -> onnx.ModelProto:
    graph, streams, shapes = GraphBuilder(), [], dict[str, list[str | int]]()
    if sight := network.sight:
        shapes[FEATURES] = ["batch", sight.layer.in_features]
        streams.append(_dense(graph, sight.layer, _scaled(graph, sight.scaled, FEATURES)))
    if network.hearing:
        shapes[SOUND] = [1, "samples"]
        streams.append(_heard(graph, network.hearing))
    if network.attributes:
        shapes[ATTRIBUTES] = [1, sum(network.attributes.widths)]
        streams.append(_described(graph, network.attributes))
    # Each stream passes its own part of the head, so that the item's one row is added to every frame's.
    parts = zip(streams, network.head.weight.split(network.widths, dim=1), strict=True)
    logits = graph.add(
        "Sum", *(graph.add("MatMul", row, _array(part).T) for row, part in parts), _array(network.head.bias)
    )
    values = graph.add("Add", graph.add("Mul", graph.add("Sigmoid", logits), labels.unit), labels.offset)

    model = graph.of_rows(1, values, "predictions")
    del model.graph.input[:]
    model.graph.input.extend(helper.make_tensor_value_info(name, TensorProto.FLOAT, of) for name, of in shapes.items())
    if sight and sight.resnet:
        model = _behind(sight.resnet, model)
    model.metadata_props.add(key=PLAN, value=msgspec.json.encode(plan).decode())
    return model


def _behind(resnet: ResNet50, model: onnx.ModelProto) -> onnx.ModelProto:
    """With pixels in the place of their features."""
    weights = resnet.state_dict()
    first = compose.add_prefix(
        onnx.load_from_string(backbone_graphs.resnet50(lambda name: _array(weights[name]))), "resnet/"
    )
    first.graph.node.insert(0, helper.make_node("Identity", [PIXELS], [first.graph.input[0].name]))
    first.graph.input[0].name = PIXELS
    return compose.merge_models(first, model, [(first.graph.output[0].name, FEATURES)])


def _array(tensor: torch.Tensor) -> np.ndarray:
    return tensor.detach().cpu().numpy()


def _scaled(graph: GraphBuilder, scaled: Scaled, value: str) -> str:
    return graph.add("Div", graph.add("Sub", value, _array(scaled.offset)), _array(scaled.unit))


def _dense(graph: GraphBuilder, layer: nn.Module, value: str) -> str:
    return graph.add("Relu", graph.add("Gemm", value, *map(_array, layer.parameters()), transB=1))


def _described(graph: GraphBuilder, attributes: Attributes) -> str:
    rows = _scaled(graph, attributes.scaled, ATTRIBUTES)
    rows = graph.add("Where", graph.add("IsNaN", rows), np.array(0.0), rows)
    rows, parts = graph.add("Clip", rows, np.array(-FARTHEST), np.array(FARTHEST)), []
    for layer, width, end in zip(attributes.own, attributes.widths, np.cumsum(attributes.widths), strict=True):
        part = graph.add("Slice", rows, np.array([end - width]), np.array([end]), np.array([1]))
        parts.append(part if isinstance(layer, nn.Identity) else _dense(graph, layer, part))
    return _dense(graph, attributes.joint, graph.add("Concat", *parts, axis=1))


def _heard(graph: GraphBuilder, hearing: SoundNetwork) -> str:
    def passed(layer: SoundLayer, value: str) -> str:
        convolution, norm = layer.convolution, layer.norm.state_dict()
        value = graph.add(
            "Conv", value, _array(convolution.weight), strides=convolution.stride, pads=[*convolution.padding] * 2
        )
        statistics = (_array(norm[name]) for name in ("weight", "bias", "running_mean", "running_var"))
        return graph.add("BatchNormalization", value, *statistics, epsilon=layer.norm.eps)

    value = graph.add("Relu", passed(hearing.stem, graph.add("Unsqueeze", SOUND, np.array([1]))))
    value = graph.add(
        "MaxPool", value, kernel_shape=[SOUND_KERNEL], strides=[SOUND_STRIDE], pads=[SOUND_KERNEL // 2] * 2
    )
    for block in hearing.blocks:
        inner = passed(block.second, graph.add("Relu", passed(block.first, value)))
        value = graph.add("Relu", graph.add("Add", inner, passed(block.shortcut, value) if block.shortcut else value))
    return graph.add("Flatten", graph.add("GlobalAveragePool", value))
