from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper
from scipy.special import expit, softmax

from fx.extractors.models.adapting import adapt
from fx.extractors.models.manifest import read_manifest
from fx.extractors.models.trial import run_once
from fx.schemas.exceptions import UsageError
from tests.networks.graphs import linear_network, write_manifest

RANDOM = np.random.default_rng(1)
PICTURES = RANDOM.integers(0, 256, (5, 3, 8, 12), np.uint8)
WEIGHTS = RANDOM.normal(0, 0.05, (3 * 8 * 12, 3))
MOOD = {"name": "mood", "classes": ["a", "b", "c"], "activation": "softmax"}
FITTING = {"input": "face", "size": [12, 8], "range": [0, 1], "outputs": [MOOD]}


def adapted(network, **changes):
    return adapt(network, read_manifest(write_manifest(**FITTING | changes)))


@pytest.mark.parametrize("batch, opset", [("n", 17), (1, 17), (1, 7)])
@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
@pytest.mark.parametrize("channels", ["RGB", "BGR", "grey"])
def test_the_network_is_fed_as_its_manifest_says(batch, opset, layout, channels):
    red, green, blue = PICTURES.transpose(1, 0, 2, 3) / 127.5 - 1
    planes = {
        "RGB": [red, green, blue],
        "BGR": [blue, green, red],
        "grey": [0.299 * red + 0.587 * green + 0.114 * blue],
    }
    mean, std = (0.1, 0.5) if channels == "grey" else ([0.1, -0.2, 0.3], [0.5, 2, 1])
    fed = (np.stack(planes[channels], axis=-1) - mean) / std
    fed = fed.transpose(0, 3, 1, 2) if layout == "NCHW" else fed
    weights = WEIGHTS[: fed[0].size]
    path = linear_network(weights, [batch, *fed.shape[1:]], opset=opset)
    network, _ = adapted(path, channels=channels, range=[-1, 1], mean=mean, std=std)
    (result,) = run_once(network, PICTURES)
    np.testing.assert_allclose(result, softmax(fed.reshape(5, -1) @ weights, axis=1), atol=1e-5)


@pytest.mark.parametrize("kind", [TensorProto.UINT8, TensorProto.FLOAT16, TensorProto.DOUBLE])
def test_other_input_types_get_the_same_pixels(kind):
    path = linear_network(WEIGHTS / 100, ["n", 3, 8, 12], kind=kind)
    outputs = [{"columns": ["AU 1", "AU 2", "AU 4"], "activation": "sigmoid"}]
    network, _ = adapted(path, channels="BGR", range=[0, 255], outputs=outputs)
    expected = expit(PICTURES[:, ::-1].reshape(5, -1) @ WEIGHTS / 100)
    np.testing.assert_allclose(run_once(network, PICTURES)[0], expected, atol=1e-5)


def test_a_network_that_mixes_its_batch_gets_one_picture_at_a_time():
    model = onnx.load(linear_network(WEIGHTS, ["n", 3, 8, 12]))
    model.graph.node[-1].CopyFrom(helper.make_node("CumSum", ["sum", "axis"], ["logits"]))
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.array(0), "axis"))
    onnx.save(model, "net.onnx")
    network, _ = adapted(Path("net.onnx"), outputs=[{"columns": ["a", "b", "c"]}])
    np.testing.assert_allclose(run_once(network, PICTURES)[0], PICTURES.reshape(5, -1) / 255 @ WEIGHTS, atol=1e-5)


def test_one_of_several_outputs_is_chosen_by_name_from_weights_in_a_second_file():
    model = onnx.load(linear_network(WEIGHTS, ["n", 3, 8, 12]))
    model.graph.output.insert(0, helper.make_tensor_value_info("flat", TensorProto.FLOAT, None))
    onnx.save(model, "net.onnx", save_as_external_data=True, location="net.data")
    with pytest.raises(UsageError, match=r"has 2 \(flat, logits\)"):
        adapted(Path("net.onnx"))
    network, _ = adapted(Path("net.onnx"), outputs=[MOOD | {"tensor": "logits"}])
    Path("net.data").unlink()
    expected = softmax(PICTURES.reshape(5, -1) / 255 @ WEIGHTS, axis=1)
    np.testing.assert_allclose(run_once(network, PICTURES)[0], expected, atol=1e-5)


