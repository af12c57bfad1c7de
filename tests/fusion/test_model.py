import subprocess
import sys

import numpy as np
import onnx
import pytest

from fx import analysis
from fx.analysis.experiment import set_up
from fx.analysis.fusion import fitting, shelf
from fx.analysis.fusion.vectors import evenly
from fx.analysis.request import make_request
from fx.analysis.saved import open_model
from fx.featurestore import Store
from fx.schemas.exceptions import FxError
from tests.analysis.simulated import score
from tests.featurestore.commands import fx
from tests.fusion.corpora import clips

ALL = "visual,emotions,attributes,attractiveness,ethnicity"


@pytest.fixture(scope="module")
def sim(tmp_path_factory):
    made, random = clips(160, store=Store(tmp_path_factory.mktemp("fusion") / "store")), np.random.default_rng(1)
    made.label(
        split=["train"] * 110 + ["test"] * 50,
        seen=0.5 + 0.1 * made.look,
        mixed=100 + 5 * made.look + 12 * made.smiles[:, 0] + 0.3 * made.age + random.normal(size=160),
        noise=random.uniform(size=160),
        kind=np.where(made.is_b, "b", np.where(made.is_female, "f", "m")),
    )
    return made


def train(sim, target, features, **settings):
    return analysis.train("sim", target, features, store=sim.store, model="fusion", settings=settings)


def experiment(sim, target, features, **settings):
    return set_up(sim.store, make_request("sim", target, features, model="fusion", settings=settings))[0]


def values(predictions):
    return {(row["item"], row["target"]): row["value"] for row in predictions.to_pylist()}


@pytest.fixture(scope="module")
def trained(sim):
    return train(sim, "seen,mixed", ALL, epochs=8)


def test_planted_effects_are_learnt_on_any_scale(trained):
    assert score(trained.scores, "r2", "seen")["value"] > 0.8
    assert score(trained.scores, "r2", "mixed")["value"] > 0.7


def test_noise_is_not_learnt(sim):
    row = score(train(sim, "noise", ALL, epochs=2).scores, "spearman")
    assert row["low"] < 0 < row["high"] and row["p"] > 0.05


def test_attributes_alone_learn_classes(sim):
    assert score(train(sim, "kind", "gender,ethnicity", epochs=15).scores, "accuracy")["value"] > 0.95


def test_the_layers_have_the_papers_widths(trained):
    shapes = {tuple(tensor.dims) for tensor in onnx.load(trained.path).graph.initializer}
    assert {(256, 2048), (7, 70), (5, 10), (8, 7 + 1 + 2 + 5 + 2), (256, 2), (8, 2)} <= shapes


def test_the_saved_model_repeats_the_held_out_predictions_without_torch(sim, trained):
    script = "import sys; sys.modules['torch'] = None; from fx.cli.main import main; main()"
    command = [sys.executable, "-c", script, "--store", sim.store.path]
    subprocess.run([*command, "predict", trained.name, "--corpus", "sim"], check=True, capture_output=True)
    again = values(sim.store.query("from predictions where model = ? and fold is null", [trained.name]))
    held_out = values(trained.predictions)
    assert len(again) == 320 and {key: again[key] for key in held_out} == pytest.approx(held_out, rel=1e-5)


def test_an_item_gets_the_median_of_its_frames(sim):
    model = train(sim, "seen", "visual", epochs=1, test_frames=3)
    frames = sim.store.query("select vector from embeddings_resnet50 where item = '0159.mp4' order by frame")
    vectors = np.array(frames["vector"].to_pylist(), "f4")[[0, 2, 3]]
    each = open_model(model.path)[1].run(None, {"features": vectors})[0]
    assert values(model.predictions)["0159.mp4", "seen"] == pytest.approx(np.median(each), abs=1e-6)
    assert abs(np.median(each) - each.mean()) > 1e-5


