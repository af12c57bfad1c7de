"""Convert MediaPipe's TFLite networks to ONNX graphs that onnxruntime runs in its blocked layout.

The graphs take 8-bit planar RGB in batches of any size, and return each output flattened in TFLite's order. Leaving the
blocked layout costs more than most operators do, so PReLU and channel padding are spelt with operators that stay in it.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import tflite

from fx.extractors.models.onnx_builder import GraphBuilder
from fx.extractors.models.tflite_graph import Operator, TfliteGraph

_UNTRIM_STRIDE = 8

Margins = tuple[int, int, int, int]
"""Left, top, right and bottom."""


def convert(source: TfliteGraph, input_range: tuple[float, float], trim: Margins | None = None) -> bytes:
    """`input_range` is what the network expects for the pixel values 0 and 255.

    Without `trim` the picture's size is free. With it, the graph takes the network's own size less these margins, which
    are multiples of 8. The early layers, which cost the most, skip them; they are filled with zeros further on.
    """
    return _Conversion(source, input_range).serialise(trim)


@dataclass(frozen=True)
class _Value:
    """A TFLite tensor, as `factor` times an ONNX value with `border` zeros around it, and perhaps yet to be `enlarged`.

    A convolution absorbs the first two for nothing, and a pointwise one is cheaper before the enlargement.
    """

    name: str
    factor: float = 1.0
    border: int = 0
    enlarged: Callable[[str], str] | None = None


class _Conversion:
    def __init__(self, source: TfliteGraph, input_range: tuple[float, float]) -> None:
        self.source = source
        self.graph = GraphBuilder()
        # With n = -z, -PReLU(z) = n + (a - 1) relu(n): two passes, where z itself needs three.
        self.sign = -1.0 if any(operator.kind == "PRELU" for operator in source.operators) else 1.0
        low, high = input_range
        step = (high - low) / 255
        pixels = self.graph.add("Cast", self.graph.input, to=1)
        if low:
            pixels = self.graph.add("Add", pixels, np.array(low / step))
        self.values = {source.input: _Value(pixels, step)}

    def serialise(self, trim: Margins | None) -> bytes:
        shapes, operators = self.source.shapes, self.source.operators
        _, height, width, _ = shapes[self.source.input]
        last_trimmed = [
            step for step in operators if step.kind == "PRELU" and shapes[step.output][1] * _UNTRIM_STRIDE == height
        ][-1:]
        for operator in operators:
            value = self._convert(operator)
            if trim and any(trim) and operator in last_trimmed:
                left, top, right, bottom = (margin // _UNTRIM_STRIDE for margin in trim)
                pads = np.array([0, 0, top, left, 0, 0, bottom, right])
                value = replace(value, name=self.graph.add("Pad", value.name, pads))
            self.values[operator.output] = value
        outputs = [self.graph.add("Flatten", self._channels_last(tensor)) for tensor in self.source.outputs]
        return self.graph.serialise(outputs, trim and (width - trim[0] - trim[2], height - trim[1] - trim[3]))

    def _convert(self, operator: Operator) -> _Value:
        add, first = self.graph.add, operator.inputs[0]
        match operator.kind:
            case "CONV_2D" | "DEPTHWISE_CONV_2D":
                return self._convolution(operator)
            case "ADD":
                total = add("Add", *(self._read(tensor, self.sign) for tensor in operator.inputs))
                return self._activated(_Value(total, self.sign), operator)
            case "MUL":
                return _Value(add("Mul", *map(self._read, operator.inputs)))
            case "PRELU":
                negated, slope = self._read(first, -1.0), self.source.constants[operator.inputs[1]]
                return _Value(add("Add", self._scale(add("Relu", negated), slope - 1), negated), -1.0)
            case "RELU":
                return _Value(add("Relu", self._read(first)))
            case "LOGISTIC":
                return _Value(add("Sigmoid", self._read(first)))
            case "HARD_SWISH":
                return _Value(add("HardSwish", self._read(first)))
            case "MEAN":
                return _Value(add("GlobalAveragePool", self._read(first)))
            case "MAX_POOL_2D":
                size, stride = operator.options.FilterHeight(), operator.options.StrideH()
                return _Value(add("MaxPool", self._read(first), kernel_shape=[size] * 2, strides=[stride] * 2))
            case "HALVE":
                return _Value(add("AveragePool", self._read(first), kernel_shape=[2, 2], strides=[2, 2]))
            case "PAD":
                return self._pad(operator)
            case "RESIZE_BILINEAR":
                return self._upsample(operator)
            case "DEPTH_TO_SPACE":
                return _Value(add("DepthToSpace", self._read(first), blocksize=operator.options.BlockSize()))
            case "RESHAPE":
                return _Value(add("Flatten", self._channels_last(first)))
            case "CONCATENATION":
                # Only of reshaped outputs, which are rows already.
                return _Value(add("Concat", *map(self._read, operator.inputs), axis=1))
        raise NotImplementedError(f"TFLite operator {operator.kind}")

    def _read(self, tensor: int, factor: float = 1.0) -> str:
        """The ONNX value that gives the tensor when multiplied by `factor`."""
        value = self.values[tensor]
        if value.enlarged:
            value = self.values[tensor] = _Value(value.enlarged(value.name), value.factor)
        if value.factor == factor:
            return value.name
        return self._scale(value.name, np.full(self.source.shapes[tensor][-1], value.factor / factor))

    def _scale(self, name: str, per_channel: np.ndarray) -> str:
        return self.graph.add("Conv", name, per_channel.reshape(-1, 1, 1, 1), group=per_channel.size)

    def _channels_last(self, tensor: int) -> str:
        name = self._read(tensor)
        return self.graph.add("Transpose", name, perm=[0, 2, 3, 1]) if len(self.source.shapes[tensor]) == 4 else name

    def _activated(self, value: _Value, operator: Operator) -> _Value:
        activation = operator.options.FusedActivationFunction()
        if activation == tflite.ActivationFunctionType.NONE:
            return value
        if activation == tflite.ActivationFunctionType.RELU and value.factor > 0:
            return replace(value, name=self.graph.add("Relu", value.name))
        if activation == tflite.ActivationFunctionType.RELU6 and value.factor == 1:
            return _Value(self.graph.add("Clip", value.name, np.array(0.0), np.array(6.0)))
        raise NotImplementedError(f"fused TFLite activation {activation}")

    def _convolution(self, operator: Operator) -> _Value:
        tensor, weights, bias = operator.inputs
        value, kernel, stride = self.values[tensor], self.source.constants[weights], operator.options.StrideH()
        if value.enlarged and (kernel.shape[1] > 1 or stride > 1):
            value = _Value(self._read(tensor))
        depthwise = operator.kind == "DEPTHWISE_CONV_2D"
        kernel = kernel.transpose(3, 0, 1, 2) if depthwise else kernel.transpose(0, 3, 1, 2)
        sizes = zip(self.source.shapes[tensor][1:3], self.source.shapes[operator.output][1:3], strict=True)
        missing = [max(0, (after - 1) * stride + kernel.shape[2] - before) for before, after in sizes]
        pads = [count // 2 for count in missing] + [count - count // 2 for count in missing]
        sign = 1.0 if operator.output in self.source.outputs else self.sign
        name = self.graph.add(
            "Conv",
            value.name,
            kernel * value.factor * sign,
            self.source.constants[bias] * sign,
            group=self.source.shapes[tensor][-1] if depthwise else 1,
            strides=[stride] * 2,
            pads=[count + value.border for count in pads],
        )
        return self._activated(_Value(value.enlarged(name) if value.enlarged else name, sign), operator)

    def _pad(self, operator: Operator) -> _Value:
        tensor, amounts = operator.inputs
        _, (border, _), _, (_, extra) = self.source.constants[amounts].tolist()
        if border:
            return _Value(self._read(tensor, factor := self.values[tensor].factor), factor, border)
        channels = self.source.shapes[tensor][-1]
        if extra != channels:
            raise NotImplementedError("channel padding other than doubling")
        name = self._read(tensor, self.sign)
        return _Value(self.graph.add("Concat", name, self._scale(name, np.zeros(channels)), axis=1), self.sign)

    def _upsample(self, operator: Operator) -> _Value:
        tensor = operator.inputs[0]
        ratio = self.source.shapes[operator.output][1] / self.source.shapes[tensor][1]
        centres = "half_pixel" if operator.options.HalfPixelCenters() else "asymmetric"
        scales = np.array([1, 1, ratio, ratio])

        def enlarged(name: str) -> str:
            return self.graph.add("Resize", name, "", scales, mode="linear", coordinate_transformation_mode=centres)

        return _Value(self._read(tensor), enlarged=enlarged)
