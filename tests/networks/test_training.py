import json
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from fx.featurestore import Store
from tests.featurestore.commands import fx
from tests.networks.graphs import linear_network

QUICK = ("--backend", "crop", "--size", 32)


def stripes(count=64):
    """Stripes that lie or stand, above a dark band whose height is the number to learn."""
    Path("faces").mkdir()
    random, lines = np.random.default_rng(0), ["File;Split;Stripes;Band;Site"]
    for index in range(count):
        lying, band = index % 2, random.uniform(4, 24)
        pixels = np.tile(160 + 80 * np.sin(np.arange(40) * 0.8 + random.uniform(0, 6)), (40, 1))
        pixels = pixels.T if lying else pixels
        pixels[40 - round(band) :] = 0
        Image.fromarray(pixels.astype(np.uint8)).save(f"faces/{index:03}.png")
        cells = (
            f"{index:03}",
            "test" if index < 16 else "train",
            "lying" if lying else "upright",
            f"{band:.1f}",
            "<a|b>",
        )
        lines.append(";".join(cells).replace(".", ","))
    Path("labels.csv").write_text("\n".join(lines))


def train(*options, name="look"):
    return fx("models", "train", name, "faces", "labels.csv", *options)


def test_a_network_is_trained_added_and_extracts_with_the_scores_on_its_card():
    stripes()
    Path("faces/020.png").write_text("not a picture")
    Path("faces/021.png").unlink()
    learn = ("--classes", "stripes", "--number", "band", "--group", "site", "--licence", "CC0")
    result = train(*learn, *QUICK, "--epochs", 12, "--format", "json")
    assert result.exit_code == 0
    scores = {row["metric"]: row for row in json.loads(result.stdout) if row["group"] == "all"}
    assert (scores["accuracy"]["value"], scores["accuracy"]["baseline"]) == (1, 0.5)
    assert scores["MAE"]["value"] < scores["MAE"]["baseline"] / 2
    card = Path("look/README.md").read_text()
    for fact in "CC0", "46 trained on, 16 held out", "1 unreadable (first in row 22)", r"site=\<a\|b>":
        assert fact in card

    assert fx("models", "add", "look", "look/model.onnx").exit_code == 0
    fx("extract", "faces", "--features", "look", "--set", "faces.backend=crop", "--workers", 1)
    extracted = Store().query("select stripes, band from look order by item limit 16").to_pydict()
    truth = [float(line.split(";")[3].replace(",", ".")) for line in Path("labels.csv").read_text().split()[1:17]]
    assert extracted["stripes"] == ["upright", "lying"] * 8
    assert np.abs(np.subtract(extracted["band"], truth)).mean() == pytest.approx(scores["MAE"]["value"], abs=1e-3)

    further = train("--classes", "stripes", *QUICK, "--epochs", 1, "--from", "look", "--format", "json", name="more")
    assert json.loads(further.stdout)[0]["value"] == 1


@pytest.mark.parametrize(
    "options, reason",
    [
        ((), "Say what to learn"),
        (("--classes", "colour"), "no column 'colour'. Its columns are: File, Split"),
        (("--classes", "stripes", "--number", "band", "--number", "band"), "two columns named 'band'"),
        (("--classes", "stripes", "--epochs", 0), "--epochs must be from 1"),
        (("--classes", "stripes", "--mirror", "maybe"), "--mirror cannot be"),
        (("--classes", "stripes", "--backend", "eyes"), "backend cannot be"),
        (("--classes", "stripes", "--other-votes", "band"), "goes with one --votes"),
        (("--classes", "stripes", "--from", "net.onnx"), "only start from"),
        (("--classes", "split", *QUICK), "nothing to learn"),
        (("--classes", "stripes"), "add --backend crop"),
    ],
)
def test_a_mistake_is_explained_and_leaves_nothing_behind(options, reason):
    stripes(28)
    linear_network(np.ones((192, 1)), ["n", 3, 8, 8])
    before = set(Path().iterdir())
    result = train(*options)
    assert (result.exit_code, reason in result.stderr) == (2, True), result.stderr
    assert set(Path().iterdir()) == before


def test_an_earlier_result_is_not_written_over():
    stripes(28)
    result = train("--classes", "stripes", *QUICK, "-o", "faces")
    assert result.exit_code == 1 and "already exists" in result.stderr and "Finding" not in result.stderr


def test_without_torch_the_extra_is_named(monkeypatch):
    stripes(2)
    monkeypatch.setitem(sys.modules, "torch", None)
    assert ".[train]" in train("--classes", "stripes").stderr