def test_frames_are_evenly_spaced():
    assert evenly(range(50), 10) == list(range(2, 50, 5)) and evenly([7], 10) == [7]


def test_a_file_on_disk_gives_what_memory_gives(sim, monkeypatch):
    def predicted():
        ready = experiment(sim, "seen", "visual", epochs=1)
        return ready.learner.inputs.vectors.shelf.is_in_memory, ready.validate().predicted

    fits, in_memory = predicted()
    monkeypatch.setattr(shelf, "_IN_MEMORY_BYTES", 100_000)
    still_fits, on_disk = predicted()
    assert fits and not still_fits
    np.testing.assert_array_equal(on_disk, in_memory)


def test_the_epoch_is_picked_on_other_training_subjects(sim, monkeypatch):
    stages, errors, weights = [], iter([5, 3, 4, 4, 1]), []

    def error(model, aside, settings):
        stages.append(aside)
        weights.append(model.network.head.weight.detach().clone())
        return next(errors)

    start = fitting._Stage.__init__
    monkeypatch.setattr(fitting, "_error", error)
    monkeypatch.setattr(fitting._Stage, "__init__", lambda *given: stages.append(given[3]) or start(*given))
    ready = experiment(sim, "seen", "age", patience=2)
    model = ready.learner.fit(ready.cohort.take(np.arange(110)), 0)
    learnt, aside = stages[:2]
    assert len(learnt) + len(aside) == 110 and set(learnt.groups).isdisjoint(aside.groups)
    assert len(weights) == 4 and model.network.head.weight.equal(weights[1])


def test_stills_train_and_a_model_goes_to_another_corpus():
    first, second = clips(150, 1), clips(30, 1, corpus="other", seed=5)
    first.label(y=first.look + first.smiles[:, 0])
    model = analysis.train("sim", "y", model="fusion", cv="holdout", settings={"epochs": 4})
    assert model.features == 2048 + 35 + 1 + 2 + 5 + 2
    predicted = analysis.predict(model.name, "other").predictions["value"].to_pylist()
    assert np.corrcoef(predicted, second.look + second.smiles[:, 0])[0, 1] > 0.6
    clips(4, 1, corpus="blind", visual=False)
    with pytest.raises(FxError, match="--features embeddings_resnet50"):
        analysis.predict(model.name, "blind")


def test_attributes_come_from_the_main_person(sim):
    ready = experiment(sim, "seen", "age,emotions:first,attractiveness:orderless")
    rows = dict(zip(ready.learner.input_names, ready.learner.inputs.attribute_rows(ready.cohort.keys).T, strict=True))
    np.testing.assert_allclose(rows["summary.age_median"], sim.age, rtol=1e-6)
    np.testing.assert_array_equal(rows["summary.happiness_hist_first[1]"], ~sim.smiles[:, 0])
    bins = np.column_stack([rows[f"query.attractiveness_hist[{at}]"] for at in range(1, 6)])
    np.testing.assert_array_equal(bins, np.eye(5)[((sim.beauty - 1) // 0.8).astype(int)])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--features emotions:third", "The slices of emotions are orderless, ordered, first, second"),
        ("--features age:first", "age has no slices"),
        ("--features visual,embeddings", "--features embeddings"),
        ("--features visual,labels", "labels.seen is a target"),
        ("--features age --set finetune=true", "finetune goes on from embeddings_resnet50"),
        ("--features age --set epoch=3", "no setting 'epoch'"),
        ("--features nothing", "'nothing' is no table"),
        ("", "fx corpus move sim PATH"),
    ],
)
def test_mistakes_name_their_cause(sim, options, message):
    result = fx("--store", sim.store.path, *f"train --corpus sim --target seen --model fusion {options}".split())
    assert result.exit_code in (1, 2) and message in result.stderr


def test_without_torch_the_extra_is_named(sim, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(FxError, match=r"\.\[train\]"):
        train(sim, "seen", "age")
