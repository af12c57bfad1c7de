"""Check a manifest against its network, and make the two ready for extraction."""

import hashlib
from pathlib import Path

import msgspec
import numpy as np
import onnx
from google.protobuf.message import Error as ProtobufError
from msgspec.structs import replace
from onnx import GraphProto, ModelProto, TensorProto

from fx.extractors.models.manifest import Manifest, Output
from fx.extractors.models.trial import run_once
from fx.extractors.models.wrapping import picture_inputs, wrap
from fx.schemas.exceptions import UsageError

_INPUT_TYPES = (TensorProto.UINT8, TensorProto.FLOAT, TensorProto.FLOAT16, TensorProto.DOUBLE)
# Wide enough for a network that computes in half precision.
_TOLERANCE = 5e-3


class _Misfit(Exception):
    pass


def adapt(path: Path, manifest: Manifest) -> tuple[bytes, Manifest]:
    """The network as fx runs it, with its manifest. Raises `UsageError`, with the reason, if the two do not fit."""
    model = _load(path)
    try:
        if manifest.sha256 and manifest.sha256.lower() != hashlib.sha256(path.read_bytes()).hexdigest():
            raise _Misfit("its `sha256` is another file's")
        manifest = _completed(manifest, model.graph)
        wrapped = _working_wrap(model, manifest, _output_tensors(manifest, model.graph))
    except _Misfit as misfit:
        raise UsageError(f"The manifest does not fit {path}: {misfit}.") from None
    outputs = tuple(replace(output, activation="none", tensor="") for output in manifest.outputs)
    use = Manifest(input=manifest.input, size=manifest.size, scale=manifest.scale, outputs=outputs)
    # What the wrapping does not hold goes into the file too, so that one hash stands for both.
    wrapped.doc_string = msgspec.json.encode(use).decode()
    network = wrapped.SerializeToString()
    terms = {name: getattr(manifest, name) for name in ("purpose", "source", "licence", "citation")}
    return network, replace(use, **terms, sha256=hashlib.sha256(network).hexdigest())


def _load(path: Path) -> ModelProto:
    try:
        model = onnx.load(path, format="protobuf")
    except (ProtobufError, onnx.checker.ValidationError, ValueError) as error:
        raise UsageError(f"{path} cannot be read as an ONNX model: {error}") from None
    if not model.graph.node:
        raise UsageError(f"{path} is not an ONNX model: it holds no graph.")
    return model


def _completed(manifest: Manifest, graph: GraphProto) -> Manifest:
    """With the layout and the range that the graph's input implies."""
    inputs = picture_inputs(graph)
    if len(inputs) != 1:
        raise _Misfit(f"the network has {len(inputs)} inputs, and fx gives it one, a batch of pictures")
    tensor = inputs[0].type.tensor_type
    shape = [dimension.dim_value if dimension.dim_value > 0 else None for dimension in tensor.shape.dim]
    shown = f"({', '.join(str(length or 'any') for length in shape)})"
    if len(shape) != 4 or shape[0] not in (None, 1):
        raise _Misfit(f"the network takes {shown}, and fx gives four axes, the first for a batch of 1 or of any size")
    if tensor.elem_type not in _INPUT_TYPES:
        raise _Misfit(f"the network takes {TensorProto.DataType.Name(tensor.elem_type)}, not floats or 8-bit pixels")
    layout = manifest.layout or ("NHWC" if shape[3] in (1, 3) else "NCHW")
    (width, height), depth = manifest.pixels, 1 if manifest.channels == "grey" else 3
    given = (depth, height, width) if layout == "NCHW" else (height, width, depth)
    if any(length not in (None, ours) for length, ours in zip(shape[1:], given, strict=True)):
        raise _Misfit(f"the network takes {shown}, but `size`, `channels` and `layout` give {(1, *given)}")
    if tensor.elem_type == TensorProto.UINT8:
        if (manifest.range or (0, 255), manifest.mean, manifest.std) != ((0, 255), 0, 1):
            raise _Misfit("the network takes 8-bit pixels, so leave out `range`, `mean` and `std`")
    elif manifest.range is None:
        raise _Misfit("the network takes floats, so `range` must give black's and white's values, such as [0, 1]")
    return replace(manifest, layout=layout, range=manifest.range or (0, 255))


def _output_tensors(manifest: Manifest, graph: GraphProto) -> list[str]:
    names = [output.name for output in graph.output]
    if len(names) != len(manifest.outputs) and not all(output.tensor for output in manifest.outputs):
        raise _Misfit(
            f"it lists {len(manifest.outputs)} outputs and the network has {len(names)} ({', '.join(names)}); "
            "list them all, or name each one's `tensor`"
        )
    chosen = [output.tensor or names[index] for index, output in enumerate(manifest.outputs)]
    if unknown := [name for name in chosen if name not in names]:
        raise _Misfit(f"the network has no output {unknown[0]!r}, only {', '.join(names)}")
    return chosen


def _working_wrap(model: ModelProto, manifest: Manifest, tensors: list[str]) -> ModelProto:
    """Batched if that gives what one picture at a time gives, and otherwise one picture at a time."""
    pictures = _probes(manifest)
    bare = replace(manifest, outputs=tuple(replace(output, activation="none") for output in manifest.outputs))
    singly = _run(wrap(model, bare, tensors, one_by_one=True), pictures)
    for output, values in zip(manifest.outputs, singly, strict=True):
        _check_output(output, values)
    try:
        together = _run(wrap(model, bare, tensors, one_by_one=False), pictures)
        takes_batches = all(
            one.shape == other.shape and np.allclose(one, other, _TOLERANCE, _TOLERANCE)
            for one, other in zip(singly, together, strict=True)
        )
    except _Misfit:
        takes_batches = False
    return wrap(model, manifest, tensors, one_by_one=not takes_batches)


def _probes(manifest: Manifest) -> np.ndarray:
    """Three unlike pictures: coloured ramps with some noise."""
    random = np.random.default_rng(0)
    width, height = manifest.pixels
    across, down, level = random.uniform(-60, 60, (3, 3, 3, 1, 1))
    ramps = 128 + level + across * np.linspace(-1, 1, width) + down * np.linspace(-1, 1, height)[:, None]
    return np.clip(ramps + random.normal(0, 10, ramps.shape), 0, 255).astype(np.uint8)


def _run(model: ModelProto, pictures: np.ndarray) -> list[np.ndarray]:
    try:
        return run_once(model.SerializeToString(), pictures)
    except Exception as error:
        raise _Misfit(f"the network fails on such pictures ({str(error).strip().splitlines()[0]})") from None


def _check_output(output: Output, values: np.ndarray) -> None:
    name, expected = output.name or output.columns[0], len(output.value_columns)
    if values.shape[1] != expected:
        raise _Misfit(f"the network gives {values.shape[1]} values for {name!r}, and the manifest names {expected}")
    if not np.isfinite(values).all():
        raise _Misfit(f"the network gives NaN or infinity for {name!r}; check `range`, `mean` and `std`")
    are_probabilities = values.min() >= 0 and np.allclose(values.sum(axis=1), 1, 0, _TOLERANCE)
    if output.activation != "none" and are_probabilities and expected > 1:
        raise _Misfit(f"the network gives probabilities for {name!r} already, so leave out `activation`")
    if output.classes and output.activation != "softmax" and not are_probabilities:
        raise _Misfit(
            f'the classes of {name!r} do not sum to 1; for logits set `"activation": "softmax"`, '
            "and for scores that are independent use `columns`"
        )
