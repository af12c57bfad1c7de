"""Score networks on held-out pictures, through `fx extract`: python benchmarks/network_scores.py DATA FEATURE...

DATA holds each set's pictures in a folder, and its labels beside it. A feature is emotions or attributes, or
ethnicity or attractiveness once they have been trained and added as docs/training.md says.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from fx.extractors.training.scores import calibration_error, class_metrics, number_metrics
from fx.featurestore import Store
from fx.featurestore.spreadsheets import read_sheet
from fx.pipeline import extract
from fx.pipeline.networks import Number
from fx.schemas.predictions import EMOTION_CLASSES

EMOTIONS = list(EMOTION_CLASSES)
RACES = ["White", "Black", "Asian"]


def extracted(folder: Path, labels: pd.DataFrame, feature: str, backend: str) -> pd.DataFrame:
    """The feature's row for each picture's main face, with the picture's labels as `true_*`."""
    with tempfile.TemporaryDirectory() as scratch:
        corpus, store = Path(scratch, "pictures"), Store(Path(scratch, "store"))
        for file in labels.file:
            (corpus / file).parent.mkdir(parents=True, exist_ok=True)
            (corpus / file).symlink_to(folder.absolute() / file)
        extract(corpus, store=store, features=feature, settings={"faces.backend": backend})
        sql = f"select {feature}.* from {feature} join faces using (corpus, item, frame, track) where is_main"
        rows = store.query(sql).to_pandas()
    print(f"\n{feature} on {folder.name}, {backend} backend: a face in {len(rows)} of {len(labels)} pictures")
    return rows.merge(labels.add_prefix("true_"), left_on="item", right_on="true_file")


def held_out(data: Path, name: str) -> pd.DataFrame:
    return pd.read_csv(data / f"{name}.csv").query("split != 'train'")


def london(data: Path, *views: str) -> pd.DataFrame:
    files = [path.relative_to(data / "london") for view in views for path in (data / "london" / view).glob("*.jpg")]
    pictures = pd.DataFrame([(str(file), file.parts[0], int(file.name[:3])) for file in files])
    return pictures.set_axis(["file", "view", "face_id"], axis=1).merge(pd.read_csv(data / "london_info.csv"))


def show(title: str, count: int, metrics: dict[str, float]) -> None:
    print(f"  {title} (n={count}): {', '.join(f'{name} {value:.3f}' for name, value in metrics.items())}")


def show_classes(title: str, classes: list[str], truth: pd.Series, probabilities: np.ndarray) -> None:
    show(title, len(truth), class_metrics(classes, truth.map(classes.index).to_numpy(), probabilities))


def emotions(data: Path) -> None:
    labels = held_out(data, "ferplus")
    labels[EMOTIONS] = labels[EMOTIONS].div(labels.drop(columns=["file", "split"]).sum(axis=1), axis=0)
    labels["emotion"] = labels[EMOTIONS].idxmax(axis=1)
    for backend in "crop", "mediapipe":
        rows = extracted(data / "ferplus", labels[labels[EMOTIONS].max(axis=1) > 0.5], "emotions", backend)
        probabilities, votes = rows[EMOTIONS].to_numpy(), rows[[f"true_{name}" for name in EMOTIONS]].to_numpy()
        show_classes("against the majority", EMOTIONS, rows.true_emotion, probabilities)
        agreeing = votes[np.arange(len(rows)), probabilities.argmax(axis=1)] / votes.sum(axis=1)
        show("against the votes", len(rows), {"calibration error": calibration_error(probabilities.max(1), agreeing)})
    rows = extracted(data / "london", london(data, "neutral_front", "smiling_front"), "emotions", "mediapipe")
    pairs = rows.pivot(index="true_face_id", columns="true_view", values="happiness").dropna()
    show("pairs", len(pairs), {"happier when smiling": (pairs.smiling_front > pairs.neutral_front).mean()})
    for view, some in rows.groupby("true_view"):
        show(f"top class in {view}", len(some), some.emotion.value_counts(normalize=True).to_dict())


def attributes(data: Path) -> None:
    sets = [("utkface", "crop"), ("utkface", "mediapipe"), ("fairface", "crop"), ("london", "mediapipe")]
    for name, backend in sets:
        if name == "london":
            labels = london(data, "neutral_front").rename(columns={"face_gender": "gender", "face_eth": "race"})
            labels["low"] = labels["high"] = labels.face_age
        else:
            labels, sheet = held_out(data, name), read_sheet(data / f"{name}.csv")
            labels[["low", "high"]] = Number(sheet.find("age", "age_band")).read(sheet).labels[labels.index]
        rows = extracted(data / name, labels, "attributes", backend)
        ages = rows.groupby(np.where(rows.true_low < 10, "under 10", "10 and over"))
        for group, some in [("all", rows), *rows.groupby("true_gender"), *rows.groupby("true_race"), *ages]:
            is_male = (some.true_gender.str.lower() == "male").to_numpy().astype(int)
            gender = class_metrics("fm", is_male, np.column_stack([some.p_female, 1 - some.p_female]))
            aged = some.dropna(subset="true_low")
            age = number_metrics(aged[["true_low", "true_high"]].to_numpy(), aged.age.to_numpy())
            show(group, len(some), age | {name: gender[name] for name in ("accuracy", "macro F1") if name in gender})


def ethnicity(data: Path) -> None:
    rows = extracted(data / "utkface", held_out(data, "utkface").query("race in @RACES"), "ethnicity", "crop")
    show_classes("all", RACES, rows.true_race, rows[[f"race_{race.lower()}" for race in RACES]].to_numpy())


def attractiveness(data: Path) -> None:
    rows = extracted(data / "scut_fbp5500", held_out(data, "scut_fbp5500"), "attractiveness", "crop")
    show("all", len(rows), number_metrics(rows[["true_rating"] * 2].to_numpy(), rows.rating.to_numpy()))
    rows = extracted(data / "london", london(data, "neutral_front"), "attractiveness", "mediapipe")
    means = pd.read_csv(data / "london_ratings.csv").filter(regex=r"^X\d+$").mean()
    rows["true_rating"] = means[[f"X{face:03}" for face in rows.true_face_id]].to_numpy()
    for group, some in [("all", rows), *rows.groupby("true_face_gender")]:
        show(group, len(some), {"r": some.rating.corr(some.true_rating)})


if __name__ == "__main__":
    checks = {check.__name__: check for check in (emotions, attributes, ethnicity, attractiveness)}
    for feature in sys.argv[2:]:
        checks[feature](Path(sys.argv[1]))
