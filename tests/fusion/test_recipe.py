import csv
from pathlib import Path

import av
import numpy as np

from tests.recipes import run_recipe
from tests.scenes import scene

TRAITS = ("openness", "emotional_stability")


def record(path, person):
    """Two frames of a face, with half a second of a tone."""
    with av.open(str(path), "w") as container:
        pictures = container.add_stream("libx264", 4, width=480, height=270)
        sounds = container.add_stream("aac", 16_000, layout="mono")
        for step in range(2):
            pixels = scene((person, 200 + 10 * person + 4 * step, 120, 80))
            container.mux(pictures.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
        tone = np.sin(np.arange(8000, dtype="f4") * (person + 1) / 20)[None] / 3
        frame = av.AudioFrame.from_ndarray(tone, format="fltp", layout="mono")
        frame.sample_rate, frame.pts = 16_000, 0
        container.mux([*sounds.encode(frame), *sounds.encode(), *pictures.encode()])


def test_the_recipe_runs_from_clips_to_figures():
    Path("clips").mkdir()
    rows = [("file", "subject", "split", *TRAITS)]
    for person, labels in enumerate(np.random.default_rng(0).random((5, 2))):
        record(Path(f"clips/{person}.mp4"), person)
        rows.append((f"{person}.mp4", f"p{person}", "train" if person < 3 else "test", *labels))
    with Path("traits.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    quick = "--set epochs=1 --set batch=500"
    smaller = {
        "frames=50": "frames=1 --workers 1",
        "conscientiousness,extraversion,agreeableness,": "",
        "--name fused": f"--name fused {quick}",
        "--tables": f"{quick} --fits 1 --tables",
    }
    *_, trained, _, ablated, biased = run_recipe("observed-subject-biases", smaller)
    assert "of 5 items (5 subjects)" in trained.stderr
    assert len(Path("predictions.csv").read_text().splitlines()) == 1 + 5 * 2
    with Path("ablation/scores.csv").open() as file:
        models = {f"{row['source']} {row['slice']}".strip() for row in csv.DictReader(file)}
    sliced = {f"{source} {half}" for source in ("audio", "emotions") for half in ("first", "second")}
    whole = {"audio whole", "emotions orderless", "emotions ordered", "age", "gender", "all", "baseline", "chance"}
    assert models == sliced | whole and "p_corrected" in ablated.stdout
    assert "Mean absolute error" in biased.stdout
    assert all(Path(f"{name}.pdf").read_bytes().startswith(b"%PDF") for name in ("gains", "curve", "bias"))
