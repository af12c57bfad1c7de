import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from fx.extractors.models.trial import run_once
from fx.extractors.training.export import load_trunk, to_onnx
from fx.extractors.training.fitting import draw_epoch, fit, sampling_weights
from fx.extractors.training.heads import ClassHead, NumberHead
from fx.extractors.training.muon import orthogonalise
from fx.extractors.training.network import Trunk
from fx.extractors.training.options import Options
from fx.extractors.training.targets import ClassTarget

PICTURES = np.random.default_rng(0).integers(0, 256, (4, 3, 40, 40), np.uint8)


def random_network(grey):
    torch.manual_seed(0)
    trunk, heads = Trunk(grey=grey), [ClassHead(3), NumberHead(np.array([[1.0, 1.0], [70.0, np.inf]]))]
    for layer in trunk.layers():
        layer.norm.momentum = 1
        for tensor in layer.norm.weight, layer.norm.bias:
            torch.nn.init.uniform_(tensor, 0.2, 1)
    for head in heads:
        torch.nn.init.normal_(head.weight, std=0.05)
    trunk(torch.tensor(PICTURES) / 255)
    return trunk.eval(), heads


@pytest.mark.parametrize("grey, mirror", [(True, False), (False, True)])
@torch.no_grad()
def test_onnxruntime_gives_what_torch_gives(grey, mirror):
    trunk, (classes, number) = random_network(grey)
    pictures = torch.tensor(PICTURES) / 255
    features = (trunk(pictures) + trunk(pictures.flip(3) if mirror else pictures)) / 2
    probabilities, values = run_once(to_onnx(trunk, [classes, number], average_mirror=mirror), PICTURES)
    np.testing.assert_allclose(probabilities, classes(features).softmax(1), atol=1e-4)
    np.testing.assert_allclose(values[:, 0], number(features).softmax(1) @ number.centres, atol=1e-3)


def test_a_trunk_comes_back_from_its_file():
    trunk, heads = random_network(grey=True)
    network = to_onnx(trunk, heads, average_mirror=False)
    fresh = Trunk(grey=True)
    load_trunk(fresh, network)
    assert to_onnx(fresh, heads, average_mirror=False) == network


def test_a_seed_fixes_the_network():
    target = ClassTarget("kind", np.eye(2)[[0, 1, 0, 1]], ("a", "b"))
    first, again, other = (
        fit(PICTURES, [target], Options(size=32, epochs=1, seed=seed), None, lambda *_: None) for seed in (1, 1, 2)
    )
    assert first == again != other


@pytest.mark.parametrize("label, low, high", [((30, 30), 29, 31), ((60, np.inf), 60, 110), ((10, 19), 10, 19)])
def test_a_number_settles_on_its_label_or_within_its_range(label, low, high):
    head = NumberHead(np.array([[0.0, 100.0]]))
    logits = torch.zeros(1, head.out_features, requires_grad=True)
    optimiser = torch.optim.Adam([logits], 0.1)
    for _ in range(150):
        optimiser.zero_grad()
        head.loss(logits, torch.tensor([label], dtype=torch.float32)).backward()
        optimiser.step()
    assert low <= (logits.softmax(1) @ head.centres).item() <= high


def test_orthogonalising_keeps_the_singular_vectors_and_evens_the_values():
    matrix = np.random.default_rng(0).normal(size=(8, 30)) * np.geomspace(1, 20, 8)[:, None]
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    in_those_vectors = left.T @ orthogonalise(torch.tensor(matrix)).numpy() @ right.T
    np.testing.assert_allclose(in_those_vectors, np.diag(np.diag(in_those_vectors)), atol=1e-9)
    np.testing.assert_allclose(np.diag(in_those_vectors), 1, atol=0.35)


@given(st.lists(st.integers(1, 50), min_size=2, max_size=5), st.floats(0, 1), st.integers(0, 99))
def test_an_epoch_shows_each_class_as_often_as_the_balance_says(counts, balance, seed):
    truth = np.repeat(np.arange(len(counts)), counts)
    target = ClassTarget("kind", np.eye(len(counts))[truth], tuple(map(str, counts)))
    rows = draw_epoch(sampling_weights([target], balance), np.random.default_rng(seed))
    shares = np.array(counts) ** (1 - balance)
    assert len(rows) == len(truth)
    assert np.bincount(truth[rows], minlength=len(counts)) == pytest.approx(shares / shares.sum() * len(truth), abs=1)
