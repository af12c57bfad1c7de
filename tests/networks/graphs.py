"""Small ONNX files such as other tools export, and pictures to run them on."""

import json
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from PIL import Image


def linear_network(weights, shape, *, kind=TensorProto.FLOAT, softmax=False, bias=0, opset=17, path="net.onnx"):
    """`logits` is the flattened input times `weights`. A batch of 1 is baked into the reshape, as exporters do."""
    constants = {
        "shape": np.array([1 if shape[0] == 1 else 0, -1]),
        "weights": np.float32(weights),
        "bias": np.float32(bias),
    }
    nodes = [
        helper.make_node("Cast", ["data"], ["floats"], to=TensorProto.FLOAT),
        helper.make_node("Reshape", ["floats", "shape"], ["flat"]),
        helper.make_node("MatMul", ["flat", "weights"], ["product"]),
        helper.make_node("Add", ["product", "bias"], ["sum"]),
        helper.make_node("Softmax" if softmax else "Identity", ["sum"], ["logits"]),
    ]
    inputs = [helper.make_tensor_value_info("data", kind, shape)]
    initializers = [numpy_helper.from_array(value, name) for name, value in constants.items()]
    if is_old := opset < 9:
        inputs += [helper.make_tensor_value_info(value.name, value.data_type, value.dims) for value in initializers]
    outputs = [helper.make_tensor_value_info("logits", TensorProto.FLOAT, [shape[0], weights.shape[1]])]
    graph = helper.make_graph(nodes, "test", inputs, outputs, initializers)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=3 if is_old else 9)
    onnx.save(model, path)
    return Path(path)


def write_manifest(path="net.json", **fields):
    Path(path).write_text(json.dumps({key: value for key, value in fields.items() if value is not None}))
    return Path(path)


def plain_pictures(folder, **colours):
    Path(folder).mkdir()
    for name, colour in colours.items():
        Image.new("RGB", (40, 30), colour).save(f"{folder}/{name}.png")
