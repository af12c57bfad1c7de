"""Rebuild the network for apparent age and gender: python training/train_attributes.py DATA

DATA holds the face crops in utkface/ and fairface/, and utkface.csv and fairface.csv with `file`, `split`, `gender`,
`race` and `age` or `age_band`. Race only groups the scores: it is not trained on.
"""

import csv
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from shipping import train_and_ship

from fx.featurestore.spreadsheets import read_sheet
from fx.pipeline.networks import Classes, Number, Options, Terms

TERMS = Terms(
    purpose="Estimates apparent age and gender",
    source="Trained by fx on samples of UTKFace (Zhang, Song and Qi) and FairFace (Kärkkäinen and Joo)",
    licence="Non-commercial research only, as UTKFace is. FairFace: CC BY 4.0",
    citation="Zhang, Song and Qi (2017). Age Progression/Regression by Conditional Adversarial Autoencoder. CVPR; "
    "Kärkkäinen and Joo (2021). FairFace: Face Attribute Dataset for Balanced Race, Gender, and Age. WACV",
)
LIMITS = (
    "Both outputs are how a face appears. The labels know two genders, and say nothing of a person's identity.",
    "UTKFace's labels were estimated by a model and then checked by a person. FairFace gives age bands, so an error "
    "there is the distance to the band, and is not comparable with UTKFace's.",
    "Gender is much less accurate in young children, and the old are taken for younger than they are.",
)
AGE_COLUMNS = {"utkface": "age", "fairface": "age_band"}
GROUPS = ("set", "set_and_gender", "set_and_race", "age_group")


def merged_rows(data: Path) -> Iterator[tuple[str | None, ...]]:
    yield "file", "split", "age", "gender", *GROUPS
    for name, age_column in AGE_COLUMNS.items():
        sheet = read_sheet(data / f"{name}.csv")
        ages = Number(age_column).read(sheet).labels[:, 0]
        columns = map(sheet.texts, ("file", "split", age_column, "gender", "race"))
        for years, file, split, age, gender, race in zip(ages, *columns, strict=True):
            age_group = "00-09" if years < 10 else "10-19" if years < 20 else "20-59" if years < 60 else "60+"
            groups = name, f"{name} {gender}".lower(), f"{name} {race}", f"{name} {age_group}"
            yield f"{name}/{file}", split, age, gender, *groups


def main(data: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        table = Path(scratch, "labels.csv")
        with table.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(merged_rows(data))
        # The second round starts from the network that the first has just put in place.
        for start, epochs, seed in (None, 26, 0), ("attributes", 9, 1):
            train_and_ship(
                "attributes",
                data,
                table,
                [Classes("gender"), Number("age")],
                options=Options(epochs=epochs, mirror="always", seed=seed),
                start=start,
                backend="crop",
                groups=GROUPS,
                terms=TERMS,
                limits=LIMITS,
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
