"""Write ONNX graphs of DINOv2, ResNet-50 and VGG16 from their published weights, so that nothing needs PyTorch.

Each takes 224 x 224 pixels.
"""

from collections.abc import Callable

import cv2
import numpy as np

from fx.extractors.models.backbones import IMAGENET_MEAN, IMAGENET_STD, SIDE
from fx.extractors.models.onnx_builder import GraphBuilder

Weights = Callable[[str], np.ndarray]
"""A tensor by its name in the safetensors file."""


def resnet50(weights: Weights) -> bytes:
    """The 2,048 means of the last block (He et al. 2016)."""
    graph = GraphBuilder()

    def convolution(value: str, name: str, norm: str, stride: int = 1) -> str:
        scale = weights(f"{norm}.weight") / np.sqrt(weights(f"{norm}.running_var") + 1e-5)
        kernel = weights(f"{name}.weight") * scale[:, None, None, None]
        bias = weights(f"{norm}.bias") - weights(f"{norm}.running_mean") * scale
        return graph.add("Conv", value, kernel, bias, strides=[stride] * 2, pads=[kernel.shape[2] // 2] * 4)

    value = graph.add("Relu", convolution(_normalised(graph), "conv1", "bn1", 2))
    value = graph.add("MaxPool", value, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for stage, blocks in enumerate((3, 4, 6, 3), 1):
        for index in range(blocks):
            block, stride = f"layer{stage}.{index}", 2 if stage > 1 and index == 0 else 1
            inner = graph.add("Relu", convolution(value, f"{block}.conv1", f"{block}.bn1"))
            inner = graph.add("Relu", convolution(inner, f"{block}.conv2", f"{block}.bn2", stride))
            if index == 0:
                value = convolution(value, f"{block}.downsample.0", f"{block}.downsample.1", stride)
            value = graph.add("Relu", graph.add("Add", convolution(inner, f"{block}.conv3", f"{block}.bn3"), value))
    return graph.serialise([graph.add("Flatten", graph.add("GlobalAveragePool", value))], (SIDE, SIDE))


def vgg16(weights: Weights) -> bytes:
    """The last pooling's 512 x 7 x 7 values, channel by channel (Simonyan and Zisserman 2015)."""
    graph = GraphBuilder()
    value = _normalised(graph)
    for stage in (0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28):
        for layer in stage:
            kernel, bias = (weights(f"features.{layer}.{part}") for part in ("weight", "bias"))
            value = graph.add("Relu", graph.add("Conv", value, kernel, bias, pads=[1] * 4))
        value = graph.add("MaxPool", value, kernel_shape=[2, 2], strides=[2, 2])
    return graph.serialise([graph.add("Flatten", value)], (SIDE, SIDE))


def dinov2_small(weights: Weights) -> bytes:
    """The class token and the mean of the patch tokens, 384 values each (Oquab et al. 2024)."""
    graph = GraphBuilder()
    width, heads, patch = 384, 6, 14
    grid = SIDE // patch

    def linear(value: str, name: str, scale: np.ndarray | float = 1.0) -> str:
        product = graph.add("MatMul", value, weights(f"{name}.weight").T * scale)
        return graph.add("Add", product, weights(f"{name}.bias") * scale)

    def norm(value: str, name: str) -> str:
        return graph.add("LayerNormalization", value, weights(f"{name}.weight"), weights(f"{name}.bias"), epsilon=1e-6)

    def by_head(value: str, order: list[int]) -> str:
        return graph.add("Transpose", graph.add("Reshape", value, np.array([0, 0, heads, -1])), perm=order)

    def attention(value: str, name: str) -> str:
        queries = by_head(linear(value, f"{name}.query", (width // heads) ** -0.5), [0, 2, 1, 3])
        scores = graph.add("MatMul", queries, by_head(linear(value, f"{name}.key"), [0, 2, 3, 1]))
        mixed = graph.add("MatMul", graph.add("Softmax", scores), by_head(linear(value, f"{name}.value"), [0, 2, 1, 3]))
        return graph.add("Reshape", graph.add("Transpose", mixed, perm=[0, 2, 1, 3]), np.array([0, 0, -1]))

    def gelu(value: str) -> str:
        gate = graph.add("Add", graph.add("Erf", graph.add("Div", value, np.array(2**0.5))), np.array(1.0))
        return graph.add("Mul", graph.add("Mul", value, gate), np.array(0.5))

    # The positions were learned for a finer grid.
    first, others = np.split(weights("embeddings.position_embeddings")[0], [1])
    planes = others.T.reshape(width, round(len(others) ** 0.5), -1)
    others = np.array([cv2.resize(plane, (grid, grid), interpolation=cv2.INTER_CUBIC).ravel() for plane in planes]).T
    positions = np.concatenate([first + weights("embeddings.cls_token")[0], others])

    kernel, bias = (weights(f"embeddings.patch_embeddings.projection.{part}") for part in ("weight", "bias"))
    patches = graph.add("Conv", _normalised(graph), kernel, bias, strides=[patch] * 2)
    tokens = graph.add("Transpose", graph.add("Reshape", patches, np.array([0, width, -1])), perm=[0, 2, 1])
    tokens = graph.add("Add", graph.add("Pad", tokens, np.array([0, 1, 0, 0, 0, 0])), positions)
    for layer in (f"encoder.layer.{index}" for index in range(12)):
        first_gain, second_gain = (weights(f"{layer}.layer_scale{number}.lambda1") for number in (1, 2))
        attended = attention(norm(tokens, f"{layer}.norm1"), f"{layer}.attention.attention")
        tokens = graph.add("Add", tokens, linear(attended, f"{layer}.attention.output.dense", first_gain))
        widened = gelu(linear(norm(tokens, f"{layer}.norm2"), f"{layer}.mlp.fc1"))
        tokens = graph.add("Add", tokens, linear(widened, f"{layer}.mlp.fc2", second_gain))
    pooling = np.zeros((2, 1 + grid**2))
    pooling[0, 0], pooling[1, 1:] = 1, 1 / grid**2
    pooled = graph.add("MatMul", pooling, norm(tokens, "layernorm"))
    return graph.serialise([graph.add("Flatten", pooled)], (SIDE, SIDE))


def _normalised(graph: GraphBuilder) -> str:
    mean, std = (255 * np.array(values)[:, None, None] for values in (IMAGENET_MEAN, IMAGENET_STD))
    return graph.add("Div", graph.add("Sub", graph.add("Cast", graph.input, to=1), mean), std)