@pytest.mark.parametrize(
    "changes, reason",
    [
        ({"size": 8}, r"takes \(any, 3, 8, 12\), but .* give \(1, 3, 8, 8\)"),
        ({"channels": "grey"}, r"give \(1, 1, 8, 12\)"),
        ({"layout": "NHWC"}, r"give \(1, 8, 12, 3\)"),
        ({"range": None}, "`range` must give"),
        ({"outputs": [MOOD | {"classes": ["a", "b"]}]}, "gives 3 values for 'mood', and the manifest names 2"),
        ({"outputs": [MOOD | {"activation": "none"}]}, "do not sum to 1"),
        ({"outputs": [MOOD | {"tensor": "probs"}]}, "no output 'probs', only logits"),
        ({"outputs": [MOOD, {"name": "age"}]}, "lists 2 outputs and the network has 1"),
        ({"sha256": "0" * 64}, "another file's"),
        ({"sise": 3}, "unknown field `sise`"),
        ({"size": None}, "missing required field `size`"),
        ({"size": 0}, "`size` must be from"),
        ({"std": [1, 0, 1]}, "`std` must be above 0"),
        ({"input": "frame", "scale": 2}, "does not apply to a frame"),
        ({"outputs": [{"columns": ["a", "b", "Frame"]}]}, "two columns named 'frame'"),
        ({"outputs": [MOOD | {"classes": ["a", "A", "b"]}]}, "two columns named 'mood_a'"),
        ({"outputs": [{"classes": ["a", "b", "c"]}]}, "has a `name`"),
    ],
)
def test_a_manifest_that_does_not_fit_is_refused_with_the_reason(changes, reason):
    with pytest.raises(UsageError, match=reason):
        adapted(linear_network(WEIGHTS, ["n", 3, 8, 12]), **changes)


@pytest.mark.parametrize(
    "shape, options, reason",
    [
        (["n", 3, 8, 12], {"softmax": True}, "probabilities for 'mood' already"),
        (["n", 3, 8, 12], {"bias": np.nan}, "NaN"),
        (["n", 3, 8, 12], {"kind": TensorProto.UINT8}, "takes 8-bit pixels"),
        (["n", 3, 8, 12], {"kind": TensorProto.INT64}, "takes INT64"),
        ([4, 3, 8, 12], {}, "a batch of 1 or of any size"),
        (["n", 288], {}, "four axes"),
    ],
)
def test_a_network_that_does_not_fit_is_refused_with_the_reason(shape, options, reason):
    with pytest.raises(UsageError, match=reason):
        adapted(linear_network(WEIGHTS, shape, **options))


def test_a_size_that_only_the_weights_rule_out_is_refused():
    with pytest.raises(UsageError, match="fails on such pictures"):
        adapted(linear_network(WEIGHTS, ["n", 3, "h", "w"]), size=16)


@pytest.mark.parametrize("content", [b"", b"PK\x03\x04 a torch checkpoint"])
def test_a_file_that_is_not_onnx_is_refused(content):
    Path("net.onnx").write_bytes(content)
    with pytest.raises(UsageError, match="ONNX model"):
        adapted(Path("net.onnx"))


def test_the_hash_follows_all_that_changes_values_and_not_the_terms():
    path = linear_network(WEIGHTS, ["n", 3, 8, 12])
    changes = [{}, {"scale": 1.2}, {"mean": 0.5}, {"input": "frame"}, {"outputs": [MOOD | {"classes": list("cba")}]}]
    assert len({adapted(path, **change)[1].sha256 for change in changes}) == len(changes)
    assert adapted(path, licence="MIT")[1].sha256 == adapted(path)[1].sha256
