"""The recipes of three studies, and their methods on planted effects."""

import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fx import analysis
from fx.featurestore import Store
from fx.schemas import EMBEDDINGS_VGG16, FACES
from tests.analysis.simulated import item_names, put_rows, simulate
from tests.recipes import run_recipe
from tests.scenes import write_image

TRAITS = ("openness", "conscientiousness", "extraversion", "agreeableness", "neuroticism")


def unpack(archive, folder, count):
    with zipfile.ZipFile(archive) as pictures:
        chosen = sorted(name for name in pictures.namelist() if name.endswith(".jpg"))[::10][:count]
        Path(folder).mkdir()
        for name in chosen:
            Path(folder, Path(name).name).write_bytes(pictures.read(name))
    return [Path(name).name for name in chosen]


def scores(model, metric, target):
    return (
        Store()
        .query("from scores where model = ? and metric = ? and target = ?", [model, metric, target])
        .to_pylist()[0]
    )


def test_the_recipe_for_constrained_faces(data):
    files = unpack(data / "fi_portraits.zip", "faces", 10)
    labels = pd.read_csv(data / "fi_portraits.csv").set_index("file").loc[files].drop(columns="split")
    labels.assign(neuroticism=1 - labels["emotional_stability"], sex=["a", "b"] * 5).to_csv("traits.csv")
    quick = {"--repeats 10": "--repeats 1", "--model mlp": "--model mlp --set epochs=1 --set units=8"}
    run_recipe(
        "constrained-faces", quick | {"gradcam --corpus": "gradcam --set epochs=1 --set units=8 --folds 2 --corpus"}
    )
    assert all(
        scores(model, "mse", target)["value"] >= 0
        for model in ("single", "joint", "kernel")
        for target in (*TRAITS, "sex")
    )
    assert len(list(Path().glob("*.pdf"))) == 4


def test_the_recipe_for_profile_images_finds_what_was_planted():
    """The score sets each picture's brightness, and raters see the score."""
    random, files = np.random.default_rng(0), [f"{index}.png" for index in range(24)]
    iq = random.normal(100, 15, 24)
    for name, score in zip(files, iq, strict=True):
        write_image(
            Path("profiles", name), (random.integers(0, 60, (48, 48, 3)) + 2 * score - 100).clip(0, 255).astype("u1")
        )
    people = {"file": files, "subject": files, "iq": iq, "age": random.integers(18, 60, 24), "gender": ["f", "m"] * 12}
    pd.DataFrame(people).to_csv("people.csv", index=False)
    pd.concat(
        pd.DataFrame({"rater": rater, "rater_gender": "fm"[rater % 2], "file": files}).assign(
            intelligence=(iq / 15 - 3 + random.normal(0, 0.5, 24)).round()
        )
        for rater in range(6)
    ).to_csv("ratings.csv", index=False)
    results = run_recipe("profile-images")
    assert "ICC(1,k)" in results[3].stdout
    brightness = pd.read_csv("correlations.csv").set_index(["target", "feature"]).loc["iq", "aesthetics.value_mean"]
    assert brightness["rho"] > 0.99 and brightness["p_corrected"] < 1e-6
    assert (
        scores("measured", "spearman", "iq")["p"] < 0.01 and scores("perceived", "spearman", "intelligence")["p"] < 0.01
    )


def test_the_recipe_for_extraversion_with_a_robot_finds_what_was_planted():
    random = np.random.default_rng(0)
    trait = np.linspace(0, 1, 12)
    for person, level in enumerate(trait):
        for frame in range(8):
            mask, left = np.zeros((48, 96), "u1"), 5 + round(frame * (1 + 5 * level))
            mask[8:, left : left + 30] = 255
            depth = np.where(mask, 1000 + frame * (5 + 80 * level), 4000).astype("u2")
            for kind, pixels in (("mask", mask), ("depth", depth)):
                write_image(Path(f"sessions/p{person}/{kind}/{frame}.png"), pixels)
    names = [f"p{person}" for person in range(12)]
    pd.DataFrame({"item": names, "t": 0.1, "action": "wave"}).to_csv("robot.csv", index=False)
    nars = {f"nars_s{scale}": random.normal(-trait, 0.05) for scale in (1, 2, 3)}
    pd.DataFrame({"file": names, "subject": names, "extraversion": trait, **nars}).to_csv(
        "questionnaires.csv", index=False
    )
    quick = {"--cv repeated": "--cv repeated --folds 3 --repeats 2", "h_qom,h_sync,h_dom,std_d": "h_qom,std_d"}
    results = run_recipe("robot-extraversion", quick | {"extract sessions": "extract sessions --set rgbd.fps=10"})
    [row] = [line.split() for line in results[4].stdout.splitlines() if line.split()[2:4] == ["std_d", "1"]]
    assert float(row[4]) >= 0.8


@pytest.mark.parametrize("effect", [0, 0.5])
def test_only_the_subsets_with_a_planted_feature_beat_chance(effect):
    random = np.random.default_rng(1)
    high = np.arange(39) % 2
    features = {"h_qom": random.dirichlet(np.ones(64), 39), "h_dom": random.dirichlet(np.ones(3), 39)}
    features["h_dom"][:, 0] += effect * high
    simulate(features, {"half": np.array(["low", "high"])[high]})
    options = {"subject": "item", "settings": {"C": 1}, "cv": "repeated", "repeats": 3, "plot": "a.png"}
    rows = {
        row["features"]: row
        for row in analysis.feature_subsets("sim", "half", "h_qom,h_dom", **options).table.to_pylist()
    }
    assert [(name, row["count"]) for name, row in rows.items()] == [("h_qom", 64), ("h_dom", 3), ("h_qom + h_dom", 67)]
    assert rows["h_qom"]["p_corrected"] > 0.05
    assert (rows["h_dom"]["p_corrected"] < 0.05) == bool(effect)


def test_grad_cam_lights_up_a_planted_patch_and_nothing_for_noise():
    random, count = np.random.default_rng(0), 120
    score = random.uniform(size=count)
    activations = np.maximum(random.normal(-0.5, 1, (count, 512, 7, 7)), 0)
    activations[:, :200, 4:6, 1:3] += 6 * score[:, None, None, None] ** 2
    store, items = simulate(labels={"planted": score, "noise": random.uniform(size=count)}), item_names(count)
    put_rows(store, "sim", FACES, items, {})
    put_rows(store, "sim", EMBEDDINGS_VGG16, items, {"vector": activations.reshape(count, -1)}, {"of": "frame"})
    options = {"subject": "item", "folds": 2, "settings": {"units": 16, "epochs": 10}, "plot": "a.png"}
    report = analysis.grad_cam("sim", "planted,noise", **options)
    planted, noise = report.table.to_pylist()
    assert planted["p"] < 0.01 and noise["p"] > 0.05
    heat, is_patch = report.maps["planted"], np.zeros((7, 7), bool)
    is_patch[4:6, 1:3] = True
    assert heat[is_patch].min() > 2 * heat[~is_patch].max()
