"""The files that go with a simulated store: labels, ratings, events, an experiment's trials and face crops."""

import sys
from pathlib import Path

import numpy as np
from labels import write_csv
from PIL import Image
from queries import CORPUS, fill_tables

from fx.featurestore import Store
from fx.schemas.embeddings import EMBEDDINGS_VGG16

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.perception.simulation import EXPRESSIONS, simulate

_STIMULI, _MOST_PARTICIPANTS, _MOST_FACES = 48, 41, 1000


def write_study(store: Store) -> None:
    """Into the current folder. A subject has three clips, and a clip 24 ratings and five events."""
    random, items = np.random.default_rng(0), sorted(store.contents(CORPUS, "items"))
    labels = (
        [item, f"s{at // 3}", f"{random.random():.3f}", str(20 + at % 50), "fm"[at // 3 % 2]]
        for at, item in enumerate(items)
    )
    write_csv(Path("labels.csv"), [["file", "subject", "y", "age", "gender"], *labels])
    ratings = [
        [f"r{at // 100}-{turn}", item, str(random.integers(1, 8))]
        for at, item in enumerate(items)
        for turn in range(24)
    ]
    write_csv(Path("ratings.csv"), [["rater", "file", "warmth"], *ratings])
    raters = ([rater, "fm"[at % 2]] for at, rater in enumerate(sorted({row[0] for row in ratings})))
    write_csv(Path("raters.csv"), [["rater", "gender"], *raters])
    events = ([item, str(t), "wave"] for item in items for t in range(2, 12, 2))
    write_csv(Path("events.csv"), [["item", "t", "action"], *events])
    stimuli = {item: EXPRESSIONS[at % len(EXPRESSIONS)] for at, item in enumerate(items[:_STIMULI])}
    simulate(".", stimuli, min(_MOST_PARTICIPANTS, len(items) // 6), samples=75)

    faces = items[:_MOST_FACES]
    fill_tables(store, faces, {EMBEDDINGS_VGG16: 1})
    Path("crops").mkdir()
    for at in range(len(faces)):
        Image.fromarray(random.integers(0, 256, (64, 64, 3), np.uint8)).save(f"crops/{at}.jpg")
    write_csv(Path("crops.csv"), [["file", "y"], *([f"{at}.jpg", str(at % 7)] for at in range(len(faces)))])
